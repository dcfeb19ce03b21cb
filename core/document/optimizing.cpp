#include "core/document/optimizing.h"

#include "core/edit/reading_options.h"
#include "core/quantize/quantize_report.h"

namespace graft {
namespace {

/// It is there to compare with, so a model that cannot be converted just has none.
std::optional<ModelVersion> halfVersion(QuantizeStudy& study, const RuntimeFactory& runtimes,
                                        const Progress& progress) {
    constexpr std::uint64_t largestConverted = 400'000'000;
    if (study.original().weightBytes > largestConverted)
        return std::nullopt;
    try {
        Editor editor(study.original().model, runtimes);
        editor.trialInputs = [&study](const Model&) {
            TrialInputs inputs;
            for (const ShelvedSample& sample : study.samples().calibrating | std::views::take(2))
                inputs.given.push_back(sample.data.load());
            return inputs;
        };
        if (!editor.apply({"to-fp16"}, progress.part(0, 0.6)).changed)
            return std::nullopt;
        return study.measure("float16", editor.model(), progress.part(0.6, 1));
    } catch (const Cancelled&) {
        throw;
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace

Optimizing::Optimizing(Document& document, const RunSetup& setup) : m_document(document), m_setup(setup) {}

void Optimizing::start(const Request& request) {
    m_request = request;
    m_revision = m_document.editor().revision();
    m_study = nullptr;
    m_findings = nullptr;
    m_failure.clear();
    QuantizeOptions options{request.width, request.dialect, request.maxLoss, {}, {}, m_setup.sampleSpec()};
    options.takeSamplesFrom(request.samples);
    if (request.samples.empty())
        options.samples.given.clear();
    m_readingWords = request.samples.empty() ? Words() : readingWords(options.samples);

    using Result = std::pair<std::shared_ptr<QuantizeStudy>, QuantizeFindings>;
    m_job.start(
        [model = m_document.model(), options, runtimes = m_document.runtimes()](const Progress& progress) {
            auto study = std::make_shared<QuantizeStudy>(model, options, runtimes, progress.part(0, 0.45));
            const ModelVersion best = study->search(progress.part(0.45, 0.7));
            study->rankLayers(progress.part(0.7, 0.95));
            QuantizeFindings findings(*study);
            for (ModelVersion& tried : study->timeWhatWasTried(best, progress.part(0.95, 1)))
                findings.add(*study, std::move(tried));
            findings.found = findings.versions.size();
            findings.add(*study, best);
            return Result(std::move(study), std::move(findings));
        },
        [this](Result result) {
            m_study = std::move(result.first);
            take(std::move(result.second));
            addHalfVersion();
        },
        [this](const std::exception& error) { showFailure(error); });
    Q_EMIT started();
    Q_EMIT changed();
}

/// It comes last, since the user can go on without it.
void Optimizing::addHalfVersion() {
    m_job.start(
        [study = m_study, findings = m_findings, runtimes = m_document.runtimes()](const Progress& progress) {
            QuantizeFindings more = *findings;
            if (std::optional<ModelVersion> half = halfVersion(*study, runtimes, progress))
                more.add(*study, std::move(*half));
            return more;
        },
        [this](QuantizeFindings findings) {
            m_findings = share(std::move(findings));
            Q_EMIT changed();
        },
        [this](const std::exception&) { Q_EMIT changed(); });
}

bool Optimizing::isMeasuring() const {
    return m_job.busy() && (!m_findings || m_shownForms != m_findings->versions[m_chosen].version.forms);
}

void Optimizing::toggleFloat(std::size_t layer) {
    if (!m_findings || layer >= m_findings->layers.size())
        return;
    if (m_shownForms.empty())
        m_shownForms = m_findings->firstForms();
    Form& form = m_shownForms[layer];
    const RankedLayer& record = m_findings->layers[layer];
    form = record.computesInFloatAs(form) ? record.firstForm : Form::Float;
    m_failure.clear();
    const auto formsOf = [](const DescribedVersion& each) -> const Forms& { return each.version.forms; };
    if (const auto known = std::ranges::find(m_findings->versions, m_shownForms, formsOf);
        known != m_findings->versions.end()) {
        m_job.abandon();
        return choose(known - m_findings->versions.begin());
    }
    m_job.start(
        [study = m_study, findings = m_findings, forms = m_shownForms](const Progress& progress) {
            QuantizeFindings more = *findings;
            more.add(*study, study->measure(forms, progress));
            return more;
        },
        [this](QuantizeFindings findings) { take(std::move(findings)); },
        [this](const std::exception& error) { showFailure(error); });
    Q_EMIT changed();
}

void Optimizing::take(QuantizeFindings findings) {
    m_findings = share(std::move(findings));
    m_chosen = m_findings->versions.size() - 1;
    m_shownForms = m_findings->versions.back().version.forms;
    Q_EMIT changed();
}

void Optimizing::showFailure(const std::exception& error) {
    m_failure = error.what();
    if (m_findings)
        m_shownForms = m_findings->versions[m_chosen].version.forms;
    Q_EMIT changed();
}

void Optimizing::choose(std::size_t version) {
    if (isMeasuring())
        m_job.abandon();
    m_chosen = version;
    m_shownForms = m_findings->versions.at(version).version.forms;
    Q_EMIT changed();
}

Words Optimizing::chosenCommand() const {
    const ModelVersion& version = m_findings->versions[m_chosen].version;
    if (version.forms.empty())
        return {"to-fp16"};
    Words words{"quantize"};
    if (m_request.width != Width::Int8)
        words.append_range(Words{"--to", std::string(widthNames.at(std::to_underlying(m_request.width)))});
    if (m_request.dialect != Dialect::Cpu)
        words.append_range(Words{"--for", std::string(dialectNames.at(std::to_underlying(m_request.dialect)))});
    if (!m_request.samples.empty())
        words.append_range(Words{"--samples", std::filesystem::absolute(m_request.samples).string()});
    words.append_range(m_readingWords);
    // A version beyond the limit was chosen with open eyes, so its line allows as much, rounded up.
    constexpr double roundingUp = 1.01;
    if (version.judgement && !version.holdsLoss())
        words.append_range(Words{"--max-loss", formatted("{:.3g}%", 100 * roundingUp * version.judgement->leastLimit)});
    else if (m_request.maxLoss)
        words.append_range(Words{"--max-loss", formatted("{:g}%", 100 * *m_request.maxLoss)});
    // The same search would end on the same version. Any other must be spelled out.
    if (m_chosen != m_findings->found || !version.holdsLoss())
        for (const auto& [layer, form] : std::views::zip(m_findings->layers, version.forms))
            if (form != layer.firstForm)
                words.append_range(Words{"--layer", formatted("{}={}", layer.name, nameOf(form))});
    return words;
}

bool Optimizing::isApplied() const {
    const std::vector<std::string> lines = m_document.commands();
    return !lines.empty() && lines.back() == joinWords(chosenCommand());
}

Editor::Script Optimizing::chosenScript() const {
    const auto isRepeat = std::make_shared<bool>(false);
    return [words = chosenCommand(), findings = m_findings, chosen = m_chosen, isRepeat](Editor& editor,
                                                                                         const Progress& progress) {
        // A script is run again if the model was edited meanwhile, and then the version is of no use.
        const bool hasOtherBlobs = editor.model().blobCount() != findings->versions.front().version.model.blobCount();
        if (std::exchange(*isRepeat, true) || hasOtherBlobs)
            return editor.apply(words, progress).report;
        const DescribedVersion& described = findings->versions[chosen];
        editor.applyMade(words, described.version.model);
        return CommandReport{.notes = described.sentences};
    };
}

} // namespace graft

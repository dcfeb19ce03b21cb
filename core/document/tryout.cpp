#include "core/document/tryout.h"

namespace graft {

Tryout::Tryout(Document& document, RunSetup& setup)
    : m_document(document), m_setup(setup), m_engine(std::make_shared<TryoutEngine>(document.runtimes())) {
    m_renewal.setSingleShot(true);
    m_renewal.setInterval(std::chrono::milliseconds(300));
    connect(&m_renewal, &QTimer::timeout, this, &Tryout::answer);
    connect(&document, &Document::changed, this, [this] {
        ++m_version;
        followChange();
    });
    connect(&setup, &RunSetup::computationChanged, this, &Tryout::followChange);
    // The weights may lie elsewhere now.
    connect(&document, &Document::saved, this, [this] { ++m_version; });
}

Tryout::~Tryout() {
    m_job.abandon();
    if (m_turn > 0)
        m_job.post([engine = m_engine] { engine->end(); });
}

bool Tryout::isPair() const {
    return isPartOfPair(m_document.model(), m_document.path()) && Tokenizer::isAmong(m_setup.sampleSpec().companions());
}

void Tryout::followChange() {
    if (m_turn == 0 || m_isChoosingPass)
        return;
    m_isStale = true;
    if (m_wasQuick)
        m_renewal.start();
    Q_EMIT changed();
}

void Tryout::setSample(std::vector<std::string> texts, std::vector<std::filesystem::path> files) {
    m_setup.changeComputation([&](RunSettings& settings) {
        settings.inputs().setSample(m_document.model(), std::move(texts), std::move(files));
    });
    answer();
    Q_EMIT sampleGiven();
}

void Tryout::answer() {
    m_renewal.stop();
    if (m_job.busy() && !m_isGenerating) {
        m_mustAnswerAgain = true;
        return;
    }
    const InputSpec spec = m_setup.sampleSpec();
    m_generated = nullptr;
    m_growingText.clear();
    if (!spec.givesAny()) {
        m_job.abandon();
        m_report = nullptr;
        m_failure.clear();
        m_isStale = false;
        Q_EMIT changed();
        return;
    }
    if (isPair())
        return generate(0);
    m_isGenerating = false;
    start(
        spec.foundCompanions,
        [spec](TryoutEngine& engine, const TryoutEngine::Setup& setup, const Progress& progress) {
            return engine.answer(setup, spec, progress);
        },
        [this](TryoutReport report) { m_report = share(std::move(report)); });
}

void Tryout::generate(std::size_t maxTokens, std::size_t breakAtToken) {
    GenerationOrder order{.inputs = m_setup.sampleSpec(), .maxTokens = maxTokens, .breakAtToken = breakAtToken};
    const bool isEncoder = isPair() && !isDecoderOfPair(m_document.model());
    if (breakAtToken == 0 && !isEncoder)
        order.breakpoints = m_setup.settings().breakpoints;
    // Going back to a token leaves the text in view, so that another can be chosen.
    const bool keepsText = breakAtToken > 0;
    if (!keepsText) {
        m_generated = nullptr;
        m_growingText.clear();
        order.onText = [this, turn = m_turn + 1](const std::string& text) {
            QMetaObject::invokeMethod(this, [this, turn, text] {
                if (turn != m_turn || !m_job.busy())
                    return;
                m_growingText += QString::fromStdString(text);
                Q_EMIT changed();
            });
        };
    }
    const auto take = [this, keepsText](TryoutReport report) {
        const Shared<GenerationPass> pass = report.generation ? report.generation->pass : nullptr;
        if (!keepsText)
            m_generated = share(std::move(report));
        if (!pass)
            return;
        m_isChoosingPass = true;
        m_setup.changeComputation([&pass](RunSettings& settings) { settings.inputs().pass = pass; });
        m_isChoosingPass = false;
        Q_EMIT passChosen(!keepsText);
    };
    m_isGenerating = true;
    m_mustAnswerAgain = false;
    start(
        order.inputs.foundCompanions,
        [order](TryoutEngine& engine, const TryoutEngine::Setup& setup, const Progress& progress) {
            return engine.generate(setup, order, progress);
        },
        take);
}

void Tryout::stop() {
    m_mustAnswerAgain = false;
    m_job.abandon();
    Q_EMIT changed();
}

void Tryout::start(const Shared<Companions>& companions, Work work, std::function<void(TryoutReport)> take) {
    // The answer is that of the model as it will be shipped, as a profile is.
    RuntimeOptions options = m_setup.settings().runtime;
    options.optimisation = m_setup.settings().profileLevel;
    if (std::exchange(m_options, options) != options)
        ++m_version;
    ++m_turn;
    m_isStale = false;
    m_failure.clear();
    m_sinceStart.start();
    const TryoutEngine::Setup setup{m_version, m_document.editor().shapeWork(), m_document.path(), options};
    m_job.start([engine = m_engine, setup,
                 work = std::move(work)](const Progress& progress) { return work(*engine, setup, progress); },
                [this, companions, take = std::move(take)](TryoutReport report) {
                    take(std::move(report));
                    finish(companions);
                },
                [this, companions](const std::exception& error) {
                    m_failure = error.what();
                    if (!m_isGenerating)
                        m_report = nullptr;
                    finish(companions);
                });
    Q_EMIT changed();
}

void Tryout::finish(const Shared<Companions>& companions) {
    constexpr qint64 longestRenewedMs = 3000;
    m_wasQuick = m_sinceStart.elapsed() < longestRenewedMs && !m_setup.settings().inputs().pass;
    std::vector<TakenSetting> taken = companions ? companions->taken() : std::vector<TakenSetting>();
    // Generating adds to what the answer took.
    if (m_isGenerating)
        for (const TakenSetting& earlier : m_taken)
            if (!std::ranges::contains(taken, earlier.name, &TakenSetting::name))
                taken.push_back(earlier);
    m_taken = std::move(taken);
    if (std::exchange(m_mustAnswerAgain, false))
        answer();
    Q_EMIT changed();
}

} // namespace graft

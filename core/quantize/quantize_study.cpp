#include "core/quantize/quantize_study.h"

#include "core/base/text.h"
#include "core/infer/summary.h"
#include "core/quantize/harm_ranking.h"
#include "core/quantize/preparation.h"
#include "core/quantize/quantize_report.h"
#include "core/quantize/sparing_search.h"

#include <numeric>

namespace graft {
namespace {

std::vector<double> sharesOf(std::vector<double> numbers) {
    const double sum = std::reduce(numbers.begin(), numbers.end());
    for (double& number : numbers)
        number = sum > 0 ? number / sum : 0;
    return numbers;
}

ValueData shortestText(const Model& model, const ShelvedSample& like) {
    InputSpec spec = like.source.inputs;
    spec.texts = {"a"};
    spec.tell = nullptr;
    return makeInputs(model, Shapes(model), spec).data;
}

/// How many layers from the start of `order` can go while a fifth of the weights of all is left.
std::size_t countLeavingAFifth(std::span<const std::size_t> order, std::span<const Layer> layers) {
    std::size_t all = 0;
    for (const std::size_t layer : order)
        all += layers[layer].weightCount();
    std::size_t count = order.size();
    for (std::size_t left = 0; count > 0 && left * 5 < all;)
        left += layers[order[--count]].weightCount();
    return count;
}

double bytesForEachWeight(Form form) {
    // Blocks have their scales and zero points besides.
    constexpr std::array bytes{1.0, 1.0, 0.64, 1.125, 1.0, 4.0};
    return bytes.at(std::to_underlying(form));
}

} // namespace

QuantizeStudy::QuantizeStudy(const Model& original, QuantizeOptions options, RuntimeFactory runtimes,
                             const Progress& progress)
    : m_options(std::move(options)),
      m_runtimes(std::move(runtimes)),
      m_original{.title = "Original", .model = original, .weightBytes = summarise(original).weightBytes} {
    requireQuantizable(original, m_options);
    Model prepared = original;
    m_notes = prepareForQuantizing(prepared, m_options, m_runtimes, progress);
    if (m_options.samples.givesAny())
        m_samples = SampleSets::read(original, Shapes(original), m_options.samples, m_shelf, progress.part(0, 0.08));
    m_notes.append_range(m_samples.notes);

    const std::unique_ptr<Runtime> runtime = m_runtimes();
    if (!m_samples.judging.empty())
        m_judge = std::make_unique<LossJudge>(original, m_samples.judging, m_options, *runtime, m_shelf,
                                              progress.part(0.08, 0.2));
    m_maker = std::make_unique<VersionMaker>(std::move(prepared), m_options, m_samples.calibrating, *runtime, m_shelf,
                                             progress.part(0.2, 0.95));
    m_original.forms.resize(m_maker->layers().size(), Form::Float);
    if (m_judge)
        m_original.judgement = {.scores = m_judge->originalScores()};
    if (std::string leftOut = leftOutText(m_maker->floatModel(), m_maker->layers()); !leftOut.empty())
        m_notes.push_back(std::move(leftOut));
    timeOriginal(*runtime, progress);
}

void QuantizeStudy::timeOriginal(Runtime& runtime, const Progress& progress) {
    if (m_judge) {
        m_timingInputs = m_samples.judging.front().data.load();
        if (m_judge->measure() == LossMeasure::Perplexity)
            m_textInputs = std::exchange(m_timingInputs, shortestText(m_original.model, m_samples.judging.front()));
        return timeVersion(m_original, runtime, progress);
    }
    try {
        m_timingInputs = makeInputs(m_original.model, Shapes(m_original.model), m_options.samples).data;
        timeVersion(m_original, runtime, progress);
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        m_timingInputs.reset();
        m_notes.push_back(
            formatted("Nothing was run, since the original does not run on made-up inputs. {}", error.what()));
    }
}

void QuantizeStudy::timeVersion(ModelVersion& version, Runtime& runtime, const Progress& progress) {
    if (!m_timingInputs || version.speed)
        return;
    version.speed = measureSpeed(version.model, m_maker->layers(), *m_timingInputs, runtime, m_shelf, progress);
    if (m_textInputs)
        version.textLatencyMs = measureSpeed(version.model, {}, *m_textInputs, runtime, m_shelf, progress).latencyMs;
}

void QuantizeStudy::judgeVersion(ModelVersion& version, Runtime& runtime, const Progress& progress) const {
    if (m_judge)
        version.judgement = m_judge->judge(version.model, runtime, progress);
}

ModelVersion QuantizeStudy::make(const Forms& forms, const Progress& progress) {
    const auto spared =
        std::ranges::count(std::views::zip_transform(std::not_equal_to(), forms, m_maker->formsAt(0)), true);
    ModelVersion version{.title = std::string(widthNames.at(std::to_underlying(m_options.width))),
                         .model = m_maker->write(forms, progress),
                         .forms = forms};
    if (spared > 0)
        version.title += formatted(", {} spared", counted(spared, "layer"));
    const auto inFloat = std::ranges::count(forms, Form::Float) - std::ranges::count(m_maker->formsAt(0), Form::Float);
    if (inFloat > 0 && inFloat < spared)
        version.title += formatted(", {} in float", inFloat);
    version.weightBytes = summarise(version.model).weightBytes;
    return version;
}

ModelVersion QuantizeStudy::measure(const Forms& forms, const Progress& progress) {
    ModelVersion made = make(forms, progress);
    ModelVersion version = measure(made.title, std::move(made.model), progress);
    version.forms = forms;
    return version;
}

ModelVersion QuantizeStudy::measure(std::string title, Model model, const Progress& progress) {
    ModelVersion version{.title = std::move(title), .model = std::move(model)};
    version.weightBytes = summarise(version.model).weightBytes;
    const std::unique_ptr<Runtime> runtime = m_runtimes();
    judgeVersion(version, *runtime, progress.part(0, 0.8));
    timeVersion(version, *runtime, progress);
    return version;
}

/// A static layer that the runtime leaves in float would be both slower and less exact than the original.
ModelVersion QuantizeStudy::firstVersion(Runtime& runtime, const Progress& progress) {
    ModelVersion version = make(m_maker->formsAt(0), progress);
    timeVersion(version, runtime, progress);
    if (version.speed && m_options.dialect == Dialect::Cpu) {
        Forms forms = version.forms;
        for (const auto& [layer, kernel] : std::views::enumerate(version.speed->kernels)) {
            if (forms[layer] != Form::Static || kernel.op.empty() || kernel.isInteger())
                continue;
            m_unfused.insert(layer);
            forms[layer] = m_maker->ladder(layer)[1];
        }
        if (!m_unfused.empty())
            version = make(forms, progress);
    }
    judgeVersion(version, runtime, progress);
    timeVersion(version, runtime, progress);
    return version;
}

std::vector<double> QuantizeStudy::harmsOf(const Forms& forms, Runtime& runtime, const Progress& progress) {
    // Each trial loads the model, so a large one gets fewer, and one that is run in stages gets none.
    constexpr std::uint64_t largestWithAllTrials = 300'000'000;
    constexpr std::uint64_t largestWithTrials = 1'500'000'000;
    HarmTask task;
    for (std::size_t layer = 0; layer < forms.size(); ++layer) {
        task.guesses.push_back(m_maker->noiseOf(layer, forms[layer], progress));
        if (forms[layer] != Form::Float)
            task.layers.push_back(layer);
    }
    task.modelWith = [&](std::span<const std::size_t> layers) {
        Forms only(forms.size(), Form::Float);
        for (const std::size_t layer : layers)
            only[layer] = forms[layer];
        return m_maker->write(only, progress);
    };
    if (m_judge && m_original.weightBytes < largestWithTrials)
        task.maxTrials = m_original.weightBytes < largestWithAllTrials ? 60 : 30;
    if (m_judge && m_judge->measure() == LossMeasure::Perplexity)
        task.logitsPlace = m_judge->answerPlace();

    // As many samples as take about 15 billion multiplications, from 1 to 16.
    constexpr double affordableWork = 1.5e10;
    double work = 1;
    for (std::size_t layer = 0; layer < forms.size(); ++layer)
        work += m_maker->workOf(layer);
    const std::span<const ShelvedSample> samples = m_samples.calibrating;
    const double wanted = std::clamp(affordableWork * static_cast<double>(samples.size()) / work, 1.0, 16.0);
    task.samples = samples.first(std::min(samples.size(), static_cast<std::size_t>(wanted)));
    return sharesOf(measureHarm(task, runtime, m_shelf, progress));
}

void QuantizeStudy::rankLayers(const Progress& progress) {
    if (m_harmShares.empty())
        m_harmShares = harmsOf(m_maker->formsAt(0), *m_runtimes(), progress);
}

/// The most harm for the least cost comes first. Sparing costs a layer's share of the work where it leaves the integer
/// kernels, and its share of the size where it grows. Work stands in for time, so that the choice is repeatable.
std::vector<std::size_t> QuantizeStudy::sparingOrder(const Forms& forms, const Forms& safer,
                                                     std::span<const double> harms) const {
    const std::vector<Layer>& layers = m_maker->layers();
    double allWork = 1;
    double allBytes = 1;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        allWork += m_maker->workOf(layer);
        allBytes += static_cast<double>(layers[layer].weightCount()) * bytesForEachWeight(forms[layer]);
    }
    std::vector<std::size_t> order;
    std::vector<double> worth(layers.size());
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        if (forms[layer] == safer[layer] || forms[layer] == Form::Float)
            continue;
        const double growth = bytesForEachWeight(safer[layer]) - bytesForEachWeight(forms[layer]);
        // Even a tiny layer costs something, as its neighbors must convert their values.
        double cost = 0.1 / static_cast<double>(layers.size());
        cost += growth * static_cast<double>(layers[layer].weightCount()) / allBytes;
        if (wantsIntegerKernel(forms[layer]) && !wantsIntegerKernel(safer[layer]))
            cost += m_maker->workOf(layer) / allWork;
        worth[layer] = harms[layer] / cost;
        order.push_back(layer);
    }
    std::ranges::stable_sort(order, std::greater(), [&worth](std::size_t layer) { return worth[layer]; });
    return order;
}

ModelVersion QuantizeStudy::spareLayers(const ModelVersion& failing, std::size_t step, Runtime& runtime,
                                        const Progress& progress) {
    const Forms safer = m_maker->formsAt(step);
    if (failing.forms == safer)
        return failing;
    const std::vector<double> harms = harmsOf(failing.forms, runtime, progress.part(0, 0.5));
    if (m_harmShares.empty())
        m_harmShares = harms;
    const std::vector<std::size_t> order = sparingOrder(failing.forms, safer, harms);
    // Weight-only is still a quarter of the size. Any other last resort undoes what was asked for.
    const bool mayTakeAll = step == 1 && m_options.width == Width::Int8 && m_options.dialect == Dialect::Cpu;
    const std::size_t most = mayTakeAll ? order.size() : countLeavingAFifth(order, m_maker->layers());

    const LossMeasure measure = m_judge->measure();
    const bool growsWithPower = measure == LossMeasure::Perplexity || measure == LossMeasure::Cosine;
    SparingSearch search(
        {std::from_range, order | std::views::transform([&](std::size_t layer) { return harms[layer]; })}, most,
        growsWithPower ? 1 : 2, failing.judgement.value_or(Judgement()).excess);
    ModelVersion best = failing;
    for (double done = 0.5; const std::optional<std::size_t> count = search.next(); done += (1 - done) / 4) {
        Forms forms = failing.forms;
        for (const std::size_t layer : std::span(order).first(*count))
            forms[layer] = safer[layer];
        ModelVersion version = make(forms, progress);
        judgeVersion(version, runtime, progress.part(done, done + (1 - done) / 4));
        search.record(*count, version.judgement.value_or(Judgement()).excess);
        m_tried.push_back(version);
        if (version.holdsLoss() || !best.holdsLoss())
            best = std::move(version);
    }
    return best;
}

Forms QuantizeStudy::chosenForms() const {
    std::map<std::string, std::size_t> places;
    for (std::size_t layer = 0; layer < m_maker->layers().size(); ++layer)
        places[layerName(*this, layer)] = layer;
    Forms forms = m_maker->formsAt(0);
    for (const auto& [name, formName] : m_options.chosenForms) {
        if (!places.contains(name)) {
            Suggestions nearest(name);
            for (const std::string& known : places | std::views::keys)
                nearest.consider(known);
            fail("\"{}\" is no layer that can be quantized.{}", name, nearest.sentence());
        }
        std::set<Form> allowed(std::from_range, m_maker->ladder(places[name]));
        allowed.insert(Form::Float);
        const auto form = std::ranges::find(allowed, formName, [](Form each) { return nameOf(each); });
        if (form == allowed.end())
            fail("The layer \"{}\" cannot be {}. Its forms are: {}.", name, formName,
                 joined(allowed, ", ", [](Form each) { return std::string(nameOf(each)); }));
        forms[places[name]] = *form;
    }
    return forms;
}

ModelVersion QuantizeStudy::search(const Progress& progress) {
    if (!m_options.chosenForms.empty()) {
        m_tried = {measure(chosenForms(), progress)};
        return m_tried.front();
    }
    const std::unique_ptr<Runtime> runtime = m_runtimes();
    ModelVersion version = firstVersion(*runtime, progress.part(0, 0.2));
    m_tried = {version};
    if (!version.holdsLoss())
        version = spareLayers(version, 1, *runtime, progress.part(0.2, 0.8));
    if (!version.holdsLoss() && m_options.width == Width::Int8 && m_options.dialect == Dialect::Cpu)
        version = spareLayers(version, 2, *runtime, progress.part(0.8, 1));
    timeVersion(version, *runtime, progress);
    return version;
}

std::vector<ModelVersion> QuantizeStudy::timeWhatWasTried(const ModelVersion& best, const Progress& progress) {
    std::vector<ModelVersion> others = m_tried;
    std::erase_if(others, [&best](const ModelVersion& version) { return version.forms == best.forms; });
    const std::unique_ptr<Runtime> runtime = m_runtimes();
    for (ModelVersion& version : others)
        timeVersion(version, *runtime, progress);
    return others;
}

std::string QuantizeStudy::reasonFor(std::size_t layer, Form form) const {
    const Layer& record = m_maker->layers()[layer];
    if (m_options.kept.contains(record.node))
        return "you asked to keep it";
    if (m_maker->ladder(layer).front() == Form::Float && record.isInBody && record.type == dtype::float32)
        return "no ranges can be measured inside an If, a Loop or a Scan";
    if (m_maker->ladder(layer).front() == Form::Float)
        return record.type == dtype::float32 ? "the target takes tables in float" : "it is float16";
    if (form == m_maker->ladder(layer).front())
        return {};
    if (!m_options.chosenForms.empty())
        return "you chose its form";
    if (m_unfused.contains(layer))
        return "the runtime has no integer kernel for it";
    return m_harmShares.empty() ? "it loses too much"
                                : formatted("it makes {} of the error", percentText(m_harmShares[layer]));
}

} // namespace graft

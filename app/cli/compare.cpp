#include "app/cli/html_option.h"
#include "app/cli/input_options.h"
#include "app/cli/reference_options.h"
#include "app/cli/reports.h"
#include "app/cli/runner_options.h"
#include "app/cli/subcommand.h"
#include "app/cli/thresholds.h"
#include "core/base/text.h"
#include "core/jobs/compare_job.h"
#include "core/model/naming.h"

namespace graft::cli {

namespace {

std::string figuresText(const Discrepancy& found) {
    return formatted("{:>10}  {:>9.6f}  {:>9}", briefNumber(found.error), found.cosine, sqnrText(found.sqnr));
}

std::string rowText(const ComparedValue& value, bool withMeans) {
    std::string text =
        formatted("{}  {:>10}", figuresText(value.worst), value.own ? briefNumber(value.own->error) : "");
    if (withMeans)
        text += formatted("  {:>10}  {:>9}", briefNumber(value.mean().error), sqnrText(value.mean().sqnr));
    if (value.isOutput)
        text += "  output";
    if (value.topOne.rows > 0)
        text += formatted(", top-1 {} of {}", value.topOne.agreeing, value.topOne.rows);
    return text;
}

void printComparison(const Model& model, const Comparison& comparison, bool all) {
    constexpr std::size_t maxListed = 12;
    const std::string heading = formatted("{:>10}  {:>9}  {:>9}", "error", "cosine", "SQNR");
    const bool hasMeans = comparison.sets > 1;
    Rows rows{{comparison.isAgainstModules ? "module" : "value",
               formatted("{}  {:>10}{}", heading, "own error", hasMeans ? "  mean error  mean SQNR" : "")}};
    std::size_t differing = 0;
    for (const ComparedValue& each : comparison.values) {
        const bool isListed = each.worst.isBeyondTolerance && ++differing <= maxListed;
        if (all || isListed || each.isOutput)
            rows.emplace_back(comparison.isAgainstModules ? each.counterpart : model.value(each.value).name,
                              rowText(each, hasMeans));
    }
    for (const std::string& sentence : comparison.findings(model))
        printLine(sentence);
    printSection(formatted("Beyond the tolerance: {} of {}.{}", differing, counted(comparison.values.size(), "value"),
                           rows.size() <= comparison.values.size() ? " --all lists each." : ""),
                 rows);
    rows = {{"pair on", heading}};
    const std::size_t listedPairs = all ? comparison.pairs.size() : maxListed;
    for (const PairEffect& effect : comparison.pairs | std::views::take(listedPairs))
        rows.emplace_back(model.value(model.node(effect.quantise).input(0)).name, figuresText(effect.onOutputs));
    if (!comparison.pairs.empty())
        printSection(
            formatted("The outputs with one of the {} left, the worst first", counted(comparison.pairs.size(), "pair")),
            rows);
}

class CompareSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(
            program, "compare", "Run two models side by side, and name the first value that differs",
            "  graft compare float.onnx half.onnx --inputs test_sets --json\n"
            "  graft compare model.onnx --optimized\n  graft compare qdq.onnx --quantized\n"
            "  graft compare model.onnx --engine onednn\n  graft compare model.onnx --reference modules.npz\n"
            "  graft compare model.onnx --runtime .venv --provider OpenVINO\n"
            "  graft compare float.onnx int8.onnx --inputs photos --min-cosine 0.99");
        addModel(command, m_model);
        command.add_option("OTHER", m_otherModel, "The model to compare it with");
        command.add_flag("--optimised,--optimized", m_optimised,
                         "Compare it with what the runtime's optimization makes of it");
        command.add_flag("--quantised,--quantized", m_quantised,
                         "Compare it with itself less the Q/DQ pairs on activations, and rank those");
        command
            .add_option("--reference", m_recording, "Compare it with tensors that were recorded from PyTorch's modules")
            ->type_name("FILE");
        m_inputs.addTo(command);
        m_runtime.addTo(command);
        m_runtime.addMemoryTo(command);
        m_reference.addTo(command);
        addTolerances(command, m_tolerance);
        addThreshold(command, "--max-error", m_gates.maxError,
                     "Judge by the outputs alone: exit 1 if one is further off");
        addShare(command, "--min-cosine", m_gates.minCosine, "The same for the cosine of each output");
        addShare(command, "--min-agreement", m_gates.minAgreement,
                 "The same for the share of rows with an equal top-1");
        command.add_flag("--all", m_all, "List every value and pair");
        m_html.addTo(command);
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        CompareRequest request{.model = session.open(m_model)};
        request.recording = m_recording;
        request.gates = m_gates;
        request.options = {m_inputs.specFor(request.model, m_model, session.terminal()),
                           m_runtime.optionsFor(request.model), m_runtime.budget(), m_tolerance};
        request.reference = m_reference.choice();
        const bool hasOwnRuntime = !session.plugins().runtime().isBuiltIn();
        request.rival = rivalAskedFor(request.options.runtime, hasOwnRuntime, request.reference.isGiven());
        const bool runsWhole = request.rival == CompareRequest::Rival::Provider || request.reference.isGiven();
        if (runsWhole && !m_runtime.namesLevel())
            request.options.runtime.optimisation = RuntimeOptions::Optimisation::All;
        if (request.rival == CompareRequest::Rival::OtherModel)
            request.other = session.open(m_otherModel);
        m_html.requireWritable();
        const CompareResult result = runJob(request, session.jobContext());
        const Comparison& comparison = result.comparison;
        if (m_html.isGiven())
            writeComparisonReport(m_html.fileAbout(m_model, rivalText(request.rival)), result.model, comparison,
                                  session.terminal().start("Drawing"));
        for (const std::string& warning : comparison.warnings)
            printMessage("warning: " + warning);
        if (m_json)
            printJson(result.toJson());
        else
            printComparison(request.model, comparison, m_all);
        if (m_gates.isAnySet())
            return reportThresholds(result.failedGates, m_json);
        return comparison.firstDivergence ? Found : Fine;
    }

    bool paints() const override { return m_html.isGiven(); }

private:
    std::string rivalText(CompareRequest::Rival rival) const {
        if (rival == CompareRequest::Rival::OtherModel)
            return std::filesystem::path(m_otherModel).filename().string();
        if (rival == CompareRequest::Rival::Provider)
            return "itself on another runtime or provider";
        if (rival == CompareRequest::Rival::Recording)
            return std::filesystem::path(m_recording).filename().string();
        if (rival == CompareRequest::Rival::Engine)
            return "oneDNN";
        return m_optimised ? "its optimized form" : "its unquantized form";
    }

    CompareRequest::Rival rivalAskedFor(const RuntimeOptions& runtime, bool hasOwnRuntime, bool hasReference) const {
        const auto rivals =
            std::ranges::count(std::array{!m_otherModel.empty(), m_optimised, m_quantised, !m_recording.empty()}, true);
        const bool hasEngine = runtime.engine.kind != Engine::Kind::Ort;
        if (hasReference && (rivals > (m_otherModel.empty() ? 0 : 1) || hasEngine))
            fail("A reference runtime or provider does not go with --optimized, --quantized, --reference or --engine.");
        if (hasReference && !m_otherModel.empty())
            return CompareRequest::Rival::OtherModel;
        if (rivals == 0 && !hasEngine && (hasReference || hasOwnRuntime || runtime.usesProvider()))
            return CompareRequest::Rival::Provider;
        if (rivals > 1 || (rivals == 0 && !hasEngine))
            fail("Say what to compare the model with: a second model, --provider, --runtime, --optimized, --quantized, "
                 "--reference or --engine onednn.");
        if (rivals == 1 && !runtime.engine.nodes.empty())
            fail("--engine-node goes only with comparing a model with itself on the engine.");
        if (!m_optimised && runtime != runtime.unoptimised())
            fail("Models are compared node by node, so --optimization goes only with --optimized.");
        if (!m_recording.empty())
            return CompareRequest::Rival::Recording;
        if (m_optimised)
            return CompareRequest::Rival::Optimised;
        if (m_quantised)
            return CompareRequest::Rival::Unquantised;
        return rivals == 0 ? CompareRequest::Rival::Engine : CompareRequest::Rival::OtherModel;
    }

    std::string m_model;
    std::string m_otherModel;
    std::string m_recording;
    OutputGates m_gates;
    bool m_optimised = false;
    bool m_quantised = false;
    InputOptions m_inputs;
    RunnerOptions m_runtime;
    ReferenceOptions m_reference;
    ChosenTolerance m_tolerance;
    bool m_all = false;
    HtmlOption m_html;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> compareSubcommand() {
    return std::make_unique<CompareSubcommand>();
}

} // namespace graft::cli

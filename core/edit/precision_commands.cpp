#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/edit/reading_options.h"
#include "core/model/naming.h"
#include "core/precision/half_choice.h"
#include "core/quantize/mending.h"
#include "core/quantize/quantize_report.h"
#include "core/rewrite/opset/versions.h"
#include "core/surgery/qdq_pairs.h"

#include <QJsonDocument>

namespace graft {
namespace {

void toHalf(Invocation& call) {
    std::unordered_set<NodeId> kept;
    for (const std::string& reference : call.list("--keep"))
        kept.insert(call.node(reference));
    for (const std::string& op : call.list("--keep-op")) {
        bool found = false;
        for (const GraphId graph : call.model.graphs()) {
            for (const NodeId id : call.model.nodes(graph)) {
                if (lowerCase(call.model.node(id).opType()) == lowerCase(op)) {
                    kept.insert(id);
                    found = true;
                }
            }
        }
        if (!found)
            call.note("The model has no {} to keep.", op);
    }
    // A weight that a caller may override would be an input of another type, and ONNX Runtime crashes on optimising it.
    if (call.model.root().proto->ir_version() >= 4)
        takeWeightsOutOfInputs(call);
    convertWhatHalfCanHold(call, kept, call.trialInputs ? call.trialInputs(call.model) : TrialInputs());
}

/// The place of the option's value among its choices, or 0 if it is not given.
std::ptrdiff_t placeOfChoice(const Invocation& call, std::string_view option, std::span<const std::string_view> names) {
    return call.has(option) ? std::ranges::find(names, lowerCase(call.option(option))) - names.begin() : 0;
}

QuantizeOptions quantizeOptionsOf(const Invocation& call) {
    QuantizeOptions options{.width = static_cast<Width>(placeOfChoice(call, "--to", widthNames)),
                            .dialect = static_cast<Dialect>(placeOfChoice(call, "--for", dialectNames))};
    if (call.has("--max-loss"))
        options.maxLoss = parseLoss(call.option("--max-loss"));
    for (const std::string& reference : call.list("--keep"))
        options.kept.insert(call.node(reference));
    for (const std::string& choice : call.all("--layer")) {
        const std::size_t equals = choice.rfind('=');
        if (equals == std::string::npos)
            fail("--layer takes NAME=FORM, and \"{}\" has no form.", choice);
        options.chosenForms[choice.substr(0, equals)] = lowerCase(choice.substr(equals + 1));
    }
    if (call.trialInputs)
        options.samples = call.trialInputs(call.model).source;
    if (call.has("--samples"))
        options.takeSamplesFrom(call.option("--samples"));
    applyReadingOptions(call, options.samples);
    return options;
}

void quantize(Invocation& call) {
    if (call.graph && call.graph != call.model.main())
        fail("quantize works on the whole model, so it takes no --in.");
    QuantizeStudy study(call.model, quantizeOptionsOf(call), call.runtimes, call.progress.part(0, 0.6));
    const ModelVersion version = study.search(call.progress.part(0.6, 1));
    if (!version.holdsLoss())
        throw Error(refusalText(study, version));
    call.transaction.takeOver(version.model);
    call.report.notes = reportSentences(study, version);
    call.report.measurements = QJsonDocument(reportJson(study, version)).toJson().toStdString();
}

void mendQuantized(Invocation& call) {
    const auto named = std::ranges::find(quantizationFaultNames, lowerCase(call.arguments[0]));
    mendQuantization(call, static_cast<QuantizationFault>(named - quantizationFaultNames.begin()));
}

void removePairs(Invocation& call) {
    std::vector<NodeId> nodes;
    for (const std::string& reference : call.arguments)
        nodes.push_back(call.node(reference));
    if (nodes.empty() && !call.has("--all"))
        fail("Name the QuantizeLinear or DequantizeLinear nodes, or give --all.");
    if (call.has("--all")) {
        for (const GraphId graph : call.graphs())
            for (const NodeId id : call.model.nodes(graph))
                if (startsQdqPair(call.model, id))
                    nodes.push_back(id);
    }
    removeQdqPairs(call, nodes, Clipping::All);
}

bool isQdqNode(const Model& model, NodeId id) {
    const std::string& op = model.node(id).opType();
    return op == "QuantizeLinear" || op == "DequantizeLinear";
}

} // namespace

std::vector<Command> precisionCommands() {
    return {
        {.name = "to-fp16",
         .summary = "Compute in float16, behind float32 inputs and outputs. What float16 cannot hold stays float32.",
         .example = "to-fp16 --keep-op Softmax",
         .options = {{"--keep", takes::node().many(), "leave this node in float32"},
                     {"--keep-op", takes::op().many(), "leave every node of this op in float32"}},
         .effect = toHalf,
         .menu = "Model/Convert to float16",
         .outputs = Outputs::KeptRounded,
         .isSlow = true,
         .ignoresGraphInView = true},
        {.name = "quantize",
         .summary = "Store weights and compute in integers. With samples it calibrates, and keeps in float what would "
                    "lose too much.",
         .example = "quantize --samples photos --max-loss 1%",
         .options = withReadingOptions(
             {{"--to", takes::choice("WIDTH", {widthNames.begin(), widthNames.end()}),
               "int8 by default; int4 is for the weights of language models"},
              {"--for", takes::choice("TARGET", {dialectNames.begin(), dialectNames.end()}),
               "what is to run the result; ONNX Runtime's CPU by default"},
              {"--max-loss", takes::word("LOSS"), "the most that may be lost, as 0.02 or 2%"},
              {"--keep", takes::node().many(), "leave this node in float"},
              {"--layer", takes::word("NAME=FORM").many(),
               "give a layer this form, such as weight-only or float, and spare no other"},
              {"--samples", takes::file(), "a table or a folder of samples, in place of the inputs of the run"}}),
         .effect = quantize,
         .menu = "Model/Quantize",
         .isSlow = true,
         .ignoresGraphInView = true},
        {.name = "mend-quantized",
         .parameters = {takes::choice("FAULT", {quantizationFaultNames.begin(), quantizationFaultNames.end()})},
         .summary = "Mend a silent fault of a model that another tool has quantized. The problems name it.",
         .example = "mend-quantized saturation",
         .effect = mendQuantized,
         .menu = "Model/Mend a quantized model",
         .isSlow = true,
         .ignoresGraphInView = true},
        {.name = "remove-qdq",
         .parameters = {takes::node().many().optional()},
         .summary = "Remove QuantizeLinear and DequantizeLinear pairs, and restore the clipping that they did.",
         .example = "remove-qdq relu_QuantizeLinear",
         .options = {{"--all", {}, "every pair"}},
         .effect = removePairs,
         .menu = "Model/Remove quantization pairs",
         .isSlow = true,
         .suitsNode = isQdqNode},
    };
}

} // namespace graft

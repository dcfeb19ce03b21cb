#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/naming.h"
#include "core/precision/half_choice.h"
#include "core/rewrite/opset/versions.h"
#include "core/surgery/qdq_pairs.h"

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

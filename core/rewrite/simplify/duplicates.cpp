#include "core/infer/fact.h"
#include "core/model/tensor_proto.h"
#include "core/ops/catalogue.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"

#include <QCryptographicHash>

namespace graft {
namespace {

/// Of the first bytes only, unless `whole`, so that large weights that differ are never read through.
std::string digest(const Model& model, const onnx::TensorProto& proto, bool whole) {
    constexpr std::uint64_t start = 256;
    const Blob* blob = model.blobOf(proto);
    std::string key = formatted("{} {} ", proto.data_type(), dimsText(dimsOf(proto)));
    if (!whole && blob && blob->isRaw()) {
        Blob head = *blob;
        head.length = std::min(head.length, start);
        return key + head.read();
    }
    const Tensor tensor = loadTensor(model, proto);
    for (const std::string& text : tensor.strings)
        key += formatted("{}:{}", text.size(), text);
    const std::string_view bytes = tensor.bytes.view();
    return key + (whole && bytes.size() > start
                      ? QCryptographicHash::hash(bytes, QCryptographicHash::Blake2b_256).toStdString()
                      : std::string(bytes.substr(0, start)));
}

void mergeWeights(Simplifier& on, GraphId graph) {
    const Model& model = on.model;
    std::map<std::string, std::vector<ValueId>> alike;
    for (const ValueId id : model.graph(graph).initializers)
        if (isFixed(model, id) && model.isUsed(id) && model.returnedBy(id).empty() &&
            dataProblem(model, *model.value(id).initializer).empty())
            alike[digest(model, *model.value(id).initializer, false)].push_back(id);
    std::vector<ValueId> merged;
    for (const std::vector<ValueId>& weights :
         alike | std::views::values | std::views::filter([](const auto& list) { return list.size() > 1; })) {
        std::map<std::string, ValueId> firsts;
        for (const ValueId id : weights) {
            on.work.progress.check();
            const ValueId first =
                firsts.try_emplace(digest(model, *model.value(id).initializer, true), id).first->second;
            if (first != id && on.canReplace(id, first))
                moveUses(on.transaction, merged.emplace_back(id), first);
        }
    }
    dropUnusedConstants(on.transaction, merged);
}

/// Equal for nodes that give equal outputs. Empty if the node is like no other.
std::string nodeKey(const Simplifier& on, const Node& node) {
    const Shared<OpDef> op = findOp(on.model, node);
    if (!op || op->isStateful || op->function || !node.bodies.empty() || node.is("Dropout"))
        return {};
    std::vector<ValueId> inputs = node.inputs;
    if (inputs.size() == 2 && (node.is("Add") || node.is("Mul")) && node.proto->attribute().empty())
        std::ranges::sort(inputs);
    std::string key = formatted("{} {} ", node.graph.index, node.opType());
    for (const ValueId input : inputs)
        key += formatted("{},", input.index);
    for (const ValueId output : node.outputs)
        key += output ? '+' : '-';
    for (const onnx::AttributeProto& attribute : node.proto->attribute())
        key += formatted("{}:{}", attribute.ByteSizeLong(), attribute.SerializeAsString());
    return key;
}

} // namespace

void mergeDuplicates(Simplifier& on) {
    for (const GraphId graph : on.graphs())
        mergeWeights(on, graph);
    std::unordered_map<std::string, NodeId> firsts;
    on.forEachNode([&](NodeId id, const Node& node) {
        const ValueId output = node.outputs.front();
        const bool holdsSizes = node.outputs.size() == 1 && node.bodies.empty() && on.elementsIn(output);
        std::vector<std::string> keys{nodeKey(on, node)};
        if (holdsSizes)
            keys.push_back(formatted("={} {}", node.graph.index, on.shapes().fact(output)->key));
        for (const std::string& key : keys) {
            if (key.empty())
                continue;
            NodeId& first = firsts[key];
            if (!on.model.has(first))
                first = id;
            const std::vector<ValueId> sources = on.model.node(first).outputs;
            if (first == id || !std::ranges::equal(node.outputs, sources, [&on](ValueId value, ValueId source) {
                    return !value || on.canReplace(value, source);
                }))
                continue;
            on.transaction.erase(id);
            for (const auto& [value, source] : std::views::zip(node.outputs, sources))
                if (value)
                    replaceValue(on.transaction, value, source);
            return;
        }
    });
}

} // namespace graft

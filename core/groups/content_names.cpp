#include "core/groups/content_names.h"

#include "core/base/text.h"
#include "core/model/element_type.h"
#include "core/ops/op_kind.h"

#include <map>

namespace graft {
namespace {

/// Lower for the kinds of op that say more of what a group does.
int dullnessOf(OpKind kind) {
    if (kind == OpKind::Layer)
        return 0;
    if (kind <= OpKind::Pooling || kind == OpKind::Control)
        return 1;
    return kind == OpKind::Shape ? 3 : 2;
}

/// Whether the node looks rows up in a learned matrix.
bool isEmbedding(const Model& model, const Node& node) {
    if (!node.is("Gather") || !node.input(0) || node.intAttribute("axis", 0) != 0)
        return false;
    const Shared<onnx::TensorProto>& table = model.value(node.input(0)).initializer;
    return table && table->dims_size() == 2 && elementType(table->data_type()).kind == ElementType::Kind::Float;
}

} // namespace

std::vector<std::string_view> tellingOps(const Model& model, std::span<const NodeId> nodes) {
    std::map<std::string_view, int> counts;
    for (const NodeId id : nodes)
        ++counts[model.node(id).opType()];
    auto ops = counts | std::views::keys | std::ranges::to<std::vector>();
    std::ranges::stable_sort(ops, {},
                             [&counts](std::string_view op) { return std::pair(dullnessOf(opKind(op)), -counts[op]); });
    ops.resize(std::min<std::size_t>(ops.size(), 3));
    return ops;
}

std::string contentName(const Model& model, std::span<const NodeId> nodes) {
    const auto has = [&](const auto& test) {
        return std::ranges::any_of(nodes, [&](NodeId id) { return test(model.node(id)); });
    };
    std::vector<std::string_view> topics;
    if (has([&model](const Node& node) { return isEmbedding(model, node); }))
        topics.emplace_back("Embedding");
    if (has([](const Node& node) { return node.is("Cos"); }) && has([](const Node& node) { return node.is("Sin"); }))
        topics.emplace_back("Angles");
    if (!has([](const Node& node) { return opKind(node.opType()) != OpKind::Shape; }))
        topics.emplace_back("Reshaping");
    if (topics.empty())
        topics = tellingOps(model, nodes);
    return joined(topics, ", ");
}

} // namespace graft

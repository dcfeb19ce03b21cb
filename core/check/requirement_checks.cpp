#include "core/check/analysis.h"
#include "core/infer/origins.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/command_words.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

/// The node itself, or the one that gave it the size which it cannot take.
NodeId reshapeBehind(const Model& model, const Shapes& shapes, NodeId id, const std::string& symbol) {
    if (model.node(id).is("Reshape") || !shapes.result(id))
        return model.node(id).is("Reshape") ? id : NodeId{};
    for (const auto& [condition, side] : shapes.result(id)->conditions) {
        const ValueId input = model.node(id).input(side.slot);
        if (!input || !std::ranges::contains(condition.symbols(), symbol))
            continue;
        if (const NodeId origin = findOrigin(model, shapes, {input, side.part, side.index}, id).node;
            origin && model.node(origin).is("Reshape"))
            return origin;
    }
    return {};
}

/// Where the target has the fixed size on the very axis that the input has the name, a 0 there copies it.
Fix copyingFix(const Model& model, const Shapes& shapes, NodeId id, const std::string& symbol, std::int64_t size) {
    const Node& node = model.node(id);
    const onnx::TensorShapeProto* input = shapeOf(shapes.type(node.input(0)));
    const Shared<Fact>& target = shapes.fact(node.input(1));
    if (!input || !target || !target->constant || node.intAttribute("allowzero", 0) != 0)
        return {};
    Dims sizes;
    for (const Element& element : elementsOf(*target).value_or(Elements()))
        sizes.push_back(element.whole().number().value_or(0));
    for (const auto& [dim, wanted] : std::views::zip(input->dim(), sizes)) {
        if (dim.dim_param() != symbol || wanted != size)
            continue;
        wanted = 0;
        const std::string text = "[" + joined(sizes, ",", [](std::int64_t n) { return std::to_string(n); }) + "]";
        return {formatted("Keep {}", symbol), [id, text](const Model& now) {
                    return commandWords(now, now.node(id).graph, "set-const", {nodeReference(now, id), "1", text});
                }};
    }
    return {};
}

} // namespace

Problems checkRequirements(const Model& model, const Shapes& named, std::span<const Requirement> requirements,
                           const DimValues& dims) {
    Problems problems;
    std::set<std::string> toldOf;
    for (const Requirement& requirement : requirements) {
        const auto warn = [&problems](NodeId node, std::string message, Fix fix = {}) {
            problems.push_back({Problem::Severity::Warning, node, {}, std::move(message), std::move(fix)});
        };
        const std::vector<std::string> symbols = requirement.symbols();
        // The parts of what one name must be share their conditions.
        if (requirement.isBrokenBy(dims) && (symbols.size() > 1 || toldOf.insert(symbols.front()).second))
            warn(requirement.node,
                 formatted("The sizes {} break what the graph {}: {}.",
                           joined(symbols, ", ",
                                  [&dims](const std::string& name) { return formatted("{}={}", name, dims.at(name)); }),
                           requirement.assumed ? "is assumed to need" : "needs",
                           joined(requirements | std::views::filter([&](const Requirement& other) {
                                      return &other == &requirement ||
                                             (symbols.size() == 1 && other.symbols() == symbols);
                                  }) | std::ranges::to<std::vector>(),
                                  ", and ", [](const Requirement& part) { return part.text; })));
        if (!requirement.onlySize)
            continue;
        const std::string& symbol = symbols.front();
        if (const NodeId reshape = reshapeBehind(model, named, requirement.node, symbol))
            warn(reshape,
                 formatted("Its target fixes the dynamic axis {}: the model runs only with {}.", symbol,
                           requirement.text),
                 copyingFix(model, named, reshape, symbol, *requirement.onlySize));
        else
            warn(requirement.node,
                 formatted("{} is a dynamic axis, but this node runs only with {}.", symbol, requirement.text));
    }
    return problems;
}

} // namespace graft

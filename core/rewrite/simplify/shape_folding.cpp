// The passes that act on what inference knows of sizes and conditions.

#include "core/infer/rules/symbolic_node.h"
#include "core/model/export.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"
#include "core/surgery/splicing.h"

namespace graft {
namespace {

bool foldKnownElements(Simplifier& on, NodeId id, const Node& node) {
    const ValueId output = node.outputs.front();
    const std::optional<Dims> numbers = numbersOf(on.elementsIn(output));
    const std::optional<Dims> dims = numbersOf(on.dimsOf(output));
    const Shared<OpDef> op = findOp(on.model, node);
    if (!numbers || !dims || node.outputs.size() > 1 || node.is("Constant") || !op || op->isStateful ||
        !node.bodies.empty() || !on.model.isUsed(output))
        return false;
    TensorBuilder builder(elementTypeOf(on.shapes().type(output)));
    for (const std::int64_t number : *numbers)
        builder.addBits(static_cast<std::uint64_t>(number));
    on.transaction.erase(id);
    on.makeConstant(output, toProto(builder.finish(*dims)));
    return true;
}

/// An Expand leaves an axis alone that it is given 1 for.
std::optional<Dims> expandTarget(const Simplifier& on, const Node& node) {
    const std::optional<Formulas> from = on.dimsOf(node.input(0));
    const std::optional<Formulas> to = on.dimsOf(node.outputs.front());
    if (!from || !to || from->size() > to->size())
        return std::nullopt;
    Formulas target = *to;
    for (const auto& [size, wanted] : std::views::zip(*from | std::views::reverse, target | std::views::reverse))
        if (size.is(wanted))
            wanted = 1;
    return numbersOf(target);
}

} // namespace

void foldShapes(Simplifier& on) {
    on.forEachNode([&on](NodeId id, const Node& node) {
        if (foldKnownElements(on, id, node) || !(node.is("Reshape") || node.is("Expand")) || !node.input(1) ||
            isConstant(on.model, node.input(1)))
            return;
        const std::optional<Dims> target =
            node.is("Expand") ? expandTarget(on, node) : on.reshapeTarget(node.input(0), node.outputs.front());
        if (!target)
            return;
        on.transaction.setInput(id, 1, GraphWriter::before(on.transaction, id).ints(*target, "shape"));
        changeNode(on.transaction, id, [](onnx::NodeProto& proto) { eraseAttribute(proto, "allowzero"); });
    });
}

void inlineIfs(Simplifier& on) {
    on.forEachNode([&on](NodeId id, const Node& node) {
        if (!node.is("If") || node.bodies.size() != 2)
            return;
        const Dims condition = numbersOf(on.elementsIn(node.input(0))).value_or(Dims());
        const Shared<NodeResult>& result = on.shapes().mainFrame().results[id];
        for (const GraphId branch : node.bodies) {
            const bool isTaken = condition.size() == 1
                                     ? (on.model.graph(branch).attribute == "then_branch") == (condition.front() != 0)
                                     : result && result->untaken && result->untaken != branch;
            if (!isTaken)
                continue;
            onnx::GraphProto body = toGraphProto(on.model, branch);
            GraphWriter writer = GraphWriter::insteadOf(on.transaction, id);
            spliceGraph(writer, std::move(body), {.outputs = node.outputs});
            return;
        }
    });
}

} // namespace graft

// The mechanisms that keep an edit's cost apart from the size of the model.

#include "core/edit/editor.h"
#include "core/model/call_expansion.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "tests/support/models.h"

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

namespace graft::testing {
namespace {

std::string wideSum(int width) {
    std::string text = "g (float[2] x, float[2] z) => (float[2] y) { [sum] y = Sum (x";
    for (int slot = 1; slot < width; ++slot)
        text += ", x";
    return text + ") }";
}

TEST(Scaling, AWideNodeIsRewiredSlotBySlotWithoutTouchingSnapshotsOrUndo) {
    constexpr int width = 200;
    Model model = parseModel(wideSum(width));
    const std::string original = bytesOf(model);
    const NodeId sum = findNode(model, {}, "sum");
    const ValueId x = findValue(model, {}, "x");
    const ValueId z = findValue(model, {}, "z");

    Transaction transaction(model);
    Model halfway;
    for (int slot = 0; slot < width; ++slot) {
        if (slot == width / 2)
            halfway = model;
        transaction.setInput(sum, slot, z);
    }
    Edit edit = transaction.commit();
    EXPECT_EQ(std::ranges::count(halfway.node(sum).inputs, z), width / 2);
    EXPECT_EQ(halfway.uses(z).size(), width / 2);
    EXPECT_EQ(model.uses(z).size(), width);

    edit.toggle(model);
    EXPECT_EQ(bytesOf(model), original);
    EXPECT_EQ(model.uses(x).size(), width);
    edit.toggle(model);
    EXPECT_EQ(std::ranges::count(model.node(sum).inputs, z), width);
    EXPECT_FALSE(model.isUsed(x));
}

TEST(Scaling, InsertingAtOnePlaceMovesFewOtherNodes) {
    constexpr int length = 500;
    constexpr int insertions = 200;
    std::string text = "g (float[2] v0) => (float[2] v" + std::to_string(length) + ") {";
    for (int k = 0; k < length; ++k)
        text += formatted(" v{} = Neg (v{})", k + 1, k);
    Editor editor(parseModel(text + " }"), workerRuntimes());

    std::size_t touched = 0;
    for (int k = 0; k < insertions; ++k)
        touched += editor.apply({"add", "Abs", "--after", "v7"}).changes.nodes.size();
    EXPECT_TRUE(isSorted(editor.model(), editor.model().main()));
    EXPECT_LT(touched, 10 * insertions);
}

TEST(Scaling, AnEditInOneFunctionInfersOnlyTheCallsThatLeadToIt) {
    Model model = parseModel(R"(
        g (float[2,3] x) => (float[?,?] a, float[?,?] b, float[?,?] c) {
            a = local.Outer (x)
            b = local.Other (x)
            c = local.Other (b) }
        <domain: "local", opset_import: ["" : 18, "local" : 1]> Outer (p) => (q) { q = local.Inner (p) }
        <domain: "local", opset_import: ["" : 18]> Inner (r) => (s) { [turn] s = Transpose <perm = [0, 1]> (r) }
        <domain: "local", opset_import: ["" : 18]> Other (t) => (u) { u = Neg (t) })");
    Shapes shapes(model);
    Transaction transaction(model);
    runCommand({"set-attr", "turn", "perm", "1,0"}, {{transaction, transaction.model()}});

    // The call of Outer, the call of Inner and the Transpose.
    EXPECT_EQ(shapes.update(model, transaction.commit().changes(model)), 3);
    const Shapes fresh(model);
    for (const ValueId id : model.values())
        EXPECT_EQ(typeText(shapes.type(id)), typeText(fresh.type(id))) << model.value(id).name;
    EXPECT_EQ(shapeOf(shapes.type(findValue(model, {}, "s")))->dim(0).dim_value(), 3);
}

TEST(Scaling, CallsAreCountedOnceForEachTimeThatTheyRun) {
    const Model model = parseModel(R"(
        g (float[2] x) => (float[2] y) { t = local.Twice (x)  y = local.Twice (t) }
        <domain: "local", opset_import: ["local" : 1]> Twice (a) => (c) { b = local.Leaf (a)  c = local.Leaf (b) }
        <domain: "local", opset_import: ["" : 18]> Leaf (a) => (d) { b = Neg (a)  c = Abs (b)  d = Neg (c) })");
    // 2 calls of Twice, 4 of Leaf, and 3 nodes in each of those.
    EXPECT_EQ(expandedNodeCount(model), 2 + 4 + 12);
    EXPECT_EQ(expansionRefusal(model, model.nodes(model.main()), 18), "");
    EXPECT_NE(expansionRefusal(model, model.nodes(model.main()), 17), "");
}

} // namespace
} // namespace graft::testing

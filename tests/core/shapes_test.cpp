#include "core/base/platform/crash_guard.h"
#include "core/edit/editor.h"
#include "core/formula/condition.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <onnx/onnx_pb.h>

#include <csignal>

namespace graft::testing {
namespace {

std::string typeOf(const Model& model, const Shapes& shapes, const char* value) {
    return typeText(shapes.type(findValue(model, {}, value)));
}

TEST(Shapes, ALeastSizeIsToldWithoutItsFactor) {
    const Formula n = Formula::symbol("n");
    EXPECT_EQ(Condition(Condition::Kind::AtMost, 1, n * 2).text(), "n ≥ 1");
    EXPECT_EQ(Condition(Condition::Kind::AtMost, 7, n * 3).text(), "n ≥ 3");
}

TEST(Shapes, AnEditIsFollowedOnlyAsFarAsTypesChange) {
    Editor editor(parseModel(R"(g (float[2, 3] x) => (float y) {
        a = Relu (x)
        [turn] b = Transpose <perm = [0, 1]> (a)
        c = Neg (b)
        d = ReduceSum <keepdims = 0> (c)
        e = Abs (d)
        y = Neg (e) })"),
                  workerRuntimes());
    Shapes shapes(editor.model());
    EXPECT_EQ(shapes.update(editor.model(), editor.apply({"set-attr", "turn", "perm", "1,0"}).changes), 3);
    EXPECT_EQ(typeOf(editor.model(), shapes, "c"), "float32 3×2");
}

TEST(Shapes, SizesFlowAsFormulasThroughShapeArithmeticAndWindows) {
    const Model model = parseModel(R"(g (float[N, 3, H, 8] x, float[N, P, 4] past, float[N, "H+P"] mask) => ()
                                        <int64[1] first = {0}, int64[2] rest = {-1, 4}> {
        pooled = MaxPool <kernel_shape = [3, 1], strides = [2, 2], pads = [1, 0, 1, 0]> (x)
        shape = Shape (pooled)
        batch = Gather (shape, first)
        target = Concat <axis = 0> (batch, rest)
        rows = Reshape (pooled, target)
        all = Concat <axis = 1> (past, rows) })");
    EXPECT_EQ(typeOf(model, Shapes(model), "all"), "float32 N×(3*((H + 1)//2) + P)×4");
    EXPECT_EQ(typeOf(model, Shapes(model, {{"H", 5}, {"P", 2}}), "mask"), "float32 N×7");
    EXPECT_EQ(inputSymbols(model).size(), 3);
}

TEST(Shapes, MismatchesThatLibonnxLetsPassAreFaults) {
    const Model model = parseModel(R"(g (float[1, 5, 8, 8] x, float[4, 3, 1, 1] w) => () <int64[1] flat = {300}> {
        [conv] y = Conv (x, w)
        [reshape] z = Reshape (x, flat) })");
    const Shapes shapes(model);
    EXPECT_EQ(shapes.fault(findNode(model, {}, "conv")), "The input has 5 channels, but the weight is for 3.");
    EXPECT_EQ(shapes.fault(findNode(model, {}, "reshape")), "The target shape does not fit the input's 320 elements.");
}

TEST(Shapes, AStaleDeclarationNeverWins) {
    const Model model = parseModel("g (float[N] x) => (float[3] y) { y = Relu (x) }");
    EXPECT_EQ(typeOf(model, Shapes(model), "y"), "float32 N");
}

TEST(Shapes, AnUnknownOpKeepsItsDeclaredShapeUntilItsInputChanges) {
    Editor editor(parseModel("g (float[2] x) => (float[4] y) <float[4] t> { t = local.Mystery (x)\n y = Relu (t) }"),
                  workerRuntimes());
    EXPECT_EQ(typeOf(editor.model(), editor.shapes(), "y"), "float32 4");
    editor.apply({"set-shape", "x", "5"});
    EXPECT_EQ(typeOf(editor.model(), editor.shapes(), "y"), "float32");
}

TEST(Shapes, AFunctionShowsWhatItsCallsAgreeOn) {
    const Model model = parseModel(R"(g (float[2, 3] p, float[2, 5] q) => () { a = local.F (p)
                                                                               b = local.F (q) }
        <domain: "local", opset_import: ["" : 18]> F (x) => (y) { y = Relu (x) })");
    const Shapes shapes(model);
    EXPECT_EQ(typeOf(model, shapes, "b"), "float32 2×5");
    EXPECT_EQ(typeOf(model, shapes, "y"), "float32 2×?");
}

TEST(Shapes, AnOpWithNoRuleGoesThroughItsDefinition) {
    const Model model = parseModel("g (float[N, 3, 4, 4] x) => () { y = MeanVarianceNormalization (x) }");
    EXPECT_EQ(typeOf(model, Shapes(model), "y"), "float32 N×3×4×4");
}

TEST(Shapes, RulesThatCrashLibonnxBecomeProblems) {
    for (const char* node :
         {"y = SplitToSequence (x, zero)", "y = OneHot (x, empty, x)", "y = ConstantOfShape (huge)"}) {
        const Model model = parseModel(formatted("g (float[4] x, int64[9000000000] huge) => () <int64 zero = {{0}}, "
                                                 "int64[0] empty = {{}}> {{ [bad] {}\n z = Relu (x) }}",
                                                 node));
        const Shapes shapes(model);
        EXPECT_NE(shapes.fault(findNode(model, {}, "bad")), "") << node;
        EXPECT_EQ(typeOf(model, shapes, "z"), "float32 4");
    }
}

TEST(CrashGuard, CatchesOnlyFaultsOfItsOwnWork) {
    EXPECT_TRUE(runGuarded([] { EXPECT_FALSE(runGuarded([] { std::raise(SIGFPE); })); }));
    EXPECT_FALSE(runGuarded([] { std::raise(SIGSEGV); }));
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH(std::raise(SIGSEGV), "");
}

TEST(CrashGuard, NeverJumpsOutOfCodeThatItCallsBack) {
    const auto callBack = [](bool crashes) {
        const Unguarded ownCode;
        if (crashes)
            std::raise(SIGSEGV);
    };
    EXPECT_FALSE(runGuarded([&] {
        callBack(false);
        std::raise(SIGSEGV);
    }));
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH(runGuarded([&] { callBack(true); }), "");
}

} // namespace
} // namespace graft::testing

#include "core/check/problems.h"
#include "core/model/naming.h"
#include "core/ops/declared_ops.h"
#include "core/ops/op_def_builder.h"
#include "core/ops/shape_context.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <onnx/onnx_pb.h>

namespace graft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

OpDefBuilder unary(std::string_view name) {
    return OpDefBuilder(name).Attr("T: {float, half}").Input("x: T").Output("y: T");
}

std::string typeOfY(const std::string& graph) {
    const Model model = parseModel(graph);
    return typeText(Shapes(model).type(findValue(model, {}, "y")));
}

std::vector<std::string> messages(const std::string& graph) {
    const Model model = parseModel(graph);
    return findProblems(model, Shapes(model)) | std::views::transform(&Problem::message) |
           std::ranges::to<std::vector>();
}

TEST(OpDefBuilder, ReadsEachKindOfSpec) {
    const OpDef op = OpDefBuilder("my::Join", 2)
                         .Input("parts: N * T")
                         .Output("y: T")
                         .Attr("N: int >= 2")
                         .Attr("T: {float, half}")
                         .Attr("axis: int >= 0 = 1")
                         .Attr("mode: {'a', 'b'}")
                         .Attr("pads: list(int)")
                         .Doc("Joins.")
                         .Finalize();
    EXPECT_EQ(std::tuple(op.domain, op.name, op.minInputs, op.doc), std::tuple("my", "Join", 2, "Joins."));
    EXPECT_THAT(op.inputs[0].types, ElementsAre("tensor(float)", "tensor(float16)"));
    ASSERT_EQ(op.attributes.size(), 3);
    EXPECT_EQ(op.attribute("axis")->defaultValue->i(), 1);
    EXPECT_THAT(op.attribute("mode")->choices, ElementsAre("a", "b"));
    EXPECT_TRUE(op.attribute("pads")->required && op.attribute("pads")->type == AttributeType::Ints);
}

TEST(OpDefBuilder, FinalizeTellsEveryMistakeAtOnce) {
    std::vector<std::string> specs;
    try {
        unary("my::Bad")
            .Input("x: T")
            .Input("z: U")
            .Input("rest: M * T")
            .Attr("k: int >= 2 = 1")
            .Attr("m: {'a'} = 'b'")
            .Attr("f: float >= 1")
            .Attr("nameless")
            .SetIsAggregate()
            .Finalize();
    } catch (const SpecError& error) {
        specs = error.mistakes() | std::views::transform(&SpecError::Mistake::spec) | std::ranges::to<std::vector>();
    }
    EXPECT_THAT(specs, ElementsAre("k: int >= 2 = 1", "m: {'a'} = 'b'", "f: float >= 1", "nameless", "x: T", "z: U",
                                   "rest: M * T", ""));
}

TEST(OpDefBuilder, AShapeFunctionIsUsedFromTheNextUpdateOn) {
    const Model model = parseModel("g (float[N, 3] x) => () { y = local.Repeat (x) }");
    Shapes shapes(model);
    declareOps({unary("local::Repeat")
                    .Attr("times: int = 2")
                    .SetShapeFn([](ShapeContext& node) {
                        Formulas shape = node.shape(0).value_or(Formulas(1));
                        shape.front() = shape.front() * node.attribute("times")->i();
                        node.setShape(0, shape);
                    })
                    .Finalize()});
    shapes.update(model, {});
    EXPECT_EQ(typeText(shapes.type(findValue(model, {}, "y"))), "float32 (2*N)×3");
}

TEST(OpDefBuilder, EachFlagHasItsEffect) {
    declareOps({unary("local::Mix").Input("z: T").SetIsCommutative().Finalize(),
                OpDefBuilder("local::Total")
                    .Attr("T: type")
                    .Attr("N: int")
                    .Input("xs: N * T")
                    .Output("y: T")
                    .SetIsAggregate()
                    .Finalize(),
                unary("local::Log").SetIsStateful().Finalize(), unary("local::Pure").Finalize(),
                unary("local::Old").Deprecated(1, "Use Pure.").Finalize(),
                OpDefBuilder("local::Init")
                    .Input("x: float")
                    .Output("y: float")
                    .SetAllowsUninitializedInput()
                    .SetShapeFn([](ShapeContext& node) { node.setShape(0, {4}); })
                    .Finalize()});
    EXPECT_EQ(typeOfY("g (float[N, 1] a, float[3] b) => () { y = local.Mix (a, b) }"), "float32 N×3");
    EXPECT_EQ(typeOfY("g (float[3] a) => () { y = local.Total (a, a, a) }"), "float32 3");
    EXPECT_THAT(messages("g (float[3] a, float[1] b) => (float[3] y) { y = local.Total (a, b) }"),
                ElementsAre(HasSubstr("must be equal")));
    EXPECT_THAT(messages("g (float[3] a) => (float[3] a) { y = local.Log (a) }"), IsEmpty());
    EXPECT_THAT(messages("g (float[3] a) => (float[3] a) { y = local.Pure (a) }"),
                ElementsAre("Nothing uses its output."));
    EXPECT_THAT(messages("g (float[3] a) => (float[3] y) { y = local.Old (a) }"), ElementsAre(HasSubstr("Use Pure.")));
    EXPECT_EQ(typeOfY("g () => () { y = local.Init () }"), "float32 4");
}

} // namespace
} // namespace graft::testing

#include "core/model/export.h"
#include "core/model/importer.h"
#include "core/model/naming.h"
#include "core/surgery/rewrite.h"
#include "tests/support/models.h"

#include <gtest/gtest.h>
#include <onnx/checker.h>
#include <onnx_builders.h>

namespace graft::testing {
namespace {

template <class Builder>
concept Builds = requires(Builder builder) { std::move(builder).build(); };
template <class Builder>
concept TakesData = requires(Builder builder) { std::move(builder).data(ValueId()); };
template <class Builder, class Axis>
concept TakesAxis = requires(Builder builder, Axis axis) { std::move(builder).axis(axis); };
template <class Builder>
concept TakesDataWhileKept = requires(Builder builder) { builder.data(ValueId()); };

// Each of what must not compile stands beside its nearest neighbour that must.
using Empty = decltype(ops::Reshape(std::declval<GraphWriter&>()));
using WithData = decltype(ops::Reshape(std::declval<GraphWriter&>()).data({}));
using WithShape = decltype(ops::Reshape(std::declval<GraphWriter&>()).shape({}));
using Complete = decltype(ops::Reshape(std::declval<GraphWriter&>()).shape({}).data({}));
static_assert(!Builds<Empty> && !Builds<WithData> && !Builds<WithShape> && Builds<Complete>, "every required input");
static_assert(Builds<decltype(std::declval<Complete>().allowzero(1))>, "an optional attribute is no hindrance");
static_assert(TakesData<Empty> && TakesData<WithShape> && !TakesData<WithData> && !TakesData<Complete>,
              "no input twice");
static_assert(!TakesDataWhileKept<Empty>, "a builder is used up by each step");

using Parts = decltype(ops::Concat(std::declval<GraphWriter&>()).inputs({}));
using Joined = decltype(std::declval<Parts>().axis(0));
static_assert(!Builds<Parts> && Builds<Joined>, "every required attribute");
static_assert(TakesAxis<Parts, int> && !TakesAxis<Joined, int>, "no attribute twice");
static_assert(!TakesAxis<Parts, std::string> && !TakesData<Parts>, "only the op's own names and types");

Model modelAt(int opset) {
    onnx::ModelProto proto = parseProto("g (float[2, 3] x) => (float[1, 2, 3] y) {}");
    proto.mutable_opset_import(0)->set_version(opset);
    return modelFromProto(std::move(proto));
}

TEST(Builders, WriteTheFormOfTheGraphsOpset) {
    for (const int opset : {9, 12, 13, 21}) {
        Model model = modelAt(opset);
        Transaction transaction(model);
        GraphWriter graph(transaction, model.main(), {}, "test");
        const ValueId wide = ops::Unsqueeze(graph).data(findValue(model, {}, "x")).axes(graph.ints({0})).build();
        ops::Clip(graph).input(wide).max(graph.scalar(dtype::float32, 6)).build(findValue(model, {}, "y"));
        transaction.commit();

        onnx::ModelProto proto = toProto(model);
        EXPECT_NO_THROW(onnx::checker::check_model(proto, true)) << opset;
        EXPECT_EQ(proto.graph().node(0).input_size(), opset < 13 ? 1 : 2);
        EXPECT_EQ(proto.graph().node(1).input_size(), opset < 11 ? 1 : 3);
        EXPECT_EQ(proto.graph().initializer_size(), (opset < 11 ? 0 : 1) + (opset < 13 ? 0 : 1));
    }
}

TEST(Builders, RefuseAnOpThatTheOpsetLacks) {
    Model model = modelAt(17);
    Transaction transaction(model);
    GraphWriter graph(transaction, model.main(), {}, "test");
    EXPECT_THROW(ops::Gelu(graph).X(findValue(model, {}, "x")).build(), NeedsOpset);
}

} // namespace
} // namespace graft::testing

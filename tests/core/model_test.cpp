#include "core/model/export.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/transaction.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <onnx/onnx_pb.h>

namespace graft::testing {
namespace {

constexpr const char* chain = "g (float[2] x) => (float[2] y) { [a] t = Neg (x)\n [b] y = Relu (t) }";
constexpr const char* branching = R"(g (float[2] x, bool c) => (float[2] y) {
    [outer] t = Neg (x)
    [choose] y = If (c) <then_branch = yes () => (float[2] u) { [inner] u = Relu (t) },
                         else_branch = no () => (float[2] u) { u = Abs (x) }> })";

TEST(Transaction, AddNodeAndMutableNodeLinkByNameAndKeepTheGraphSorted) {
    Model model = parseModel(chain);
    Transaction transaction(model);
    onnx::NodeProto* added = transaction.add_node(model.main());
    added->set_op_type("Abs");
    added->set_domain("");
    added->add_input("t");
    added->add_output("u");
    transaction.mutable_node(findNode(model, {}, "b"))->set_input(0, "u");
    transaction.commit();
    EXPECT_EQ(toProto(model).DebugString(),
              toProto(parseModel("g (float[2] x) => (float[2] y) { [a] t = Neg (x)\n u = Abs (t)\n [b] y = Relu (u) }"))
                  .DebugString());
}

TEST(Transaction, RollsBackUnlessCommitted) {
    Model model = parseModel(branching);
    const std::string before = bytesOf(model);
    {
        Transaction transaction(model);
        transaction.erase(findNode(model, {}, "choose"));
        ASSERT_NE(bytesOf(model), before);
    }
    EXPECT_EQ(bytesOf(model), before);
    EXPECT_EQ(model.uses(findValue(model, {}, "t")).size(), 1);
}

TEST(Transaction, RefusesACycleThroughALentNode) {
    Model model = parseModel(chain);
    const std::string before = bytesOf(model);
    EXPECT_THAT(
        [&] {
            Transaction transaction(model);
            transaction.mutable_node(findNode(model, {}, "a"))->set_input(0, "y");
            transaction.commit();
        },
        failsWith("cycle"));
    EXPECT_EQ(bytesOf(model), before);
}

TEST(Transaction, ALentNodeKeepsTheIdsOfBodiesThatItLeavesAlone) {
    Model model = parseModel(branching);
    const NodeId owner = findNode(model, {}, "choose");
    const std::vector<GraphId> bodies = model.node(owner).bodies;
    Transaction transaction(model);
    transaction.mutable_node(owner)->mutable_attribute(1)->mutable_g()->mutable_node(0)->set_input(0, "t");
    transaction.commit();
    EXPECT_EQ(model.node(owner).bodies[0], bodies[0]);
    EXPECT_FALSE(model.has(bodies[1]));
    EXPECT_EQ(model.uses(findValue(model, {}, "t")).size(), 2);
    EXPECT_EQ(model.uses(findValue(model, {}, "x")).size(), 1);
}

TEST(Transaction, MergeFromAndCopyFromDoWhatProtobufDoes) {
    const onnx::GraphProto extra = parseProto("h () => (float[2] z) <float[2] k = {1, 2}> { z = Add (y, k) }").graph();
    onnx::GraphProto expected = parseProto(chain).graph();
    expected.MergeFrom(extra);
    Model model = parseModel(chain);
    const std::string before = bytesOf(model);

    Transaction merging(model);
    merging.MergeFrom(model.main(), extra);
    Edit merge = merging.commit();
    EXPECT_EQ(toGraphProto(model, model.main()).DebugString(), expected.DebugString());
    EXPECT_EQ(model.uses(findValue(model, {}, "y")).size(), 1);

    const Model other = parseModel(branching);
    Transaction copying(model);
    copying.CopyFrom(model.main(), other, other.main());
    Edit copy = copying.commit();
    EXPECT_EQ(bytesOf(model), bytesOf(other));

    copy.toggle(model);
    merge.toggle(model);
    EXPECT_EQ(bytesOf(model), before);
}

TEST(Transaction, ManyInsertionsAtOnePlaceStaySorted) {
    Model model = parseModel(chain);
    const NodeId last = findNode(model, {}, "b");
    for (int i = 0; i < 100; ++i) {
        Transaction transaction(model);
        onnx::NodeProto* added = transaction.add_node(model.main());
        added->add_input(model.value(model.node(last).inputs[0]).name);
        added->add_output("v" + std::to_string(i));
        transaction.setInput(last, 0, model.node(transaction.takeIn().front()).outputs[0]);
        transaction.commit();
    }
    EXPECT_TRUE(isSorted(model, model.main()));
}

TEST(Model, ASnapshotDoesNotSeeLaterEdits) {
    Model model = parseModel(chain);
    const Model snapshot = model;
    Transaction transaction(model);
    transaction.erase(findNode(model, {}, "a"));
    transaction.commit();
    EXPECT_EQ(bytesOf(snapshot), bytesOf(parseModel(chain)));
    EXPECT_EQ(snapshot.nodesNamed("a").size(), 1);
    EXPECT_TRUE(model.nodesNamed("a").empty());
}

TEST(Naming, EveryNodeAndValueCanBeReferredToDespiteEmptyAndRepeatedNames) {
    const Model model =
        parseModel("g (float[2] x) => (float[2] y) { [n] y = Neg (x)\n [n] y = Abs (x)\n z = Relu (y) }");
    for (const NodeId id : model.nodes(model.main()))
        EXPECT_EQ(findNode(model, model.main(), nodeReference(model, id)), id);
    for (const ValueId id : model.values())
        EXPECT_EQ(findValue(model, model.main(), valueReference(model, id)), id);
    EXPECT_THAT([&] { findNode(model, {}, "n"); }, failsWith("ambiguous"));
}

TEST(Topology, ALongUnsortedChainIsWalkedWithoutRecursion) {
    constexpr int length = 200'000;
    onnx::ModelProto proto = parseProto("g (float[2] v0) => () {}");
    for (int i = length; i > 0; --i) {
        onnx::NodeProto& node = *proto.mutable_graph()->add_node();
        node.add_input("v" + std::to_string(i - 1));
        node.add_output("v" + std::to_string(i));
    }
    Model model;
    Transaction transaction(model);
    transaction.CopyFrom(std::move(proto));
    const TopologicalOrder order = topologicalOrder(model, model.main());
    EXPECT_TRUE(order.cyclic.empty());
    EXPECT_EQ(order.nodes.front(), model.nodes(model.main()).back());
    EXPECT_TRUE(wouldMakeCycle(model, findValue(model, {}, "v200000"), order.nodes.front()));
}

TEST(Tensor, NarrowTypesDecodeFromTheirIntegerField) {
    const auto decoded = [](int type, std::int64_t count, std::initializer_list<int> entries) {
        onnx::TensorProto proto;
        proto.set_data_type(type);
        proto.add_dims(count);
        proto.mutable_int32_data()->Add(entries.begin(), entries.end());
        const Tensor tensor = toTensor(proto);
        std::string text;
        for (std::size_t i = 0; i < tensor.count(); ++i)
            text += tensor.textAt(i) + " ";
        return text;
    };
    EXPECT_EQ(decoded(onnx::TensorProto::BFLOAT16, 2, {0x3fc0, 0xc000}), "1.5 -2 ");
    EXPECT_EQ(decoded(onnx::TensorProto::INT4, 3, {0x8f, 0x07}), "-1 -8 7 ");
    EXPECT_EQ(decoded(onnx::TensorProto::INT2, 3, {0b011011}), "-1 -2 1 ");
    EXPECT_EQ(decoded(onnx::TensorProto::FLOAT8E4M3FN, 3, {0x7e, 0x01, 0x7f}), "448 0.001953125 nan ");
    EXPECT_EQ(decoded(onnx::TensorProto::FLOAT8E5M2, 2, {0x7b, 0xfc}), "57344 -inf ");
    EXPECT_EQ(decoded(onnx::TensorProto::FLOAT4E2M1, 2, {0xf1}), "0.5 -6 ");
    EXPECT_EQ(decoded(onnx::TensorProto::FLOAT8E8M0, 1, {128}), "2 ");
    EXPECT_THAT([&] { decoded(onnx::TensorProto::INT8, 3, {1}); }, failsWith("needs 3 bytes"));
}

} // namespace
} // namespace graft::testing

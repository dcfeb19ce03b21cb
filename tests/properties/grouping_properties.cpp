#include "core/base/text.h"
#include "core/groups/grouping.h"
#include "core/idioms/idiom.h"
#include "core/infer/shapes.h"
#include "core/model/importer.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "tests/support/generators.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <onnx/onnx_pb.h>
#include <rapidcheck/gtest.h>

namespace graft::testing {
namespace {

using ::testing::ElementsAre;

/// Each node has a name, an op, and the numbers of the earlier nodes that feed it.
Model modelOf(const std::vector<std::tuple<std::string, std::string, std::vector<int>>>& nodes) {
    onnx::ModelProto proto = parseProto("g (float[2] x) => () {}");
    for (const auto& [name, op, feeders] : nodes) {
        onnx::NodeProto& node = *proto.mutable_graph()->add_node();
        node.set_name(name);
        node.set_op_type(op);
        node.add_output(formatted("v{}", proto.graph().node_size() - 1));
        for (const int feeder : feeders)
            node.add_input(feeder < 0 ? "x" : formatted("v{}", feeder));
    }
    return modelFromProto(std::move(proto));
}

Model chainOf(const std::vector<std::pair<std::string, std::string>>& namesAndOps) {
    std::vector<std::tuple<std::string, std::string, std::vector<int>>> nodes;
    nodes.reserve(namesAndOps.size());
    for (const auto& [name, op] : namesAndOps)
        nodes.emplace_back(name, op, std::vector{static_cast<int>(nodes.size()) - 1});
    return modelOf(nodes);
}

std::vector<std::string> outlineOf(const Model& model) {
    const Grouping grouping(model, model.main());
    std::vector<std::string> lines;
    for (const GroupId id : grouping.inOrder())
        lines.push_back(formatted("{}: {}", grouping.group(id).key, grouping.group(id).nodeCount));
    return lines;
}

/// If the nodes of every group lie together in an order that the edges keep, no folding can make a cycle.
RC_GTEST_PROP(GroupingProperty, EveryNodeComesOnceAndAfterItsFeeders, ()) {
    std::vector<std::tuple<std::string, std::string, std::vector<int>>> nodes;
    const bool areNamed = anyBelow(4) > 0;
    const int count = 1 + anyBelow(120);
    std::string scope;
    for (int node = 0; node < count; ++node) {
        if (anyBelow(4) == 0)
            scope = formatted("/a{}/b{}/", anyBelow(3), anyBelow(3)).substr(0, 1 + 3 * anyBelow(3));
        nodes.emplace_back(areNamed && anyBelow(8) > 0 ? scope + "n" : "", anyBelow(3) == 0 ? "Add" : "Mul",
                           std::vector{std::max(-1, node - 1 - anyBelow(6)), anyBelow(node + 1) - 1});
    }
    const Model model = modelOf(nodes);
    std::vector<UserGroup> own(static_cast<std::size_t>(anyBelow(3)), {"mine"});
    for (UserGroup& group : own)
        for (int k = anyBelow(12); k > 0; --k)
            group.nodes.push_back(model.nodes(model.main())[anyBelow(count)]);

    const Grouping grouping(model, model.main(), own);
    std::set<NodeId> seen;
    for (const NodeId id : grouping.nodesIn({})) {
        for (const ValueId input : model.node(id).inputs)
            RC_ASSERT((!model.producer(input) || seen.contains(model.producer(input))));
        RC_ASSERT(seen.insert(id).second);
    }
    RC_ASSERT(std::ssize(seen) == count);
}

/// SiLUs and gated MLPs are strewn over random scopes, some of which cut through them.
RC_GTEST_PROP(GroupingProperty, IdiomsKeepEveryNodeAfterItsFeedersAndEveryKey, ()) {
    std::string text = "g (float[2, 2] v0, float[2, 2] other) => (float[2, 2] y) <float[2, 2] w = {1, 2, 3, 4}> {";
    std::string scope;
    const auto add = [&](const std::string& line) {
        if (anyBelow(5) == 0)
            scope = formatted("/a{}/b{}/", anyBelow(3), anyBelow(3)).substr(0, 1 + 3 * anyBelow(3));
        text += formatted("[\"{}n\"] {}\n", scope, line);
    };
    const int count = 1 + anyBelow(12);
    for (int unit = 0; unit < count; ++unit) {
        const int input = anyBelow(unit + 1);
        add(formatted("g{} = MatMul (v{}, w)", unit, input));
        add(formatted("u{} = MatMul (v{}, w)", unit, anyBelow(4) == 0 ? 0 : input));
        add(formatted("s{0} = Sigmoid (g{0})", unit));
        add(formatted("a{0} = Mul (s{0}, g{0})", unit));
        add(formatted("p{0} = Mul (a{0}, u{0})", unit));
        add(formatted("v{} = MatMul (p{}, w)", unit + 1, unit));
    }
    const Model model = parseModel(text + formatted("y = Neg (v{}) }}", count));
    const std::vector<Idiom> idioms = findIdioms(model, Shapes(model), model.main());
    RC_ASSERT(std::ranges::count(idioms, IdiomKind::Silu, &Idiom::kind) == count);

    const Grouping grouping(model, model.main(), {}, [&idioms] { return std::span(idioms); });
    std::set<NodeId> seen;
    for (const NodeId id : grouping.nodesIn({})) {
        for (const ValueId input : model.node(id).inputs)
            RC_ASSERT((!model.producer(input) || seen.contains(model.producer(input))));
        RC_ASSERT(seen.insert(id).second);
    }
    RC_ASSERT(seen.size() == model.nodeCount());

    // Stored views name groups by their keys.
    const Grouping plain(model, model.main());
    for (const GroupId id : plain.inOrder())
        RC_ASSERT((grouping.has(id) && grouping.group(id).nodeCount == plain.group(id).nodeCount));
}

TEST(Grouping, AScopeThatAPathLeavesAndEntersAgainIsSplit) {
    std::vector<std::pair<std::string, std::string>> nodes;
    for (const char* scope : {"/a/n", "/b/n", "/a/n"})
        nodes.append_range(std::views::repeat(std::pair(scope, "Relu"), 4));
    nodes[5].first = "";
    EXPECT_THAT(outlineOf(chainOf(nodes)), ElementsAre("a: 4", "b: 4", "a (2): 4"));
}

TEST(Grouping, BlocksThatAreAlikeMakeARunWithOrWithoutNames) {
    for (const bool areNamed : {true, false}) {
        std::vector<std::pair<std::string, std::string>> nodes{{"", "Abs"}};
        for (int block = 1; block <= 3; ++block)
            for (const char* op : {"Conv", "Relu", "MaxPool", "Neg"})
                nodes.emplace_back(areNamed ? formatted("/block {}/n", block) : "", op);
        nodes.front().first = "/n";
        EXPECT_THAT(outlineOf(chainOf(nodes)),
                    ElementsAre("block 1 … 3: 12", "block 1: 4", "block 2: 4", "block 3: 4"));
    }
}

TEST(Grouping, TheDynamoExportersNamespacesAreScopes) {
    onnx::ModelProto proto =
        parseProto("g (float[2] x) => () { a = Neg (x)\n b = Neg (a)\n c = Neg (b)\n d = Neg (c)\n e = Neg (d) }");
    for (onnx::NodeProto& node : *proto.mutable_graph()->mutable_node()) {
        onnx::StringStringEntryProto& entry = *node.add_metadata_props();
        entry.set_key("namespace");
        entry.set_value(node.output(0) == "e" ? ": Net/body: Body/neg: aten.neg"
                                              : ": Net/body: Body/body.mlp.0: Mlp/neg: aten.neg");
    }
    EXPECT_THAT(outlineOf(modelFromProto(proto)), ElementsAre("body: 5", "body/mlp.0: 4"));
}

} // namespace
} // namespace graft::testing

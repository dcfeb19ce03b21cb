#include "core/compare/comparison.h"
#include "core/debug/debugger.h"
#include "core/edit/editor.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"
#include "tests/support/models.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace graft::testing {
namespace {

/// Each case runs a real model, so there are fewer than usual.
bool holdsInCases(int cases, const std::function<void()>& property) {
    rc::detail::TestParams params = rc::detail::configuration().testParams;
    params.maxSuccess = params.maxSuccess * cases / 300;
    params.disableShrinking = true;
    const rc::detail::TestResult result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
    rc::detail::printResultMessage(result, std::cerr);
    std::cerr << '\n';
    return result.is<rc::detail::SuccessResult>();
}

template <class Items>
auto anyOf(const Items& items) {
    return items[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, std::size(items)))];
}

class PlantedFaultProperty : public ::testing::TestWithParam<const char*> {
protected:
    void SetUp() override {
        if (skipsSharedTests())
            GTEST_SKIP() << "../shared is absent";
        model = openModel(sharedModel(GetParam())).model;
        inputs.set = sharedInputs(GetParam());
    }

    /// Float weights that one node alone uses, and that cannot fail to show in what it gives.
    std::vector<ValueId> weights() const {
        std::vector<ValueId> found;
        for (const ValueId id : model.values()) {
            if (!hasStoredData(model, id) || model.uses(id).size() != 1 ||
                storedShape(model, id).type != dtype::float32)
                continue;
            const Node& user = model.node(model.uses(id).front().node);
            if (user.graph == model.main() &&
                std::ranges::contains(std::array{"Conv", "Gemm", "MatMul", "Add", "Mul", "LSTM", "LayerNormalization"},
                                      user.opType()))
                found.push_back(id);
        }
        return found;
    }

    std::string firstDivergenceFrom(const Model& other) const {
        const Comparison comparison = compareModels(model, other, {inputs}, *workerRuntimes()());
        return comparison.firstDivergence ? nodeReference(model, comparison.values[*comparison.firstDivergence].node)
                                          : "";
    }

    std::string firstNanIn(const Model& other) {
        const Shapes shapes(other);
        Debugger debugger(runtime);
        debugger.breakpoints.onNan = true;
        debugger.load(other, shapes, makeInputs(other, shapes, inputs).data);
        debugger.resume();
        return debugger.pause().culprit ? nodeReference(other, debugger.pause().node()) : "";
    }

    Model model;
    InputSpec inputs;
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
};

TEST_P(PlantedFaultProperty, ANanInAWeightIsFoundAtItsNode) {
    EXPECT_TRUE(holdsInCases(5, [this] {
        const ValueId weight = anyOf(weights());
        const std::string user = nodeReference(model, model.uses(weight).front().node);
        Editor editor(model, workerRuntimes());
        editor.apply({"fill-weight", valueReference(model, weight), "nan"});
        RC_ASSERT(firstNanIn(editor.model()) == user);
        RC_ASSERT(firstDivergenceFrom(editor.model()) == user);
    }));
}

TEST_P(PlantedFaultProperty, ANanAfterAnyNodeIsFoundThere) {
    const Shapes shapes(model);
    std::vector<ValueId> floats = computedValues(model);
    std::erase_if(floats, [&](ValueId id) {
        return elementTypeOf(shapes.type(id)) != dtype::float32 || hasStoredData(model, id);
    });
    EXPECT_TRUE(holdsInCases(5, [&] {
        Editor editor(model, workerRuntimes());
        editor.apply({"add", "Mul", "--name", "planted", "--after", valueReference(model, anyOf(floats))});
        editor.apply({"set-const", "planted", "1", "nan"});
        RC_ASSERT(firstNanIn(editor.model()) == "planted");
    }));
}

TEST_P(PlantedFaultProperty, AChangedWeightIsFoundAtItsNode) {
    EXPECT_TRUE(holdsInCases(5, [this] {
        const ValueId weight = anyOf(weights());
        Editor editor(model, workerRuntimes());
        editor.apply({"fill-weight", valueReference(model, weight), "0.37"});
        RC_ASSERT(firstDivergenceFrom(editor.model()) == nodeReference(model, model.uses(weight).front().node));
    }));
}

INSTANTIATE_TEST_SUITE_P(Shared, PlantedFaultProperty,
                         ::testing::Values("resnet18-batch1", "vit-dynamo", "ultraface-rfb-320",
                                           "llama-dynamo-opset23"));

constexpr const char* nested = R"(
g (float[3, 2] x) => (float[2] y, float[3, 2] z, float[?, 2] trail) <int64 trips = {3}, bool yes = {1}, float[2] zero = {0, 0}> {
    a = local.Twice <slope = 0.5> (x)
    sum, z = Scan <num_scan_inputs = 1, body = rows (float[2] acc, float[2] row) => (float[2] more, float[2] kept) {
        more = Add (acc, row)
        kept = local.Twice <slope = 0.25> (more) }> (zero, a)
    y, trail = Loop (trips, yes, sum) <body = turn (int64 i, bool go, float[2] v) => (bool on, float[2] w, float[2] seen) {
        on = Identity (go)
        first = Cast <to = 9> (i)
        w = If (first) <then_branch = later () => (float[2] p) { p = Mul (v, sum) },
                        else_branch = once () => (float[2] q) { n = Neg (v)
                                                                q = local.Twice <slope = 2.0> (n) }>
        seen = Abs (w) }>
}
<domain: "local", opset_import: ["" : 18]>
Twice <slope> (u) => (t) { m = Neg (u)
                           h = LeakyRelu <alpha: float = @slope> (m)
                           t = Add (h, h) })";

TEST(DebuggerProperty, NoMovesOrBudgetChangeWhatComesOut) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    const Model model = parseModel(nested);
    const Shapes shapes(model);
    const ValueData inputs = makeInputs(model, shapes, {}).data;
    RunSession plain(model, shapes, runtime, inputs, modelOutputs(model));
    plain.runAll();
    std::vector<NodeId> nodes;
    for (const GraphId graph : model.graphs())
        nodes.append_range(model.nodes(graph));

    EXPECT_TRUE(holdsInCases(60, [&] {
        Debugger debugger(runtime);
        debugger.evaluator().setOptions({}, anyOf(std::array<std::uint64_t, 3>{0, 2000, ValueStore::usualBudget}));
        debugger.load(model, shapes, inputs);
        const std::vector<std::function<void()>> moves{
            [&] { debugger.step(); },
            [&] { debugger.stepInto(); },
            [&] { debugger.stepInto(); },
            [&] { debugger.stepOut(); },
            [&] {
                debugger.stepBack();
                const NodeId at = debugger.pause().node();
                if (!at)
                    return;
                for (const ValueId input : model.node(at).inputs)
                    RC_ASSERT(model.value(input).graph != model.node(at).graph || !debugger.seen()[input].isStale);
            },
            [&] { debugger.load(model, shapes, inputs); },
            [&] {
                const NodeId target = anyOf(nodes);
                debugger.runTo(target);
                RC_ASSERT(debugger.pause().node() == target || !debugger.pause().reason.empty());
            }};
        for (int count = 0; count < 25; ++count)
            anyOf(moves)();
        debugger.resume();
        RC_ASSERT(debugger.pause().isFinished);
        for (const ValueId id : modelOutputs(model))
            RC_ASSERT(differenceOf(plain.values().at(id), debugger.valueOf(id)->datum, {}) == std::string());
    }));
}

} // namespace
} // namespace graft::testing

#include "core/trial/loop_limits.h"

#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/infer/fact.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/limits.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/surgery/graph_writer.h"

#include <unordered_map>

namespace graft {
namespace {

// Work is counted in elements that a simple kernel writes, of which a core does about a billion a second.

/// What it takes the runtime to start a kernel, however small.
constexpr double workOfNode = 1'000;
constexpr double flopsPerElement = 16;
/// What each trip adds to a scan output stays in memory, so that is dearer. The allowance then buys about 1 GB.
constexpr std::int64_t workOfKeptElement = 20;
/// For a Loop with no known end: a million trips of a tiny body.
constexpr std::int64_t allowedWork = 6'000'000'000;
/// However heavy its body is, since a decoder makes a trip for each token.
constexpr std::int64_t tripsAlwaysAllowed = 1'000;
/// A stated number of trips beyond this much work is an exporter's way to say "no limit".
constexpr double maxStatedWork = 1e12;
/// These stand in where only a run would tell.
constexpr std::int64_t assumedSize = 16;
constexpr double assumedTrips = 100;

/// The number that a tensor of one element is known to hold, in terms of the sizes of the inputs.
Formula knownNumber(const Shapes& shapes, ValueId id) {
    const Shared<Fact>& fact = shapes.fact(id);
    const Elements elements = fact ? elementsOf(*fact).value_or(Elements()) : Elements();
    const Formula number = elements.size() == 1 ? elements.front().whole() : Formula();
    return isOpaque(number.text()) ? Formula() : number;
}

Formula elementsIn(const Shapes& shapes, ValueId id) {
    const onnx::TensorShapeProto* shape = shapeOf(shapes.type(id));
    return shape ? productOf(readDims(*shape)) : Formula();
}

double estimate(const Formula& amount, double otherwise) {
    const std::optional<std::int64_t> number = amount.valueAt([](const std::string&) { return assumedSize; });
    return number ? std::max(static_cast<double>(*number), 0.0) : otherwise;
}

class WorkEstimator {
public:
    WorkEstimator(const Model& model, const Shapes& shapes) : m_model(model), m_shapes(shapes) {}

    /// Of one pass through the graph.
    double workOf(GraphId graph, int depth = 0) {
        // A function that calls itself, or calls that are nested too deep, are refused when the model is run.
        if (!m_known.try_emplace(graph, 0).second || depth > 2 * limits::nesting)
            return m_known[graph];
        double work = workOfNode;
        for (const NodeId id : m_model.nodes(graph))
            work += workOf(id, depth);
        return m_known[graph] = work;
    }

private:
    double workOf(NodeId id, int depth) {
        const Node& node = m_model.node(id);
        const NodeResult* result = m_shapes.result(id);
        double work = workOfNode + (result ? estimate(result->flops, 0) / flopsPerElement : 0);
        for (const ValueId output : node.outputs)
            work += estimate(elementsIn(m_shapes, output), 0);
        const bool repeats = node.is("Loop") || node.is("Scan");
        const double trips = repeats && result ? estimate(result->trips, assumedTrips) : 1;
        for (const GraphId inner : innerGraphs(m_model, node))
            work += trips * workOf(inner, depth + 1);
        return work;
    }

    const Model& m_model;
    const Shapes& m_shapes;
    std::unordered_map<GraphId, double> m_known;
};

/// Writes the nodes that end a Loop. They are the same at every opset that the runtime has kernels for.
class LimitWriter {
public:
    LimitWriter(Transaction& transaction, const Shapes& shapes, NodeId loop)
        : m_model(transaction.model()),
          m_shapes(shapes),
          m_loop(m_model.node(loop)),
          m_body(m_model.graph(m_loop.bodies.front())),
          m_writer(transaction, m_loop.bodies.front(), {}, formatted("graft_limit_{}", loop.index)) {}

    /// Each returns the node that fails.
    NodeId failAtOnce() { return failUnlessZero(apply("Add", {trip(), number(1)})); }

    NodeId failPastAllowance(double workOfTrip) {
        const ValueId workSoFar = apply("Mul", {trip(), measuredWork(workOfTrip)});
        const ValueId allowancesUsed = apply("Div", {workSoFar, number(allowedWork)});
        const ValueId isPastFreeTrips = apply("Div", {trip(), number(tripsAlwaysAllowed)});
        return failUnlessZero(apply("Mul", {allowancesUsed, isPastFreeTrips}));
    }

private:
    ValueId trip() const { return m_body.inputs.front().value; }
    ValueId number(std::int64_t value) { return m_writer.scalar(dtype::int64, static_cast<double>(value)); }

    ValueId apply(const char* op, std::vector<ValueId> inputs) {
        onnx::NodeProto proto;
        proto.set_op_type(op);
        return m_model.node(m_writer.add(std::move(proto), std::move(inputs), {ValueId{}})).outputs.front();
    }

    NodeId failUnlessZero(ValueId index) { return m_model.producer(apply("Gather", {m_writer.ints({0}), index})); }

    /// The estimate, and the sizes of what the trip hands on where only the run knows them, since those may grow.
    ValueId measuredWork(double estimated) {
        // The runtime's Size takes only some types.
        constexpr std::array measurable{dtype::float32, dtype::float64, dtype::int64,
                                        dtype::int32,   dtype::uint8,   dtype::boolean};
        std::vector<ValueId> terms;
        for (std::size_t slot = 1; slot < m_body.outputs.size(); ++slot) {
            const ValueId output = m_body.outputs[slot].value;
            const bool isScanned = slot + 1 >= m_loop.inputs.size();
            const std::int64_t weight = isScanned ? workOfKeptElement : 1;
            const onnx::TypeProto* type = m_shapes.type(output);
            if (const std::optional<std::int64_t> count = elementsIn(m_shapes, output).number())
                estimated += isScanned ? static_cast<double>(weight) * static_cast<double>(*count) : 0;
            else if (type && type->has_tensor_type() && std::ranges::contains(measurable, elementTypeOf(type)))
                terms.push_back(apply("Mul", {apply("Size", {output}), number(weight)}));
        }
        ValueId work = number(static_cast<std::int64_t>(std::min(estimated, static_cast<double>(allowedWork))));
        for (const ValueId term : terms)
            work = apply("Add", {work, term});
        return work;
    }

    const Model& m_model;
    const Shapes& m_shapes;
    Node m_loop;
    Graph m_body;
    GraphWriter m_writer;
};

/// A Loop that lacks its counter or its condition does not run at all.
std::vector<NodeId> runnableLoops(const Model& model) {
    std::vector<NodeId> loops;
    for (const GraphId id : model.graphs()) {
        const Graph& body = model.graph(id);
        if (body.owner && model.node(body.owner).is("Loop") && model.node(body.owner).bodies.size() == 1 &&
            !body.inputs.empty() && !body.outputs.empty())
            loops.push_back(body.owner);
    }
    return loops;
}

} // namespace

LoopLimits::LoopLimits(const Model& model, const Shapes& shapes) : m_model(model) {
    WorkEstimator estimator(model, shapes);
    Transaction transaction(m_model);
    for (const NodeId id : runnableLoops(model)) {
        const Node& loop = model.node(id);
        const GraphId body = loop.bodies.front();
        const double workOfTrip = estimator.workOf(body);
        const Formula stated = knownNumber(shapes, loop.input(0));
        const double trips = estimate(stated, HUGE_VAL);
        if (trips <= static_cast<double>(tripsAlwaysAllowed) || trips * workOfTrip <= maxStatedWork)
            continue;

        LimitWriter writer(transaction, shapes, id);
        const std::string name = describe(model, id);
        const bool staysTrue = knownNumber(shapes, model.graph(body).outputs.front().value).is(1);
        if (staysTrue && !loop.input(0)) {
            m_refusals[writer.failAtOnce()] =
                formatted("{} never ends: it has no trip count, and its condition stays true.", name);
        } else if (staysTrue && stated.number()) {
            m_refusals[writer.failAtOnce()] =
                formatted("{} would make {}, which is more work than Graft allows a run of its own.", name,
                          counted(static_cast<std::uint64_t>(stated.number().value_or(0)), "trip"));
        } else {
            m_refusals[writer.failPastAllowance(workOfTrip)] =
                formatted("{} may never end: its condition was still true after more than {}, when it had used up the "
                          "work that Graft allows a run of its own.",
                          name, counted(tripsAlwaysAllowed, "trip"));
        }
    }
    transaction.commit();
}

std::string LoopLimits::refusalAt(NodeId failed) const {
    const auto found = m_refusals.find(failed);
    return found == m_refusals.end() ? std::string() : found->second;
}

std::string LoopLimits::refusalIn(std::string_view message) const {
    for (const auto& [id, refusal] : m_refusals)
        if (message.contains(m_model.node(id).name()))
            return refusal;
    return {};
}

} // namespace graft

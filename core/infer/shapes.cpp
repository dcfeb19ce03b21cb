#include "core/infer/shapes.h"

#include "core/infer/inferencer.h"
#include "core/model/topology.h"
#include "core/ops/declared_ops.h"

#include <unordered_set>

namespace graft {
namespace {

/// Folds the frames of all calls into one, which holds what is true in every call.
class CallSummary {
public:
    CallSummary(const Model& model, const Frame& main) : m_model(model), m_main(main) {}

    Frame ofAll() {
        if (!m_model.root().functions.empty())
            visitCalls(m_model.main(), m_main);
        return std::move(m_summary);
    }

    /// Brings an earlier summary up to date in some functions that the main graph calls, and in those that they call.
    Frame updated(const Frame& earlier, const std::set<GraphId>& functions, const ChangeSet& changes) {
        // Only the calls of the main graph that lead to one of these add to what is known of them.
        m_only = reachedFrom(functions);
        const std::vector<NodeId> starts = nodesLeadingTo(*m_only);
        m_summary = earlier;
        for (const ValueId id : changes.relinked)
            if (m_summary.facts[id] && (!m_model.has(id) || !m_model.isDefined(id)))
                m_summary.facts.edit(id) = nullptr;
        // Folding in an empty frame forgets what was known.
        for (const GraphId function : *m_only)
            fold(function, Frame(), true);
        for (const NodeId id : starts)
            visit(id, m_main);
        return std::move(m_summary);
    }

private:
    std::set<GraphId> reachedFrom(std::set<GraphId> functions) const {
        std::vector<GraphId> pending(functions.begin(), functions.end());
        while (!pending.empty()) {
            const GraphId graph = pending.back();
            pending.pop_back();
            for (const NodeId id : m_model.nodes(graph)) {
                pending.append_range(m_model.node(id).bodies);
                const GraphId called = calledFunction(m_model, m_model.node(id));
                if (called && functions.insert(called).second)
                    pending.push_back(called);
            }
        }
        return functions;
    }

    /// Those of the main graph, in order.
    std::vector<NodeId> nodesLeadingTo(std::set<GraphId> functions) const {
        std::set<std::pair<std::int64_t, NodeId>> nodes;
        std::vector<GraphId> pending(functions.begin(), functions.end());
        while (!pending.empty()) {
            const GraphId function = pending.back();
            pending.pop_back();
            for (const NodeId call : m_model.callsOf(function)) {
                const GraphId around = outermostGraph(m_model, m_model.node(call).graph);
                if (around == m_model.main()) {
                    const NodeId outermost = ancestorIn(m_model, call, around);
                    nodes.emplace(m_model.node(outermost).order, outermost);
                } else if (functions.insert(around).second) {
                    pending.push_back(around);
                }
            }
        }
        return {std::from_range, nodes | std::views::values};
    }

    void visitCalls(GraphId graph, const Frame& frame) {
        for (const NodeId id : m_model.nodes(graph))
            visit(id, frame);
    }

    void visit(NodeId id, const Frame& frame) {
        const Node& node = m_model.node(id);
        for (const GraphId body : node.bodies)
            visitCalls(body, frame);
        const Frame* call = frame.results[id] ? frame.results[id]->call.get() : nullptr;
        if (!call || !m_seenFrames.insert(call).second)
            return;
        const GraphId function = calledFunction(m_model, node);
        if (!m_only || m_only->contains(function))
            fold(function, *call, m_seenFunctions.insert(function).second);
        visitCalls(function, *call);
    }

    void fold(GraphId graph, const Frame& call, bool isFirst) {
        const auto foldValue = [&](ValueId id) {
            if (id)
                m_summary.facts.edit(id) = isFirst
                                               ? call.facts[id]
                                               : joinFacts(m_summary.facts[id], call.facts[id],
                                                           [](const Formula&, const Formula&) { return Formula(); });
        };
        for (const Port& input : m_model.graph(graph).inputs)
            foldValue(input.value);
        std::ranges::for_each(m_model.graph(graph).initializers, foldValue);
        for (const NodeId id : m_model.nodes(graph)) {
            std::ranges::for_each(m_model.node(id).outputs, foldValue);
            if (isFirst || !call.results[id] || call.results[id]->fault.empty())
                m_summary.results.edit(id) = call.results[id];
            for (const GraphId body : m_model.node(id).bodies)
                fold(body, call, isFirst);
        }
    }

    const Model& m_model;
    const Frame& m_main;
    Frame m_summary;
    /// The functions to fold, if not all.
    std::optional<std::set<GraphId>> m_only;
    std::unordered_set<const Frame*> m_seenFrames;
    std::unordered_set<GraphId> m_seenFunctions;
};

std::set<std::string> symbolNames(const Model& model) {
    return {std::from_range, inputSymbols(model) | std::views::transform(&Symbol::name)};
}

bool hasFixedSizes(const Port& input) {
    const auto isFixed = [](const auto& dim) { return dim.has_dim_value() && dim.dim_value() >= 0; };
    return std::ranges::all_of(input.info->type().tensor_type().shape().dim(), isFixed);
}

/// Whether the edits may have changed which names the sizes of the inputs have.
bool mayRenameSizes(const Model& model, const IdList<Port>& oldInputs, bool hadNames, const ChangeSet& changes) {
    const IdList<Port>& inputs = model.graph(model.main()).inputs;
    std::vector<ValueId> touched = inputs.differencesFrom(oldInputs);
    touched.append_range(changes.values);
    return std::ranges::any_of(touched, [&](ValueId id) {
        const Port* const input = inputs.find(id);
        if (hadNames)
            return input || oldInputs.contains(id);
        return input && !hasFixedSizes(*input);
    });
}

} // namespace

Shapes::Shapes() : m_main(share(Frame())), m_functions(m_main) {}

Shapes::Shapes(const Model& model, DimValues dims, const Progress& progress) : m_dims(std::move(dims)) {
    inferAll(model, progress);
}

std::size_t Shapes::inferAll(const Model& model, const Progress& progress) {
    m_inputs = model.graph(model.main()).inputs;
    m_symbols = share(symbolNames(model));
    m_declarations = declarationsRevision();
    InferencePass pass{model, m_dims, *m_symbols, progress};
    Frame frame;
    Inferencer(pass, frame).inferAll();
    m_functions = share(CallSummary(model, frame).ofAll());
    m_main = share(std::move(frame));
    return pass.nodesInferred;
}

std::size_t Shapes::update(const Model& model, const ChangeSet& changes, const Progress& progress,
                           std::set<NodeId>* postponed) {
    // The root holds the opsets, which decide the rule of every node.
    if (changes.root || m_declarations != declarationsRevision())
        return inferAll(model, progress);
    if (mayRenameSizes(model, m_inputs, !m_symbols->empty(), changes) && *m_symbols != symbolNames(model))
        return inferAll(model, progress);
    InferencePass pass{model, m_dims, *m_symbols, progress};
    Frame frame = *m_main;
    pass.postponed = postponed;
    const std::optional<std::set<GraphId>> touched = Inferencer(pass, frame).update(changes, *m_functions);
    if (!touched || touched->contains(GraphId{}))
        m_functions = share(CallSummary(model, frame).ofAll());
    else if (!touched->empty())
        m_functions = share(CallSummary(model, frame).updated(*m_functions, *touched, changes));
    m_inputs = model.graph(model.main()).inputs;
    m_main = share(std::move(frame));
    return pass.nodesInferred;
}

const Shared<Fact>& Shapes::fact(ValueId id) const {
    return m_main->facts[id] ? m_main->facts[id] : m_functions->facts[id];
}

const onnx::TypeProto* Shapes::type(ValueId id) const {
    return fact(id) ? &fact(id)->type : nullptr;
}

const NodeResult* Shapes::result(NodeId id) const {
    return (m_main->results[id] ? m_main->results[id] : m_functions->results[id]).get();
}

bool Shapes::neverRuns(const Model& model, GraphId graph) const {
    for (; graph; graph = outerGraph(model, graph))
        if (const Shared<NodeResult>& result = m_main->results[model.graph(graph).owner];
            result && result->untaken == graph)
            return true;
    return false;
}

std::string_view Shapes::fault(NodeId id) const {
    return result(id) ? std::string_view(result(id)->fault) : std::string_view();
}

} // namespace graft

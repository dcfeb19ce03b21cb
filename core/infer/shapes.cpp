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
    explicit CallSummary(const Model& model) : m_model(model) {}

    Frame summarise(const Frame& main) {
        if (!m_model.root().functions.empty())
            visitCalls(m_model.main(), main);
        return std::move(m_summary);
    }

private:
    void visitCalls(GraphId graph, const Frame& frame) {
        for (const NodeId id : m_model.nodes(graph)) {
            const Node& node = m_model.node(id);
            for (const GraphId body : node.bodies)
                visitCalls(body, frame);
            const Frame* call = frame.results[id] ? frame.results[id]->call.get() : nullptr;
            if (!call || !m_seenFrames.insert(call).second)
                continue;
            const GraphId function = calledFunction(m_model, node);
            fold(function, *call, m_seenFunctions.insert(function).second);
            visitCalls(function, *call);
        }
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
    Frame m_summary;
    std::unordered_set<const Frame*> m_seenFrames;
    std::unordered_set<GraphId> m_seenFunctions;
};

std::vector<std::string> symbolNames(const Model& model) {
    return inputSymbols(model) | std::views::transform(&Symbol::name) | std::ranges::to<std::vector>();
}

} // namespace

Shapes::Shapes() : m_main(share(Frame())), m_functions(m_main) {}

Shapes::Shapes(const Model& model, DimValues dims, const Progress& progress) : m_dims(std::move(dims)) {
    inferAll(model, progress);
}

std::size_t Shapes::inferAll(const Model& model, const Progress& progress) {
    m_symbols = symbolNames(model);
    m_declarations = declarationsRevision();
    InferencePass pass{model, m_dims, m_symbols, progress};
    Frame frame;
    Inferencer(pass, frame).inferAll();
    m_functions = share(CallSummary(model).summarise(frame));
    m_main = share(std::move(frame));
    return pass.nodesInferred;
}

std::size_t Shapes::update(const Model& model, const ChangeSet& changes, const Progress& progress) {
    // The root holds the opsets, which decide the rule of every node.
    const auto isInput = [&model](ValueId id) { return !model.has(id) || model.isInput(id); };
    const bool mayRename =
        std::ranges::any_of(changes.values, isInput) || std::ranges::contains(changes.graphs, model.main());
    if (changes.root || m_declarations != declarationsRevision() || (mayRename && m_symbols != symbolNames(model)))
        return inferAll(model, progress);
    InferencePass pass{model, m_dims, m_symbols, progress};
    Frame frame = *m_main;
    if (Inferencer(pass, frame).update(changes))
        m_functions = share(CallSummary(model).summarise(frame));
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

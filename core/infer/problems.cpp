#include "core/infer/problems.h"

#include "core/infer/declarations.h"
#include "core/infer/fact.h"
#include "core/model/limits.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"

#include <unordered_set>

namespace graft {
namespace {

using enum Problem::Severity;

class Checker {
public:
    Checker(const Model& model, const Shapes& shapes) : m_model(model), m_shapes(shapes), m_stale(staleValues(model)) {}

    std::vector<Problem> run() {
        checkVersions();
        for (const GraphId graph : m_model.graphs())
            checkGraph(graph);
        for (const ValueId id : m_model.values())
            checkValue(id);
        std::ranges::stable_partition(m_problems, &Problem::isError);
        return std::move(m_problems);
    }

private:
    void report(Problem::Severity severity, NodeId node, std::string message) {
        m_problems.push_back({severity, node, {}, std::move(message)});
    }

    /// On the node that shows the value, if there is one.
    void report(Problem::Severity severity, ValueId value, std::string message) {
        NodeId node = m_model.producer(value);
        if (!node && (!m_model.isInput(value) || m_model.value(value).isWeight()) && !m_model.uses(value).empty())
            node = m_model.uses(value).front().node;
        m_problems.push_back({severity, node, value, std::move(message)});
    }

    void checkVersions() {
        const onnx::ModelProto& proto = *m_model.root().proto;
        if (proto.ir_version() <= 0)
            report(Error, NodeId{}, "The model states no IR version.");
        if (proto.ir_version() > onnx::IR_VERSION)
            report(Warning, NodeId{},
                   formatted("IR version {} is newer than Graft knows ({}). Fields that it does not know are kept.",
                             proto.ir_version(), int{onnx::IR_VERSION}));
        if (proto.opset_import().empty() && proto.ir_version() >= 3)
            report(Error, NodeId{}, "The model imports no opset. The file may be truncated.");
        for (const onnx::OperatorSetIdProto& opset : proto.opset_import())
            if (const int newest = newestKnownOpset(opset.domain()); newest > 0 && opset.version() > newest)
                report(Warning, NodeId{},
                       formatted("Opset {} is newer than Graft knows ({}), so shapes and checks may be off.",
                                 opset.version(), newest));
        if (m_model.graph(m_model.main()).outputs.empty())
            report(Warning, NodeId{}, "The model has no outputs.");
    }

    void checkGraph(GraphId graph) {
        const TopologicalOrder order = topologicalOrder(m_model, graph);
        const std::unordered_set<NodeId> cyclic(order.cyclic.begin(), order.cyclic.end());
        std::unordered_set<std::string_view> names;
        bool toldUnsorted = m_model.graph(graph).sorted;
        for (const NodeId id : m_model.nodes(graph)) {
            const Node& node = m_model.node(id);
            if (!m_shapes.fault(id).empty() && !cyclic.contains(id) && m_shapes.neverRuns(m_model, graph))
                report(Warning, id, std::string(m_shapes.fault(id)) + " With these inputs its branch never runs.");
            else if (!m_shapes.fault(id).empty())
                report(Error, id, std::string(m_shapes.fault(id)) + inputTypes(id, cyclic.contains(id)));
            else if (!findOp(m_model, node))
                reportUnknownOp(id);
            if (!node.name().empty() && !names.insert(node.name()).second)
                report(Warning, id,
                       formatted("Another node is also called \"{}\", which ONNX Runtime refuses.", node.name()));
            if (!toldUnsorted && !cyclic.contains(id))
                toldUnsorted = reportIfEarly(id);
            for (const onnx::AttributeProto& attribute : node.proto->attribute())
                if (attribute.has_t())
                    checkData(attribute.t(), id, {});
            if (std::ranges::none_of(node.outputs, [this](ValueId output) { return output && m_model.isUsed(output); }))
                report(Warning, id, "Nothing uses its output.");
        }
    }

    std::string inputTypes(NodeId id, bool cyclic) const {
        const Node& node = m_model.node(id);
        const bool aboutSignature = m_shapes.fault(id).starts_with("It") || m_shapes.fault(id).starts_with("Node");
        if (cyclic || aboutSignature || node.inputs.empty() || node.inputs.size() > 4)
            return {};
        return formatted(" It is given {}.", joined(node.inputs, " and ", [this](ValueId input) {
                             return input ? typeText(m_shapes.type(input)) : "nothing";
                         }));
    }

    bool reportIfEarly(NodeId id) {
        const Node& node = m_model.node(id);
        for (const ValueId value : dependencies(m_model, id)) {
            const NodeId producer = m_model.producer(value);
            if (producer && m_model.node(producer).graph == node.graph && m_model.node(producer).order > node.order) {
                report(Warning, id,
                       formatted("The nodes are not sorted: this one comes before {}, which feeds it. ONNX's checker "
                                 "refuses that; the sort command mends it.",
                                 describe(m_model, producer)));
                return true;
            }
        }
        return false;
    }

    void reportUnknownOp(NodeId id) {
        const Node& node = m_model.node(id);
        const std::string_view domain = node.domain().empty() ? "ai.onnx" : node.domain();
        const int opset = opsetOf(m_model, node.graph, node.domain());
        const int newest = newestKnownOpset(node.domain());
        if (opset == 0) {
            if (m_told.insert(std::string(domain)).second)
                report(Error, id, formatted("Its domain, {}, is not among the imported opsets.", domain));
        } else if (node.domain().empty() && isRuntimeExtra(node.opType())) {
            report(Warning, id,
                   formatted("{} is not in ONNX's opset {}. ONNX Runtime has it as an op of its own.", node.opType(),
                             opset));
        } else if (const int first = firstOpsetOf(node.domain(), node.opType())) {
            report(Error, id, formatted("{} needs opset {}, and the model imports {}.", node.opType(), first, opset));
        } else if (opset <= newest) {
            report(Error, id, formatted("{} is an unknown op: {} has none of that name.", node.opType(), domain));
        } else {
            report(Warning, id,
                   formatted("{} of {} is an unknown op to Graft, so its shapes are not inferred.", node.opType(),
                             domain));
        }
    }

    void checkData(const onnx::TensorProto& tensor, NodeId node, ValueId value) {
        const Blob* blob = m_model.blobOf(tensor);
        const bool inLostFile = blob && !blob->file;
        const std::string problem = dataProblem(m_model, tensor);
        // One lost file is one problem, however many weights were in it.
        if (problem.empty() || (inLostFile && !m_told.insert(problem).second))
            return;
        const std::string message = formatted("The weight \"{}\" cannot be read. {}",
                                              value ? m_model.value(value).name : tensor.name(), problem);
        if (value)
            report(Error, value, message);
        else
            report(Error, node, message);
    }

    void checkValue(ValueId id) {
        const Value& value = m_model.value(id);
        if (!m_model.isDefined(id)) {
            if (m_model.isUsed(id))
                report(Error, id, formatted("\"{}\" is dangling: no node, input or weight makes it.", value.name));
            return;
        }
        for (const ValueId other : m_model.valuesNamed(value.name)) {
            const GraphId where = m_model.value(other).graph;
            if (where == value.graph && other < id && m_model.isDefined(other)) {
                report(Error, id, formatted("\"{}\" is defined more than once.", value.name));
                break;
            }
        }
        if (value.initializer)
            checkData(*value.initializer, {}, id);
        if (value.isWeight() && !m_model.isUsed(id))
            report(Warning, id, formatted("Nothing uses the weight \"{}\".", value.name));
        if (value.graph == m_model.main())
            checkInterface(id);
        const onnx::TypeProto* inferred = m_shapes.type(id);
        if (value.declared && inferred && !m_stale[id] && conflict(value.declared->type(), *inferred)) {
            const bool typesDiffer = elementTypeOf(&value.declared->type()) != elementTypeOf(inferred);
            report(typesDiffer ? Error : Warning, id,
                   formatted("\"{}\" is declared as {} but is {}.", value.name, typeText(&value.declared->type()),
                             typeText(inferred)));
        }
    }

    void checkInterface(ValueId id) {
        const Value& value = m_model.value(id);
        const onnx::TypeProto* declared = value.declared ? &value.declared->type() : nullptr;
        if (m_model.isInput(id) && !value.isWeight()) {
            if (!m_shapes.type(id))
                report(Error, id, formatted("The input \"{}\" has no type.", value.name));
            else if (shapeOf(declared) && shapeOf(declared)->dim_size() > limits::rank)
                report(Error, id,
                       formatted("The input \"{}\" has rank {}, and Graft's limit is {}.", value.name,
                                 shapeOf(declared)->dim_size(), limits::rank));
            else if (shapeOf(declared) &&
                     std::ranges::any_of(shapeOf(declared)->dim(), [](const auto& dim) { return dim.dim_value() < 0; }))
                report(Warning, id,
                       formatted("The input \"{}\" has a negative dimension, which is read as any size.", value.name));
        }
        const onnx::TypeProto* inferred = m_shapes.type(id);
        const bool lacksRank = !inferred || (inferred->has_tensor_type() && !shapeOf(inferred));
        if (std::ranges::contains(m_model.returnedBy(id), m_model.main()) && lacksRank && !shapeOf(declared) &&
            (!declared || declared->has_tensor_type()))
            report(Warning, id,
                   formatted("The rank of the output \"{}\" is unknown, and ONNX's checker requires one.", value.name));
    }

    const Model& m_model;
    const Shapes& m_shapes;
    Table<ValueId, bool> m_stale;
    std::unordered_set<std::string> m_told;
    std::vector<Problem> m_problems;
};

} // namespace

std::vector<Problem> findProblems(const Model& model, const Shapes& shapes) {
    return Checker(model, shapes).run();
}

GraphId graphOf(const Model& model, const Problem& problem) {
    return problem.node    ? model.node(problem.node).graph
           : problem.value ? model.value(problem.value).graph
                           : model.main();
}

std::string subjectOf(const Model& model, const Problem& problem) {
    if (!problem.node)
        return problem.value ? model.value(problem.value).name : std::string();
    const std::string& name = model.node(problem.node).name();
    return name.empty() ? nodeReference(model, problem.node) : name;
}

} // namespace graft

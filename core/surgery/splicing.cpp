#include "core/surgery/splicing.h"

#include "core/base/text.h"
#include "core/model/tensor_proto.h"
#include "core/ops/catalogue.h"
#include "core/surgery/opset/node_conversion.h"

#include "core/base/error.h"
#include "core/model/export.h"
#include "core/model/naming.h"
#include "core/model/proto_walk.h"
#include "core/model/topology.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>
#include <onnx_builders.h>

#include <unordered_map>
#include <unordered_set>

namespace graft {
namespace {

/// Gives what a graph defines, at any depth, names that the model does not have.
class Renamer {
public:
    struct Scope {
        const Scope* outer = nullptr;
        std::unordered_map<std::string, std::string> names;

        std::string operator()(const std::string& name) const {
            const auto found = names.find(name);
            if (found != names.end())
                return found->second;
            return outer ? (*outer)(name) : name;
        }
    };

    Renamer(const Model& model, std::string prefix) : m_model(model), m_prefix(std::move(prefix)) {}

    /// The names that `scope` has already stay as it says.
    void rename(onnx::GraphProto& graph, Scope& scope) {
        const auto define = [&](std::string& name) {
            if (!name.empty() && !scope.names.contains(name))
                scope.names[name] =
                    fresh(name, m_values, [this](const std::string& n) { return m_model.hasValueNamed(n); });
            name = scope(name);
        };
        for (onnx::ValueInfoProto& input : *graph.mutable_input())
            define(*input.mutable_name());
        for (onnx::TensorProto& weight : *graph.mutable_initializer())
            define(*weight.mutable_name());
        for (onnx::SparseTensorProto& weight : *graph.mutable_sparse_initializer())
            define(*weight.mutable_values()->mutable_name());
        for (onnx::NodeProto& node : *graph.mutable_node())
            std::ranges::for_each(*node.mutable_output(), define);
        for (onnx::NodeProto& node : *graph.mutable_node()) {
            if (!node.name().empty())
                node.set_name(
                    fresh(node.name(), m_nodes, [this](const std::string& n) { return m_model.hasNodeNamed(n); }));
            for (std::string& input : *node.mutable_input())
                input = scope(input);
            forEachBody(node, [&](const std::string&, onnx::GraphProto& body) {
                Scope inner{&scope};
                rename(body, inner);
            });
        }
        for (auto* infos : {graph.mutable_output(), graph.mutable_value_info()})
            for (onnx::ValueInfoProto& info : *infos)
                info.set_name(scope(info.name()));
    }

private:
    template <class IsTaken>
    std::string fresh(const std::string& name, std::unordered_set<std::string>& given, IsTaken isTaken) const {
        const auto isTakenOrGiven = [&](const std::string& other) { return isTaken(other) || given.contains(other); };
        return *given.insert(unusedName(m_prefix + name, isTakenOrGiven)).first;
    }

    const Model& m_model;
    std::string m_prefix;
    std::unordered_set<std::string> m_values;
    std::unordered_set<std::string> m_nodes;
};

void addWeights(GraphWriter& writer, onnx::GraphProto& source) {
    Transaction& transaction = writer.transaction();
    const auto valueFor = [&](const std::string& name) {
        return transaction.add({.graph = writer.graph(), .name = name});
    };
    for (onnx::TensorProto& weight : *source.mutable_initializer()) {
        const ValueId id = valueFor(weight.name());
        setConstantData(transaction, id, std::move(weight));
    }
    if (source.sparse_initializer().empty())
        return;
    onnx::GraphProto sparse;
    sparse.mutable_sparse_initializer()->Swap(source.mutable_sparse_initializer());
    transaction.MergeFrom(writer.graph(), std::move(sparse));
}

void bindAttributes(onnx::NodeProto& node, const google::protobuf::RepeatedPtrField<onnx::AttributeProto>& given) {
    forEachBody(node, [&given](const std::string&, onnx::GraphProto& body) {
        for (onnx::NodeProto& inner : *body.mutable_node())
            bindAttributes(inner, given);
    });
    for (onnx::AttributeProto& attribute : std::exchange(*node.mutable_attribute(), {})) {
        const auto bound = std::ranges::find(given, attribute.ref_attr_name(), &onnx::AttributeProto::name);
        if (attribute.ref_attr_name().empty())
            *node.add_attribute() = std::move(attribute);
        else if (bound != given.end())
            (*node.add_attribute() = *bound).set_name(attribute.name());
    }
}

} // namespace

Spliced spliceGraph(GraphWriter& writer, onnx::GraphProto source, const Splice& splice) {
    Transaction& transaction = writer.transaction();
    const Model& model = transaction.model();
    Renamer::Scope scope;
    for (int slot = 0; slot < source.input_size(); ++slot) {
        const ValueId value = slot < std::ssize(splice.inputs) ? splice.inputs[slot] : ValueId{};
        scope.names[source.input(slot).name()] = value ? model.value(value).name : "";
    }
    std::unordered_set<std::string> made;
    for (const onnx::NodeProto& node : source.node())
        made.insert_range(node.output());
    std::vector<ValueId> outputs = splice.outputs;
    outputs.resize(source.output_size());
    for (const auto& [info, value] : std::views::zip(source.output(), outputs))
        if (model.has(value) && made.contains(info.name()))
            scope.names.try_emplace(info.name(), model.value(value).name);
    Renamer(model, splice.prefix).rename(source, scope);

    addWeights(writer, source);
    for (onnx::NodeProto& node : *source.mutable_node())
        *transaction.add_node(writer.graph(), writer.anchor()) = std::move(node);
    Spliced result{transaction.takeIn()};
    // An output may be an input, a weight, an outer value or another output.
    for (const auto& [info, wanted] : std::views::zip(source.output(), outputs)) {
        const ValueId found = findVisible(model, writer.graph(), info.name());
        if (model.has(wanted) && found && found != wanted)
            result.nodes.push_back(model.producer(ops::Identity(writer).input(found).build(wanted)));
        result.outputs.push_back(model.has(wanted) ? wanted : found);
    }
    return result;
}

onnx::GraphProto boundBody(onnx::FunctionProto function, const onnx::NodeProto& call) {
    auto given = call.attribute();
    // The first attribute of a name wins.
    given.MergeFrom(function.attribute_proto());
    onnx::GraphProto body;
    for (const std::string& name : function.input())
        body.add_input()->set_name(name);
    for (const std::string& name : function.output())
        body.add_output()->set_name(name);
    body.mutable_node()->Swap(function.mutable_node());
    for (onnx::NodeProto& node : *body.mutable_node())
        bindAttributes(node, given);
    return body;
}

void requireDefaultsKept(const Model& model, NodeId id, const onnx::FunctionProto& function) {
    const GraphId around = outermostGraph(model, model.node(id).graph);
    for (const onnx::AttributeProto& attribute : model.node(id).proto->attribute()) {
        const std::string& outer = attribute.ref_attr_name();
        const auto hasDefault = [](const onnx::FunctionProto& of, const std::string& name) {
            return std::ranges::contains(of.attribute_proto(), name, &onnx::AttributeProto::name);
        };
        if (outer.empty() || around == model.main() || !hasDefault(function, attribute.name()) ||
            hasDefault(*model.graph(around).function, outer))
            continue;
        for (const NodeId caller : nodesReturning(model, around))
            if (const onnx::AttributeProto* given = model.node(caller).attribute(outer);
                !given || given->has_ref_attr_name())
                fail("{} would lose the default of {}, which {} leaves to it. Inline that call first.",
                     describe(model, id), attribute.name(), describe(model, caller));
    }
}

Spliced replaceByGraph(Transaction& transaction, NodeId id, onnx::GraphProto body) {
    const Node node = transaction.model().node(id);
    GraphWriter writer = GraphWriter::insteadOf(transaction, id);
    return spliceGraph(writer, std::move(body), {node.inputs, node.outputs, writer.stem() + "/"});
}

Spliced inlineCall(Transaction& transaction, NodeId id) {
    const Model& model = transaction.model();
    const Node call = model.node(id);
    const GraphId function = calledFunction(model, call);
    if (!function)
        fail("{} does not call a local function.", describe(model, id));
    requireDefaultsKept(model, id, *model.graph(function).function);
    for (const onnx::OperatorSetIdProto& opset : model.graph(function).function->opset_import())
        importDomain(transaction, call.graph, std::string(canonicalDomain(opset.domain())),
                     static_cast<int>(opset.version()));
    Spliced spliced = replaceByGraph(transaction, id, boundBody(toFunctionProto(model, function), *call.proto));
    convertNodes(transaction, spliced.nodes, opsetOf(model, function, ""));
    return spliced;
}

void requireOps(Rewrite& work, std::span<const NodeId> nodes) {
    const Model& model = work.model;
    for (const NodeId id : nodes) {
        const Node node = model.node(id);
        const std::string domain(node.domain());
        importDomain(work.transaction, node.graph, domain, std::max(opsetOf(model, model.main(), domain), 1));
        for (const GraphId body : node.bodies)
            requireOps(work, std::vector(std::from_range, model.nodes(body)));
        if (findOp(model, node) || !domain.empty())
            continue;
        const int opset = opsetOf(model, node.graph, domain);
        if (const int first = firstOpsetOf(domain, node.opType()); first > opset)
            throw NeedsOpset(node.opType(), first, opset);
        Suggestions nearest(node.opType());
        for (const Shared<OpDef>& op : availableOps(model, node.graph))
            nearest.consider(op->name);
        fail("There is no op \"{}\" at opset {}.{}", node.opType(), opset, nearest.sentence());
    }
}

void requireTensorData(const Model& model, onnx::GraphProto& graph) {
    forEachTensor(graph, [&model](onnx::TensorProto& tensor, TensorRole) {
        if (tensor.data_location() == onnx::TensorProto::EXTERNAL && !model.blobOf(tensor))
            fail("The tensor \"{}\" names a data file, which text cannot bring along.", tensor.name());
        if (const std::string problem = dataProblem(model, tensor); !problem.empty())
            fail("The data of {} is missing or wrong. {}",
                 tensor.name().empty() ? "a tensor" : "\"" + tensor.name() + "\"", problem);
    });
}

} // namespace graft

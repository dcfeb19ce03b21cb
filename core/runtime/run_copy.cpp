#include "core/runtime/run_copy.h"

#include "core/infer/declarations.h"
#include "core/io/external_data.h"
#include "core/io/model_stream.h"
#include "core/model/call_expansion.h"
#include "core/model/export.h"
#include "core/model/limits.h"
#include "core/model/naming.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/runtime/engine_swap.h"
#include "core/runtime/lowering.h"

#include <QRegularExpression>
#include <onnx/onnx_pb.h>

#include <unordered_map>
#include <unordered_set>

namespace graft {
namespace {

const QRegularExpression& nodeNamePattern() {
    static const QRegularExpression pattern(R"(\w*graft_node_(\d+)_)");
    return pattern;
}

/// The runtime tells functions apart by domain and name alone.
std::string overloadedName(const std::string& name, GraphId function) {
    return formatted("{}_overload{}", name, function.index);
}

/// Whether inference found each size that is declared as a number. A stale one changes what the runtime computes.
bool isBorneOut(const onnx::TypeProto& declared, const onnx::TypeProto* inferred) {
    const auto holds = [](const onnx::TensorShapeProto::Dimension& claim,
                          const onnx::TensorShapeProto::Dimension& found) {
        return !claim.has_dim_value() || claim.dim_value() < 0 ||
               (found.has_dim_value() && found.dim_value() == claim.dim_value());
    };
    return shapeOf(inferred) && elementTypeOf(&declared) == elementTypeOf(inferred) &&
           std::ranges::equal(shapeOf(&declared)->dim(), shapeOf(inferred)->dim(), holds);
}

/// The runtime cannot be fed an empty sequence, so the model makes one.
void addEmptySequence(onnx::GraphProto& graph, const std::string& name, const onnx::TypeProto& type) {
    const bool isOptional = type.has_optional_type();
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type("SequenceEmpty");
    node.add_output(isOptional ? name + "_graft_content" : name);
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name("dtype");
    attribute.set_type(onnx::AttributeProto::INT);
    const int element =
        elementTypeOf(&(isOptional ? type.optional_type().elem_type() : type).sequence_type().elem_type());
    attribute.set_i(element == dtype::undefined ? dtype::float32 : element);
    if (isOptional) {
        onnx::NodeProto& wrap = *graph.add_node();
        wrap.set_op_type("Optional");
        wrap.add_input(name + "_graft_content");
        wrap.add_output(name);
    }
}

/// Returns how many calls deep a node leads. The runtime inlines by recursion, and too many overflow its stack.
int requireShallowCalls(const Model& model, NodeId id, int callsAround, std::unordered_map<GraphId, int>& depths) {
    int deepest = 0;
    for (const GraphId inner : innerGraphs(model, model.node(id))) {
        const int own = model.graph(inner).function ? 1 : 0;
        const auto known = depths.find(inner);
        int depth = known == depths.end() ? own : known->second;
        if (callsAround + depth > limits::nesting)
            fail("Function calls are nested more than {} deep, which is Graft's limit.", limits::nesting);
        if (known == depths.end())
            for (const NodeId node : model.nodes(inner))
                depth = std::max(depth, own + requireShallowCalls(model, node, callsAround + own, depths));
        deepest = std::max(deepest, depths[inner] = depth);
    }
    return deepest;
}

void requireSoundData(const Model& model, const onnx::TensorProto& tensor) {
    if (const std::string problem = dataProblem(model, tensor); !problem.empty())
        fail("The weight \"{}\" cannot be read. {}", tensor.name(), problem);
}

} // namespace

std::string runCopyName(NodeId id) {
    return formatted("graft_node_{}_", id.index);
}

std::vector<NodeId> nodesNamedIn(std::string_view text) {
    static const QRegularExpression pattern(R"(graft_node_(\d+)_)");
    std::vector<NodeId> nodes;
    for (const QRegularExpressionMatch& match : pattern.globalMatch(QString::fromLatin1(text)))
        nodes.push_back({match.captured(1).toUInt()});
    return nodes;
}

RunCopier::RunCopier(const Model& model, const Shapes& shapes, std::filesystem::path scratch)
    : m_model(withTrueDeclarations(model, shapes)), m_shapes(shapes), m_scratch(std::move(scratch)) {}

void CallBinding::resolve(onnx::NodeProto& node) const {
    for (int k = node.attribute_size(); k-- > 0;) {
        onnx::AttributeProto& attribute = *node.mutable_attribute(k);
        if (attribute.ref_attr_name().empty())
            continue;
        if (const auto given = attributes.find(attribute.ref_attr_name()); given != attributes.end()) {
            const std::string name = attribute.name();
            (attribute = *given->second).set_name(name);
        } else {
            node.mutable_attribute()->DeleteSubrange(k, 1);
        }
    }
}

RuntimeRequest RunCopier::request(std::span<const NodeId> nodes, const ValueData& known, std::span<const ValueId> fetch,
                                  const RuntimeOptions& options, const CallBinding* call) {
    m_referred.clear();
    if (options.usesProvider() && options.engine.kind != Engine::Kind::Ort)
        fail("The oneDNN engine runs on the CPU, so it does not go with another provider. Choose one of the two.");
    std::unordered_map<GraphId, int> depths;
    for (const NodeId id : nodes)
        requireShallowCalls(m_model, id, 0, depths);
    requireBoundedCalls(m_model, nodes);
    RuntimeRequest request{.model = {.options = options}};
    onnx::ModelProto proto = part(nodes, known, fetch, call, request.call);
    if (options.optimisation != RuntimeOptions::Optimisation::Off || options.usesProvider())
        keepDeclarations(*proto.mutable_graph());
    if (options.usesProvider())
        declareFedShapes(*proto.mutable_graph(), known);
    noteInputTypes(proto, m_model, m_shapes);
    swapInEngine(proto, m_model, m_shapes, options.engine, known);
    forEachTensor(proto, [this](onnx::TensorProto& tensor, TensorRole role) {
        if (!blobMarker(tensor))
            requireSoundData(m_model, tensor);
        referToBytes(tensor, role == TensorRole::Weight);
    });
    request.model.bytes = serialized(proto);
    return request;
}

namespace {

/// The runtime cannot infer the types of a function that holds a custom op. `fetch` are the graph's outputs.
void declareOutputsOfCalls(const Model& model, const Shapes& shapes, std::span<const NodeId> nodes,
                           std::span<const ValueId> fetch, onnx::GraphProto& graph) {
    for (const NodeId id : nodes) {
        if (!calledFunction(model, model.node(id)))
            continue;
        for (const ValueId output : model.node(id).outputs) {
            const int type = elementTypeOf(shapes.type(output));
            if (type == dtype::undefined)
                continue;
            const auto listed = std::ranges::find(fetch, output);
            onnx::ValueInfoProto& info = listed == fetch.end()
                                             ? *graph.add_value_info()
                                             : *graph.mutable_output(static_cast<int>(listed - fetch.begin()));
            info.set_name(model.value(output).name);
            info.mutable_type()->mutable_tensor_type()->set_elem_type(type);
        }
    }
}

} // namespace

onnx::ModelProto RunCopier::part(std::span<const NodeId> nodes, const ValueData& known, std::span<const ValueId> fetch,
                                 const CallBinding* call, RunCall& feedsAndFetch) const {
    onnx::ModelProto proto;
    // From IR 4 on a weight need not be an input.
    proto.set_ir_version(std::max<std::int64_t>(m_model.root().proto->ir_version(), 4));
    *proto.mutable_opset_import() = m_model.root().proto->opset_import();
    // As the runtime does when it inlines the function: the model's version of a domain counts.
    if (call) {
        for (const onnx::OperatorSetIdProto& opset : m_model.graph(call->function).function->opset_import())
            if (opsetOf(m_model, m_model.main(), opset.domain()) == 0)
                *proto.add_opset_import() = opset;
    }
    if (proto.opset_import().empty())
        proto.add_opset_import()->set_version(1);
    onnx::GraphProto& graph = *proto.mutable_graph();
    graph.set_name("graft");

    bool callsFunctions = false;
    const NodeHook prepare = [&](NodeId id, onnx::NodeProto& node) {
        prepareNode(id, node);
        callsFunctions = callsFunctions || calledFunction(m_model, m_model.node(id));
    };
    const NodeHook bind = [&](NodeId id, onnx::NodeProto& node) {
        prepare(id, node);
        if (!call)
            return;
        call->resolve(node);
        for (const auto& [slot, input] : std::views::enumerate(m_model.node(id).inputs))
            if (const auto fixed = call->fixedInputs.find(input); fixed != call->fixedInputs.end() && !fixed->second)
                node.set_input(static_cast<int>(slot), "");
    };
    std::unordered_set<ValueId> supplied;
    for (const NodeId id : nodes)
        supplied.insert_range(m_model.node(id).outputs);
    for (const NodeId id : nodes) {
        for (const ValueId needed : dependencies(m_model, id))
            if (supplied.insert(needed).second)
                supply(needed, known, call, graph, feedsAndFetch);
        *graph.add_node() = toProto(m_model, id, bind);
    }
    for (const ValueId id : fetch) {
        if (supplied.insert(id).second)
            supply(id, known, call, graph, feedsAndFetch);
        graph.add_output()->set_name(feedsAndFetch.fetch.emplace_back(m_model.value(id).name));
    }
    if (!callsFunctions)
        return proto;
    declareOutputsOfCalls(m_model, m_shapes, nodes, fetch, graph);
    for (const GraphId id : m_model.root().functions) {
        onnx::FunctionProto& function = *proto.add_functions() = toFunctionProto(m_model, id, prepare);
        function.clear_value_info();
        if (!function.overload().empty())
            function.set_name(overloadedName(function.name(), id));
        function.clear_overload();
    }
    return proto;
}

RunnableModel RunCopier::wholeModel() {
    // ONNX's checker follows every call too.
    requireBoundedCalls(m_model, m_model.nodes(m_model.main()));
    onnx::ModelProto proto = toProto(m_model);
    forEachTensor(proto, [this](onnx::TensorProto& tensor, TensorRole role) {
        referToBytes(tensor, role == TensorRole::Weight);
    });
    return {.bytes = serialized(proto)};
}

void RunCopier::supply(ValueId id, const ValueData& known, const CallBinding* call, onnx::GraphProto& graph,
                       RunCall& feedsAndFetch) const {
    const Value& value = m_model.value(id);
    const auto fed = known.find(id);
    if (fed == known.end()) {
        // As weights and not as inputs, because some kernels insist on constants.
        const ValueId source = call && call->fixedInputs.contains(id) ? call->fixedInputs.at(id) : id;
        if (const NodeId producer = source ? m_model.producer(source) : NodeId{}) {
            onnx::NodeProto& node = *graph.add_node() = toProto(m_model, producer);
            prepareNode(producer, node);
            // One Constant may be given for several inputs, and the runtime refuses equal names.
            node.set_name(node.name() + (source != id ? std::to_string(id.index) : ""));
            if (call)
                call->resolve(node);
            if (source != id)
                node.set_output(0, value.name);
        } else if (source && m_model.value(source).isWeight()) {
            Value weight = m_model.value(source);
            weight.name = value.name;
            addInitializer(graph, weight);
        } else if (source) {
            fail("The model cannot run: \"{}\" is dangling, as no node, input or weight makes it.", value.name);
        }
        return;
    }
    const Datum& datum = fed->second;
    onnx::TypeProto type = typeOf(datum);
    if (const onnx::TypeProto* inferred = m_shapes.type(id); inferred && !inferred->has_tensor_type())
        clearShapes(type = *inferred);
    if (datum.kind == Datum::Kind::Sequence && datum.items.empty()) {
        addEmptySequence(graph, value.name, type);
        return;
    }
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(value.name);
    *input.mutable_type() = std::move(type);
    feedsAndFetch.feeds.emplace_back(value.name, datum);
}

/// Which fusions the runtime makes depends on the shapes that it is told, and on which weights a caller may replace.
void RunCopier::keepDeclarations(onnx::GraphProto& graph) const {
    const auto declarationOf = [this](const std::string& name) {
        const ValueId id = findVisible(m_model, m_model.main(), name);
        const Shared<onnx::ValueInfoProto> declared = id ? m_model.value(id).declared : nullptr;
        return declared && shapeOf(&declared->type()) && isBorneOut(declared->type(), m_shapes.type(id))
                   ? &declared->type()
                   : nullptr;
    };
    const auto declare = [&](onnx::ValueInfoProto& info) {
        if (const onnx::TypeProto* type = declarationOf(info.name()))
            *info.mutable_type() = *type;
    };
    constexpr int replaceableSince = 4;
    for (const onnx::TensorProto& weight : graph.initializer())
        if (m_model.root().proto->ir_version() >= replaceableSince && declarationOf(weight.name()) &&
            m_model.isInput(findVisible(m_model, m_model.main(), weight.name())))
            graph.add_input()->set_name(weight.name());
    for (const onnx::NodeProto& node : graph.node())
        for (const std::string& name : node.output())
            if (declarationOf(name))
                graph.add_value_info()->set_name(name);
    for (auto* infos : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()})
        std::ranges::for_each(*infos, declare);
}

/// A provider decides by shapes whether it takes a node, so a part of the model is told what the whole would know.
void RunCopier::declareFedShapes(onnx::GraphProto& graph, const ValueData& known) const {
    std::unordered_map<std::string_view, onnx::ValueInfoProto*> undeclared;
    for (onnx::ValueInfoProto& input : *graph.mutable_input())
        if (input.type().has_tensor_type() && !shapeOf(&input.type()))
            undeclared[input.name()] = &input;
    for (const auto& [id, datum] : known) {
        const auto input = undeclared.find(m_model.value(id).name);
        const onnx::TensorShapeProto* inferred = shapeOf(m_shapes.type(id));
        if (input == undeclared.end() || !inferred ||
            std::cmp_not_equal(inferred->dim_size(), datum.tensor.dims.size()))
            continue;
        onnx::TensorShapeProto& shape = *input->second->mutable_type()->mutable_tensor_type()->mutable_shape();
        shape.clear_dim();
        for (const auto& [dim, size] : std::views::zip(inferred->dim(), datum.tensor.dims)) {
            onnx::TensorShapeProto::Dimension& declared = *shape.add_dim();
            if (dim.has_dim_value() && dim.dim_value() == size)
                declared.set_dim_value(size);
        }
    }
}

void RunCopier::prepareNode(NodeId id, onnx::NodeProto& proto) const {
    proto.set_name(runCopyName(id));
    proto.clear_metadata_props();
    proto.clear_doc_string();
    if (const GraphId function = proto.overload().empty() ? GraphId{} : calledFunction(m_model, m_model.node(id))) {
        proto.set_op_type(overloadedName(proto.op_type(), function));
        proto.clear_overload();
    }
    // A stale declared shape changes what the runtime computes.
    forEachBody(proto, [](const std::string&, onnx::GraphProto& body) { body.clear_value_info(); });
}

void RunCopier::referToBytes(onnx::TensorProto& tensor, bool mayBeExternal) {
    const BlobId id = blobMarker(tensor);
    if (!id)
        return;
    const Blob& blob = m_model.blob(id);
    blob.requireReadable();
    // The runtime reads shapes and axes while it loads, and only from inside the model.
    constexpr std::uint64_t largestIndexTensor = 1 << 16;
    const bool isSmall = blob.length < (tensor.data_type() == dtype::int64 ? largestIndexTensor : wire::smallPayload);
    if (!mayBeExternal || isSmall) {
        loadInto(m_model, tensor);
        return;
    }
    requireSoundData(m_model, tensor);
    if (blob.isRaw() && !blob.patch && blob.file->isAt(blob.file->path())) {
        m_referred.insert(blob.file);
        setExternalPlace(tensor, blob.file->path().relative_path().string(), blob.offset, blob.length);
        return;
    }
    if (!m_spilled.contains(id)) {
        const std::filesystem::path path = m_scratch / formatted("graft-weight-{}", id.index);
        PendingFile file(path, PendingFile::Kind::Private);
        if (blob.isRaw())
            file.copy(blob);
        else
            file.write(loadTensor(m_model, tensor).bytes.view());
        file.commit();
        m_spilled[id] = path;
    }
    setExternalPlace(tensor, m_spilled[id].relative_path().string(), 0, std::filesystem::file_size(m_spilled[id]));
}

void RunCopier::requireWeightsUnchanged() const {
    for (const std::shared_ptr<const SourceFile>& file : m_referred) {
        file->requireIntact();
        if (!file->isAt(file->path()))
            fail("{} was replaced during the run. Run again.", file->path().string());
    }
}

NodeId RunCopier::nodeIn(const std::string& message) const {
    NodeId innermost;
    for (const NodeId id : nodesNamedIn(message))
        if (m_model.has(id))
            innermost = id;
    return innermost;
}

std::string RunCopier::translate(const std::string& message) const {
    static const QRegularExpression noise(
        R"((Non-zero status code returned while running \w+ node\. Name:'[^']*' Status Message: ))"
        R"(|(\S*/\S+\.(cc|h):\d+ ([^\n(]*\((?:[^()]|\([^()]*\))*\)( const)?( \[with [^\]]*\])?|\w+) ))");
    QString text = QString::fromStdString(message).remove(noise).simplified();
    for (QRegularExpressionMatch match; (match = nodeNamePattern().match(text)).hasMatch();) {
        const NodeId id{match.captured(1).toUInt()};
        const QString name = m_model.has(id) ? QString::fromStdString(nodeReference(m_model, id)) : QString();
        text.replace(match.capturedStart(), match.capturedLength(),
                     name.contains(nodeNamePattern()) ? QString() : name);
    }
    return text.toStdString();
}

} // namespace graft

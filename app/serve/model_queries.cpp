// The requests that read parts of the model.

#include "app/serve/call.h"
#include "core/check/problems.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/ops/literals.h"
#include "core/surgery/constants.h"

#include <onnx/onnx_pb.h>

namespace graft::serve {
namespace {

/// Numbers and strings travel as tensors, which hold what JSON cannot: Inf, 64 bits, and bytes that are no text.
std::optional<onnx::TensorProto> elementsOf(const onnx::AttributeProto& attribute) {
    onnx::TensorProto tensor;
    switch (attribute.type()) {
    case onnx::AttributeProto::FLOAT:
        tensor.set_data_type(dtype::float32);
        tensor.add_float_data(attribute.f());
        return tensor;
    case onnx::AttributeProto::INT:
        tensor.set_data_type(dtype::int64);
        tensor.add_int64_data(attribute.i());
        return tensor;
    case onnx::AttributeProto::STRING:
        tensor.set_data_type(dtype::string);
        tensor.add_string_data(attribute.s());
        return tensor;
    case onnx::AttributeProto::FLOATS:
        tensor.set_data_type(dtype::float32);
        tensor.add_dims(attribute.floats_size());
        *tensor.mutable_float_data() = attribute.floats();
        return tensor;
    case onnx::AttributeProto::INTS:
        tensor.set_data_type(dtype::int64);
        tensor.add_dims(attribute.ints_size());
        *tensor.mutable_int64_data() = attribute.ints();
        return tensor;
    case onnx::AttributeProto::STRINGS:
        tensor.set_data_type(dtype::string);
        tensor.add_dims(attribute.strings_size());
        *tensor.mutable_string_data() = attribute.strings();
        return tensor;
    default:
        return std::nullopt;
    }
}

QJsonObject attributeJson(const Query& query, const onnx::AttributeProto& attribute) {
    DatumJson& data = query.parts.data;
    QJsonObject entry{{"name", json(attribute.name())}};
    if (!attribute.ref_attr_name().empty())
        entry["text"] = json("@" + attribute.ref_attr_name());
    else if (attribute.type() == onnx::AttributeProto::TENSOR)
        entry["tensor"] = data.write({.tensor = loadTensor(query.model(), attribute.t())});
    else if (const std::optional<onnx::TensorProto> elements = elementsOf(attribute))
        entry["elements"] = data.write({.tensor = toTensor(*elements)});
    else if (const std::optional<std::string> text = attributeText(query.model(), attribute))
        entry["text"] = json(*text);
    return entry;
}

} // namespace

QJsonObject answerStructure(const Query& query) {
    return query.parts.structure.changesSince(query.fields.number("known"), query.model(), query.shapes());
}

QJsonObject answerFind(const Query& query) {
    const Fields& fields = query.fields;
    const Model& model = query.model();
    const std::string kind = fields.text("kind");
    const std::string name = fields.text("name");
    const GraphId graph = fields.has("graph") ? fields.graph("graph", model) : GraphId{};
    try {
        if (kind == "node")
            return {{"id", idJson(findNode(model, graph, name))}};
        if (kind == "value")
            return {{"id", idJson(findValue(model, graph, name))}};
        if (kind == "graph")
            return {{"id", idJson(findGraph(model, name))}};
    } catch (const Error& error) {
        throw NotFound(error.what());
    }
    fail("\"{}\" is no kind of part. There are node, value and graph.", kind);
}

QJsonObject answerAttributes(const Query& query) {
    const Node& node = query.model().node(query.fields.node("node", query.model()));
    QJsonArray attributes;
    for (const onnx::AttributeProto& attribute : node.proto->attribute())
        attributes.append(attributeJson(query, attribute));
    return {{"attributes", attributes}};
}

QJsonObject answerWeight(const Query& query) {
    const ValueId id = query.fields.value("value", query.model());
    return query.parts.data.write({.tensor = loadConstant(query.model(), id)});
}

QJsonObject answerErrors(const Query& query) {
    QJsonArray sentences;
    for (const Problem& problem : findProblems(query.model(), query.shapes(), query.progress))
        if (problem.isError() || (problem.value && !query.model().returnedBy(problem.value).empty()))
            sentences.append(json(formatted("{}: {}", subjectOf(query.model(), problem), problem.message)));
    return {{"errors", sentences}};
}

} // namespace graft::serve

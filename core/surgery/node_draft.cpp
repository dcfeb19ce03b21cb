#include "core/surgery/node_draft.h"

#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/surgery/opset/node_conversion.h"

#include <onnx/defs/attr_proto_util.h>

namespace graft {

void NodeDraft::setInput(std::size_t first, const std::vector<ValueId>& values) {
    m_inputs.resize(std::max(m_inputs.size(), first + values.size()));
    std::ranges::copy(values, m_inputs.begin() + static_cast<std::ptrdiff_t>(first));
}

void NodeDraft::setAttribute(const char* name, std::int64_t value) {
    m_attributes.push_back(share(onnx::MakeAttribute(name, value)));
}

void NodeDraft::setAttribute(const char* name, float value) {
    m_attributes.push_back(share(onnx::MakeAttribute(name, value)));
}

void NodeDraft::setAttribute(const char* name, const std::string& value) {
    m_attributes.push_back(share(onnx::MakeAttribute(name, value)));
}

void NodeDraft::setAttribute(const char* name, const Tensor& value) {
    m_attributes.push_back(share(onnx::MakeAttribute(name, toProto(value))));
}

void NodeDraft::setAttribute(const char* name, const Dims& value) {
    m_attributes.push_back(share(onnx::MakeAttribute(name, value)));
}

void NodeDraft::setAttribute(const char* name, const std::vector<float>& value) {
    m_attributes.push_back(share(onnx::MakeAttribute(name, value)));
}

void NodeDraft::setAttribute(const char* name, const std::vector<std::string>& value) {
    m_attributes.push_back(share(onnx::MakeAttribute(name, value)));
}

std::vector<ValueId> NodeDraft::build(std::vector<ValueId> outputs) {
    onnx::NodeProto proto;
    proto.set_op_type(m_op);
    for (const Shared<onnx::AttributeProto>& attribute : m_attributes)
        *proto.add_attribute() = *attribute;
    while (!m_inputs.empty() && !m_inputs.back())
        m_inputs.pop_back();
    Transaction& transaction = m_graph->transaction();
    const NodeId id = m_graph->add(std::move(proto), m_inputs, std::move(outputs));
    outputs = transaction.model().node(id).outputs;
    if (opsetOf(transaction.model(), m_graph->graph(), "") < m_version)
        convertNode(transaction, id, m_version);
    return outputs;
}

} // namespace graft

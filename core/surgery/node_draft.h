#pragma once

#include "core/surgery/graph_writer.h"

namespace graft {

/// What a typed builder has been told so far. The builders are generated into <onnx_builders.h> and used as
///
///     const ValueId flat = ops::Reshape(graph).data(x).shape(graph.ints({-1})).build();
///
/// They take each op in its newest form and write it in that of the graph's opset, or throw if it has none there.
/// build() exists once all that is required is set, and nothing can be set twice. It may be given the outputs to make.
class NodeDraft {
public:
    NodeDraft(GraphWriter& graph, std::string_view op, int version) : m_graph(&graph), m_op(op), m_version(version) {}

    void setInput(std::size_t slot, ValueId value) { setInput(slot, std::vector{value}); }
    void setInput(std::size_t first, const std::vector<ValueId>& values);
    void setAttribute(const char* name, std::int64_t value);
    void setAttribute(const char* name, float value);
    void setAttribute(const char* name, const std::string& value);
    void setAttribute(const char* name, const Tensor& value);
    void setAttribute(const char* name, const Dims& value);
    void setAttribute(const char* name, const std::vector<float>& value);
    void setAttribute(const char* name, const std::vector<std::string>& value);

    /// Absent outputs become fresh values.
    std::vector<ValueId> build(std::vector<ValueId> outputs);

private:
    GraphWriter* m_graph;
    std::string_view m_op;
    int m_version;
    std::vector<ValueId> m_inputs;
    std::vector<Shared<onnx::AttributeProto>> m_attributes;
};

} // namespace graft

#pragma once

#include "core/runtime/run_copy.h"

namespace graft {

constexpr const char* engineDomain = "graft.onednn";

/// Which nodes of a run copy have a kernel in plugins/onednn, and how that takes them.
class EngineOps {
public:
    /// `fed` are the values that the run is given, which count over what the model says of them.
    EngineOps(const Model& model, const Shapes& shapes, const Engine& engine, const ValueData& fed)
        : m_model(model), m_shapes(shapes), m_engine(engine), m_fed(fed) {}

    /// The node with the engine's op and attributes. None if the engine is not to run it, or cannot.
    std::optional<onnx::NodeProto> swapped(const onnx::NodeProto& node) const;
    /// Makes `kernel` do what its one user does too, if it can.
    bool takeIn(onnx::NodeProto& kernel, const onnx::NodeProto& user) const;
    /// Of the node's first input; 0 if that is unknown.
    int rankOf(const onnx::NodeProto& node) const;
    /// Whether the input has one element, and can be broadcast to an image however that lies.
    bool isScalar(const onnx::NodeProto& node, int slot) const;

private:
    /// Null for one that the engine is to leave alone.
    const Node* sourceOf(const onnx::NodeProto& node) const;
    onnx::TypeProto typeOf(ValueId id) const;
    /// -1 for an unknown size.
    std::optional<Dims> dimsOf(ValueId id) const;
    bool isPlainWindow(const onnx::NodeProto& node) const;
    bool normalisesPlainly(const Node& source, const onnx::NodeProto& node) const;
    std::optional<std::vector<float>> activationParameters(const Node& source, const onnx::NodeProto& node) const;
    bool takeBias(onnx::NodeProto& kernel, const Node& source, const onnx::NodeProto& user) const;

    const Model& m_model;
    const Shapes& m_shapes;
    const Engine& m_engine;
    const ValueData& m_fed;
};

} // namespace graft

#pragma once

#include <onnx/onnx_pb.h>

namespace graft {

/// A node that is being said in an older opset, and the nodes that it needs around it for that.
class LoweredNode {
public:
    /// The key of the metadata in which noteInputTypes() writes "TYPE:RANK,TYPE:RANK", with -1 for an unknown rank.
    static constexpr const char* typesKey = "graft.input_types";

    /// What it needs is added to `nodes`. The caller adds the node itself after that.
    LoweredNode(onnx::NodeProto& node, google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes)
        : m_node(node), m_nodes(nodes) {}

    /// Takes back one revision of its op that is more than a change of types. Returns what of the node the older
    /// opset cannot say, such as "its mode CRD", or nothing if it is done.
    std::string undoRevision(int opset);

private:
    using Names = std::vector<std::string>;
    using Attributes = std::vector<onnx::AttributeProto>;

    std::string lowerGated();
    std::string lowerBitShift();
    std::string lowerGemm();
    std::string lowerMod();
    std::string lowerSpaceToDepth();
    std::string lowerIndexing();
    std::string lowerHammingWindow();
    std::string lowerNormalization();

    /// Undefined, or -1, if it is not known.
    int inputType(int slot) const;
    int inputRank(int slot) const;
    std::pair<int, int> notedType(int slot) const;
    /// An empty one if the node has none of that name.
    const onnx::AttributeProto& attribute(std::string_view name) const;
    float number(std::string_view name, float otherwise) const;
    void dropAttribute(std::string_view name);

    /// Each adds a node, and returns its output.
    std::string add(const std::string& opType, const Names& inputs, const Attributes& attributes = {});
    std::string cast(const std::string& value, int type);
    std::string scalar(double number, int type);
    std::string integers(const std::vector<std::int64_t>& numbers);
    /// Turns the node itself into the last one of its replacement.
    void become(const std::string& opType, const Names& inputs, const Attributes& attributes = {});

    onnx::NodeProto& m_node;
    google::protobuf::RepeatedPtrField<onnx::NodeProto>& m_nodes;
};

} // namespace graft

#pragma once

#include "core/model/model.h"

#include <filesystem>

namespace graft {

// ONNX's text syntax. We print it ourselves, since libonnx rounds floats to six digits. What the syntax has no words
// for, such as a sparse tensor, is an error; the notes and metadata of nodes and values are left out.

/// A tensor with more elements than this is printed with none, as `{}`.
constexpr std::size_t maxElementsShown = 64;

/// The tensors of each proto may point to the blobs of `model`.
std::string toText(const Model& model, const onnx::ModelProto& proto, std::size_t maxElements = SIZE_MAX);
std::string toText(const Model& model, const onnx::FunctionProto& proto);
std::string toText(const Model& model, const onnx::NodeProto& proto);
std::string toText(const Model& model, const onnx::AttributeProto& proto);

// An error names the line and the column.
onnx::ModelProto parseModelText(const std::string& text);
onnx::FunctionProto parseFunctionText(const std::string& text);
/// Nodes, one after the other, as those of a graph that has nothing else.
onnx::GraphProto parseNodesText(const std::string& text);

/// By its extension.
bool isTextModel(const std::filesystem::path& path);
/// As UTF-8, whichever byte-order mark it has.
std::string readTextFile(const std::filesystem::path& path);

} // namespace graft

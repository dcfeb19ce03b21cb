#pragma once

#include "core/model/onnx_fwd.h"

#include <cstdint>
#include <filesystem>
#include <string>

namespace graft {

/// The forms in which `onnx.save` writes a model.
enum class ModelFormat : std::uint8_t { Binary, OnnxText, Json, TextProto };

/// By the extension, as `onnx.load` and `onnx.save` choose it.
ModelFormat formatByName(const std::filesystem::path& path);
/// By the first bytes of a file. Binary unless they are how one of the texts starts.
ModelFormat formatByContent(std::string_view start);

/// Reads a file in one of the three texts. An error names the file and the place.
onnx::ModelProto readTextModel(const std::filesystem::path& path, ModelFormat format);

/// As JSON or textproto. The tensors must hold their data. Throws if the text would not hold all of the model.
std::string protobufText(onnx::ModelProto proto, ModelFormat format);

} // namespace graft

#pragma once

#include "core/ops/catalogue.h"

#include <filesystem>

namespace graft {

// The ops that this process knows beyond ONNX's: the runtime's, those that the user has declared, and those of plugins.
// Any thread may call these.

/// Each replaces an earlier declaration of its domain, name and version.
void declareOps(std::vector<OpDef> ops);
/// Throws, and declares nothing, if the file has mistakes.
void declareOpsFrom(const std::filesystem::path& path);
/// In place of those before. They count only where nothing else declares the op.
void setPluginOps(std::vector<OpDef> ops);
/// Rises with each declaration, so that shapes can tell when they are out of date.
std::uint64_t declarationsRevision();

/// The newest version that is not newer than `opset`, or null.
Shared<OpDef> findDeclaredOp(std::string_view domain, std::string_view name, int opset);
/// Domain and name.
std::vector<std::pair<std::string, std::string>> declaredOpNames();

} // namespace graft

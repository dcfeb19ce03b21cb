#pragma once

#include "core/idioms/idiom_kind.h"
#include "core/rewrite/measuring_rewrite.h"

#include <span>
#include <string_view>
#include <vector>

namespace graft {

/// The kinds of idiom that have an op in ONNX, as the user names them: "layernorm", "gelu".
std::vector<std::string_view> fusableKinds();

bool isFusable(IdiomKind kind);

/// Puts ONNX's op in the place of each idiom of those kinds, in `graph` or with none in all. It notes what it fused,
/// and why it left an idiom alone. If the opset lacks an op, it throws NeedsOpset when nothing else could be fused or
/// when the kinds were asked for by name. With no `kinds` it takes all.
void fuseIdioms(MeasuringRewrite& work, GraphId graph, std::span<const std::string> kinds);

} // namespace graft

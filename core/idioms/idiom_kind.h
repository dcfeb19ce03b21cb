#pragma once

#include "core/ops/op_kind.h"

#include <cstdint>
#include <string_view>

namespace graft {

enum class IdiomKind : std::uint8_t {
    LayerNorm,
    RmsNorm,
    GroupNorm,
    Gelu,
    GeluTanh,
    QuickGelu,
    Silu,
    GatedMlp,
    SplitHeads,
    RepeatHeads,
    MergeHeads,
    Rotary,
    Attention,
    AttentionMask,
    PositionBias,
    SqueezeExcite,
    QuantizedOp,
};

/// How an idiom is shown.
struct IdiomLook {
    std::string_view title;
    /// It has the color of these ops.
    OpKind opKind = OpKind::Other;
};

IdiomLook lookOf(IdiomKind kind);

} // namespace graft

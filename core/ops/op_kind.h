#pragma once

#include <cstdint>
#include <string_view>

namespace graft {

/// What an op is for, which gives it its colour.
enum class OpKind : std::uint8_t {
    Layer,
    Activation,
    Normalisation,
    Pooling,
    Arithmetic,
    Logic,
    Shape,
    Data,
    Quantisation,
    Control,
    Other,
};
constexpr int opKindCount = static_cast<int>(OpKind::Other) + 1;

/// By name alone, so that a runtime's fused variants get the colour of what they fuse.
OpKind opKind(std::string_view opType);
std::string_view opKindName(OpKind kind);

} // namespace graft

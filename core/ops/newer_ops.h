#pragma once

#include "core/model/model.h"

#include <span>
#include <string_view>

namespace graft {

// What ONNX changed after the last opset that every supported runtime loads. The facts are those of onnx 1.24.

constexpr int opsetOfEveryRuntime = 25;
constexpr int newestDescribedOpset = 29;
constexpr int newestDescribedIrVersion = 14;

struct OpRevision {
    enum class Kind : std::uint8_t {
        NewOp,
        /// It only takes other element types.
        Types,
        /// It has new attributes, takes new shapes, or computes something else.
        Meaning,
    };

    std::string_view opType;
    int opset = 0;
    Kind kind = Kind::Types;
};

/// Of ONNX's default domain, by rising opset.
std::span<const OpRevision> opRevisions();
/// Whether the op changed after one opset, up to and with another.
bool isRevisedBetween(std::string_view opType, int after, int upTo);

/// Whether its op changed after the newest opset that libonnx knows, and by the one that its graph imports.
bool isNewerThanItsRule(const Model& model, const Node& node);

} // namespace graft

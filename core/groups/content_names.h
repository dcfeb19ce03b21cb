#pragma once

#include "core/model/model.h"

namespace graft {

/// The ops that say most about some nodes, three at the most: their layers, else whatever they have most of.
std::vector<std::string_view> tellingOps(const Model& model, std::span<const NodeId> nodes);

/// A name for nodes that no scope names: "Embedding, LayerNormalization".
std::string contentName(const Model& model, std::span<const NodeId> nodes);

} // namespace graft

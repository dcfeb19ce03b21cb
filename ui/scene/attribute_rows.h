#pragma once

#include "core/ops/catalogue.h"
#include "ui/scene/box.h"

namespace graft {

/// A row for each of the first few attributes that make the node differ from its plain op. `op` may be null.
std::vector<BoxRow> attributeRows(const Model& model, const Node& node, const OpDef* op);

} // namespace graft

#pragma once

#include "core/model/transaction.h"

namespace graft {

// Each throws if the name is taken.

void renameValue(Transaction& transaction, ValueId id, const std::string& name);
void renameNode(Transaction& transaction, NodeId id, const std::string& name);
void requireFreeNodeName(const Model& model, const std::string& name, GraphId graph);

} // namespace graft

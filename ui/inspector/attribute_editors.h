#pragma once

#include "ui/inspector/page.h"

namespace graft {

/// A row for each attribute that the node sets or its op has, with the editor that fits its type.
void addAttributeRows(Page& page, NodeId id);

} // namespace graft

#pragma once

#include "ui/scene/box.h"

namespace graft {

class Canvas;

// A field on a node, which takes `name = value` for one of its attributes or inputs.

/// Whether the row is an attribute, or a constant that is small enough to type.
bool canTypeInto(const Model& model, const Box& box, const BoxRow& row);
/// Opens the field on that row of the node's box. With no row it opens under the box, and lists the names.
void typeOnNode(Canvas& canvas, NodeId id, const BoxRow* row = nullptr);
/// Opens the field for each required attribute and input that the node lacks, one after the other.
void askForWhatIsMissing(Canvas& canvas, NodeId id);

} // namespace graft

#pragma once

#include "core/model/model.h"

namespace graft {

// How commands and messages refer to the parts of a model. Names in real files are often empty or repeated.

/// The node's name if that is unique in its graph, else `@VALUE` for one of its outputs, else `%POSITION`.
std::string nodeReference(const Model& model, NodeId id);
/// The value's name if that is unique in its graph, else `%POSITION:OUTPUT` of its producer.
std::string valueReference(const Model& model, ValueId id);
/// "main", a function's `DOMAIN::NAME`, or for a body `[OUTER/]NODE/ATTRIBUTE`.
std::string graphPath(const Model& model, GraphId id);
/// For a sentence: `Conv "conv1"`.
std::string describe(const Model& model, NodeId id);

/// These take the forms above. With no `graph` they look in the main graph, then in all others. They throw if there
/// is no match or several, and suggest the nearest names.
NodeId findNode(const Model& model, GraphId graph, std::string_view reference);
ValueId findValue(const Model& model, GraphId graph, std::string_view reference);
/// Also by a body's own name, or a function's name alone.
GraphId findGraph(const Model& model, std::string_view path);

/// `stem`, with a number after it if that is taken.
std::string unusedName(const std::string& stem, const std::function<bool(const std::string&)>& isTaken);
/// `stem`, with a number after it if the model has that name anywhere.
std::string unusedNodeName(const Model& model, const std::string& stem);
std::string unusedValueName(const Model& model, const std::string& stem);

} // namespace graft

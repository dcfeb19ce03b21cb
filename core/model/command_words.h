#pragma once

#include "core/base/words.h"
#include "core/model/model.h"

namespace graft {

// Code that proposes an edit, such as the fix of a problem, writes it as the words of a command.

/// If an argument looks like an option, the options go first and "--" stands between the two.
Words joinCommand(std::string_view name, const Words& arguments, const Words& options);

/// The same for a command that works in `graph`. It gets `--in` unless that is the main graph.
Words commandWords(const Model& model, GraphId graph, std::string_view name, const Words& arguments,
                   const Words& options = {});

} // namespace graft

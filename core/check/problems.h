#pragma once

#include "core/base/words.h"
#include "core/infer/shapes.h"

namespace graft {

/// A command that mends a problem.
struct Fix {
    /// Empty if there is none.
    std::string label;
    /// For the model that the problem was found in.
    std::function<Words(const Model&)> command;
};

struct Problem {
    enum class Severity : std::uint8_t { Error, Warning };

    Severity severity = Severity::Error;
    /// Where it is: a node, else a value, else the model as a whole.
    NodeId node;
    ValueId value;
    std::string message;
    Fix fix;

    bool isError() const { return severity == Severity::Error; }
};

using Problems = std::vector<Problem>;

/// Errors first, and otherwise in the order of the file.
Problems findProblems(const Model& model, const Shapes& shapes, const Progress& progress = {});

/// On the node that shows the value, if there is one.
Problem problemOfValue(const Model& model, Problem::Severity severity, ValueId value, std::string message,
                       Fix fix = {});
/// The graph that holds the problem's node or value; the main graph for the model as a whole.
GraphId graphOf(const Model& model, const Problem& problem);
/// The node as commands refer to it, or the value's name, or nothing.
std::string subjectOf(const Model& model, const Problem& problem);

} // namespace graft

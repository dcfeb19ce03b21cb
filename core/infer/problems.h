#pragma once

#include "core/infer/shapes.h"

namespace graft {

struct Problem {
    enum class Severity : std::uint8_t { Error, Warning };

    Severity severity = Severity::Error;
    /// Where it is: a node, else a value, else the model as a whole.
    NodeId node;
    ValueId value;
    std::string message;

    bool isError() const { return severity == Severity::Error; }
};

/// Errors first, and otherwise in the order of the file.
std::vector<Problem> findProblems(const Model& model, const Shapes& shapes);

/// The graph that holds the problem's node or value; the main graph for the model as a whole.
GraphId graphOf(const Model& model, const Problem& problem);
/// The node as commands refer to it, or the value's name, or nothing.
std::string subjectOf(const Model& model, const Problem& problem);

} // namespace graft

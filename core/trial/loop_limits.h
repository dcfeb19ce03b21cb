#pragma once

#include "core/infer/shapes.h"

#include <map>

namespace graft {

/// A copy of a model, for a run that nobody asked for, in which a Loop that does not end makes the run fail.
///
/// The limit is on work and not on time, so it is the same on every machine. A Loop whose number of trips is stated, or
/// follows from the sizes of the inputs, is left alone unless that number is out of reach. Into the body of any other
/// go a few standard nodes, the last of which fails once the trips so far have used up the allowance. The model's own
/// nodes and values keep their ids and compute what they did.
class LoopLimits {
public:
    LoopLimits(const Model& model, const Shapes& shapes);

    const Model& model() const { return m_model; }
    /// Why the run was ended, as a sentence, if it failed at that node because of a limit. Empty otherwise.
    std::string refusalAt(NodeId failed) const;
    /// The same for a message of the runtime that has the model's own names for nodes.
    std::string refusalIn(std::string_view message) const;

private:
    Model m_model;
    /// By the node that fails.
    std::map<NodeId, std::string> m_refusals;
};

} // namespace graft

#pragma once

#include "core/model/model.h"
#include "core/model/tensor.h"
#include "core/tensor/statistics.h"

#include <set>

namespace graft {

/// When a run pauses: after one of these nodes, or after a node that gives such a value.
struct Breakpoints {
    std::set<NodeId> nodes;
    /// Op types, in any letter case.
    std::set<std::string> ops;
    bool onNan = false;
    bool onInf = false;
    /// A wider float that is finite, and would not be as float16.
    bool onHalfOverflow = false;
    /// A float that is further from 0.
    std::optional<double> bound;

    bool hasConditions() const { return onNan || onInf || onHalfOverflow || bound; }
    bool empty() const { return nodes.empty() && ops.empty() && !hasConditions(); }
    bool isOn(const Model& model, NodeId id) const;
    /// From `nan`, `inf`, `fp16`, `bound=X`, `op=TYPE` or `node=NODE`. Throws for anything else.
    void add(const Model& model, std::string_view text);
    /// All but the nodes, as add() takes them.
    std::vector<std::string> conditionTexts() const;
    /// "NaN", "value beyond ±100"; empty if it meets no condition.
    std::string conditionMetBy(const Datum& datum, const Statistics& statistics) const;
};

} // namespace graft

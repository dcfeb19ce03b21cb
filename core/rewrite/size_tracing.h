#pragma once

#include "core/formula/formula.h"
#include "core/infer/shapes.h"
#include "core/model/transaction.h"

#include <unordered_map>
#include <unordered_set>

namespace graft {

/// A new content for a node's input that holds sizes, or an Expand in front of an input that must follow them.
struct Mend {
    enum class Kind : std::uint8_t { ReshapeTarget, Sizes, Broadcast };

    NodeId node;
    std::size_t slot = 0;
    Kind kind = Kind::Sizes;
    /// Over the probes. An unknown one stays what the input has there now.
    Formulas sizes;
};

/// How the name of a probe for a batch starts.
constexpr std::string_view batchProbe = "graft_batch";

/// Follows sizes through a copy of a model in which a made-up name, a probe, stands for each of them.
class SizeTracer {
public:
    /// `probed` has the probes in the shapes of its inputs, and `oldSizes` says what they were.
    SizeTracer(Model probed, DimValues oldSizes, const Progress& progress);

    /// In the order in which they must be made.
    const std::vector<Mend>& mends() const { return m_mends; }
    /// Makes the mend in the model that was copied, or in the copy. `sizeOf` says what a probe becomes.
    void apply(Transaction& transaction, const Mend& mend,
               const std::function<Formula(const std::string&)>& sizeOf) const;
    /// The first node that picks fixed places of the batch, if any.
    NodeId batchPicker() const { return m_batchPicker; }
    /// If the output has a fixed shape though it depends on a value with a probe: the node where that was lost.
    NodeId whereLost(ValueId output) const;

private:
    /// Where a size that has a probe first occurs.
    struct Sighting {
        Formula size;
        ValueId value;
        std::int64_t axis = 0;
    };

    void walk(GraphId graph);
    void notice(ValueId id);
    void make(Mend mend);
    void inferIfPostponed(NodeId id);
    std::vector<Sighting> sightingsSeenFrom(const Model& model, GraphId graph) const;
    bool hasProbe(const Formula& size) const;
    bool hasProbe(ValueId id) const;
    std::int64_t oldSize(const Formula& size) const;
    Formulas dimsOf(ValueId id) const;
    Formulas elementsIn(ValueId id) const;
    Formulas splitAmong(const Formula& size, std::span<const std::int64_t> old) const;
    Formulas reshaped(const Formulas& from, const std::vector<std::int64_t>& old) const;
    void mendReshape(NodeId id, const Node& node);
    void mendResize(NodeId id, const Node& node);
    void mendExpand(NodeId id, const Node& node);
    void mendSlice(NodeId id, const Node& node);
    void mendConcat(NodeId id, const Node& node);
    void checkIndexing(NodeId id, const Node& node);
    void mendInitialStates(NodeId id, const Node& node);

    Model m_model;
    DimValues m_oldSizes;
    const Progress& m_progress;
    Shapes m_shapes;
    /// The first of each size, in the order of the walk.
    std::vector<Sighting> m_sightings;
    std::unordered_set<std::string> m_sightedSizes;
    /// By graph, the first of each size that no graph around it had before.
    std::unordered_map<GraphId, std::vector<Sighting>> m_localSightings;
    std::set<std::pair<GraphId, std::string>> m_localSizes;
    std::unordered_set<GraphId> m_walked;
    /// Wide nodes, which are inferred when the walk reaches them and not after each mend in front of them.
    std::set<NodeId> m_postponed;
    std::vector<Mend> m_mends;
    NodeId m_batchPicker;
    /// What the first input of each mended Reshape is.
    std::unordered_map<NodeId, Formulas> m_reshaped;
};

} // namespace graft

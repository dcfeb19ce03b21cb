#pragma once

#include "core/infer/shapes.h"
#include "core/rewrite/sizes/size_writer.h"

#include <unordered_set>

namespace graft {

/// A name that stands for a fixed size of an input while Graft follows where that size goes.
struct Probe {
    std::int64_t oldSize = 0;
    /// A number, or the probe's own name if the size becomes a name.
    Formula newSize;
    bool isBatch = false;
};
using Probes = std::map<std::string, Probe, std::less<>>;

/// An axis into which a Reshape has merged several, with those in their order.
struct Merge {
    Formula size;
    Formulas factors;
};
using Merges = std::vector<Merge>;

/// A change at one node that makes it follow the sizes. It is made in the probed copy, and later in the model itself.
struct SizeFix {
    NodeId node;
    std::function<void(SizeWriter&)> make;
    /// How many sources of sizes were known by then. Only those come before the node.
    std::size_t sourceCount = 0;
};

/// A node that cannot take the new size.
struct Obstacle {
    NodeId node;
    /// Whole sentences.
    std::string cause;
    /// Two sizes do not fit, which the new size of another input may mend.
    bool isConflict = false;
};

/// A place where the model, known at one size, can be read in several ways.
struct SizeChoice {
    /// Equal for like places, which are read alike.
    std::string key;
    NodeId node;
    std::size_t options = 0;
    /// Set if the options give different results, so that only one may fit the rest of the model. It says what is open.
    std::string doubt;
    /// Options that count as another reading, and are too odd to be taken just because the others do not fit.
    std::set<std::size_t> oddOptions;
};
/// The option to take at each choice, by its key. The first is taken where there is no entry.
using Decisions = std::map<std::string, std::size_t>;

/// A copy of a model with probes in the shapes of its inputs, and all that has been found out on the way through it.
class SizeTrace {
public:
    SizeTrace(Model probed, const Probes& probes, const Decisions& decisions, const Progress& progress);

    const Model& model() const { return m_model; }
    /// The copy before any fix.
    const Model& original() const { return m_original; }
    const Shapes& shapes() const { return m_shapes; }
    const Progress& progress() const { return m_progress; }

    /// Empty if the rank is unknown.
    Formulas dimsOf(ValueId id) const;
    /// Of a small tensor of whole numbers. Empty if they are not followed.
    Formulas elementsIn(ValueId id) const;
    bool dependsOnData(ValueId id) const;

    bool hasProbe(const Formula& size) const;
    bool hasProbe(ValueId id) const;
    /// Whether all its names are probes.
    bool isOfProbes(const Formula& size) const;
    /// The probe of the batch if the size has it, and else 1.
    Formula batchIn(const Formula& size) const;
    bool hasBatch(const Formula& size) const { return !batchIn(size).is(1); }
    /// Whether it has the batch and that was 1, so that the model says what one sample gets, wherever its axis goes.
    bool hasFreeBatch(const Formula& size) const { return hasBatch(size) && oldSize(batchIn(size)) == 1; }
    /// Other names get sizes that have many divisors and are unlikely to equal a constant. 0 if it is unknown.
    std::int64_t oldSize(const Formula& size) const;
    Dims oldSizes(const Formulas& sizes) const;
    Formula newSize(const Formula& size) const;
    bool changes(const Formula& size) const { return !newSize(size).is(oldSize(size)); }
    const Probes& probes() const { return m_probes; }

    /// The sizes that the values so far have, each once.
    const std::vector<SizeSource>& sources() const { return m_sources.all(); }
    void notice(ValueId id);

    const Merges& mergesOf(ValueId id) const;
    void setMerges(ValueId id, Merges merges);
    /// The value has the merged axes of the inputs, as far as it has their sizes.
    void inheritMerges(ValueId id, std::span<const ValueId> inputs);
    /// Sizes that a Reshape has split, and the sums that a Concat has made, each with its parts in their order.
    Merges splits;
    Merges sums;
    /// The sizes of the grids of positions that were extended.
    Formulas gridSizes;
    /// How many Reshapes leave their first axis open for a size that changes and is no batch. A model that cuts a map
    /// into windows says so that their number grows.
    int openFirstAxes = 0;

    std::size_t choose(SizeChoice choice);
    void applyFix(NodeId id, std::function<void(SizeWriter&)> make);
    /// Only the first counts.
    void block(Obstacle obstacle);
    /// To be called when the walk comes to a node.
    void reach(NodeId id);

    const std::vector<SizeChoice>& choices() const { return m_choices; }
    const std::vector<SizeFix>& fixes() const { return m_fixes; }
    const std::optional<Obstacle>& obstacle() const { return m_obstacle; }
    /// How far the walk came before the obstacle, in nodes and in choices.
    std::size_t nodesPassed() const { return m_nodesPassed; }
    std::size_t choicesPassed() const { return m_choicesPassed; }
    /// Makes the fixes in the model that was copied.
    void fixOriginal(Transaction& transaction) const;

private:
    Model m_original;
    Model m_model;
    const Probes& m_probes;
    Decisions m_decisions;
    const Progress& m_progress;
    Shapes m_shapes;
    SizeSources m_sources;
    Table<ValueId, Shared<Merges>> m_merges;
    /// Wide nodes, which are inferred when the walk reaches them and not after each fix in front of them.
    std::set<NodeId> m_postponed;
    std::vector<SizeChoice> m_choices;
    std::vector<SizeFix> m_fixes;
    std::optional<Obstacle> m_obstacle;
    std::size_t m_nodesPassed = 0;
    std::size_t m_choicesPassed = 0;
};

} // namespace graft

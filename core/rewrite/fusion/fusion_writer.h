#pragma once

#include "core/idioms/idiom_matcher.h"
#include "core/surgery/graph_writer.h"

#include <map>

namespace graft {

/// Writes the ops that take the place of the idioms of one graph, which it must be given in the order of the nodes.
/// Each new node makes the value that the idiom made, so what was recognized further on stays true.
class FusionWriter {
public:
    /// `declared` has the shapes that follow from all the names which the model gives its sizes.
    FusionWriter(Transaction& transaction, const IdiomMatcher& matcher, const IdiomMatcher& declared)
        : m_transaction(transaction), m_matcher(matcher), m_declared(declared) {}

    const IdiomMatcher& matcher() const { return m_matcher; }
    Transaction& transaction() const { return m_transaction; }

    /// Whether broadcasting `other` against `value` may add axes to it, or stretch any but its last. That is so where
    /// `other` has a size of its own for an axis that is 1 or may be. A size that follows from the names in the shape
    /// of `value`, as the rows cut from a causal mask do, is not its own.
    bool mayEnlarge(ValueId other, ValueId value) const;

    /// Erases the last node of the idiom, and writes in its place. The other nodes go once nothing uses them.
    GraphWriter insteadOf(const Idiom& idiom) const;

    /// What `make` gave when it was last asked for that source and those sizes, so that all layers share one value.
    ValueId shared(ValueId source, const Formulas& sizes, const std::function<ValueId()>& make);

    /// A list of one integer: the size of `value` along an axis, which is `size`.
    static ValueId sizeOf(GraphWriter& graph, ValueId value, std::int64_t axis, const Formula& size);

private:
    Transaction& m_transaction;
    const IdiomMatcher& m_matcher;
    const IdiomMatcher& m_declared;
    struct Made {
        Formulas sizes;
        ValueId value;
    };
    std::map<ValueId, Made> m_shared;
};

// Each returns why the idiom must stay as it is, as a clause, or else fuses it and returns an empty text.

std::string fuseNorm(FusionWriter& writer, const Idiom& idiom);
std::string fuseGelu(FusionWriter& writer, const Idiom& idiom);
std::string fuseRotary(FusionWriter& writer, const Idiom& idiom);
std::string fuseAttention(FusionWriter& writer, const Idiom& idiom);

} // namespace graft

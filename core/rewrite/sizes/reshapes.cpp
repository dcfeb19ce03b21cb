// Follows each axis through a change of shape. The elements keep their order, so the axes of the input are read as one
// row of factors, and that row is cut where the old sizes of the output say.

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/rewiring.h"

#include <onnx_builders.h>

#include <deque>

namespace graft {
namespace {

/// -1 on overflow.
std::int64_t productOfSizes(std::span<const std::int64_t> sizes) {
    return static_cast<std::int64_t>(elementCount(sizes).value_or(UINT64_MAX));
}

Formulas rowOfFactors(const SizeTrace& trace, const Formulas& dims, const Merges& merges) {
    Formulas factors;
    for (const Formula& size : dims)
        factors.append_range(factorsOf(trace, size, merges));
    return factors;
}

/// Cuts a row of factors into the axes of a target.
class Regrouping {
public:
    /// `given` is the target as the model has it, with -1 for an open axis, and `old` its sizes before.
    Regrouping(SizeTrace& trace, NodeId id, const Formulas& factors, Formulas given, Dims old)
        : m_trace(trace),
          m_id(id),
          m_given(std::move(given)),
          m_old(std::move(old)),
          m_rest(std::from_range, factors),
          groups(m_old.size()) {
        m_key = joined(factors, "*", [](const Formula& factor) { return factor.text(); }) + " to " + dimsText(m_old);
    }

    /// False if the old sizes cut through the factors in a way that does not tell where they go.
    bool cut() {
        std::size_t axis = 0;
        while (true) {
            const std::size_t next =
                std::ranges::find_if(m_old | std::views::drop(axis), [](std::int64_t size) { return size != 1; }) -
                m_old.begin();
            placeOnes(axis, next);
            if (next == m_old.size())
                break;
            if (!fill(next))
                return false;
            axis = next + 1;
        }
        for (Formulas& group : groups)
            joinSplitParts(group);
        return m_rest.empty();
    }

private:
    /// A place for a size that was 1, which fits anywhere.
    struct Place {
        std::size_t axis = 0;
        /// It lies beyond other factors.
        bool isFar = false;
    };

    bool wasOne(const Formula& size) const { return m_trace.oldSize(size) == 1; }
    bool isNamedBy(std::size_t axis, const Formula& size) const {
        return std::ranges::includes(m_given[axis].symbols(), size.symbols());
    }

    bool mayMoveToFront(const Formula& size) const {
        const auto namesIt = [&](std::size_t axis) { return isNamedBy(axis, size); };
        return m_trace.hasFreeBatch(size) && m_old.front() == 1 &&
               std::ranges::none_of(std::views::iota(std::size_t{0}, m_old.size()), namesIt);
    }

    void put(const Formula& size, Place place) {
        groups[place.axis].push_back(size);
        movesBatch = movesBatch || place.isFar;
        batchAxis = place.isFar ? place.axis : batchAxis;
    }

    /// Places the factors at the head of the row that were 1. The axes from `first` up to `next` were 1 too.
    void placeOnes(std::size_t first, std::size_t next) {
        Formulas ones;
        for (; !m_rest.empty() && wasOne(m_rest.front()); m_rest.pop_front())
            ones.push_back(m_rest.front());
        for (const auto& [index, size] : std::views::enumerate(ones)) {
            const bool isOneToOne = ones.size() == next - first;
            // A fixed 1 that is merged with a changing one is kept, since it tells their order when they part again.
            if (size.number() && !isOneToOne && next == first + 1 && !m_trace.hasBatch(productOf(ones)))
                put(size, {first});
            if (size.number())
                continue;
            const std::vector<Place> places =
                placesFor(size, first, next, isOneToOne ? std::optional(first + index) : std::nullopt);
            const std::string doubt = "It has several axes of size 1, and any of them may be the one that changes.";
            put(size, places[m_trace.choose(
                          {m_key + size.text(), m_id, places.size(), m_trace.hasBatch(size) ? "" : doubt})]);
        }
    }

    /// The likeliest first.
    std::vector<Place> placesFor(const Formula& size, std::size_t first, std::size_t next,
                                 std::optional<std::size_t> twin) const {
        std::vector<Place> own;
        for (std::size_t axis = first; axis < next; ++axis)
            own.push_back({axis});
        std::ranges::stable_partition(own, [&](Place place) { return place.axis == twin; });
        std::vector<Place> neighbours;
        if (next < m_old.size())
            neighbours.push_back({next});
        // The last axis holds the features, which a batch rarely joins.
        if (first > 0)
            neighbours.insert(next + 1 == m_old.size() ? neighbours.begin() : neighbours.end(), {first - 1});
        std::vector<Place> all = own;
        if (first > 0 && mayMoveToFront(size))
            all.push_back({0, true});
        all.append_range(neighbours);
        // Where the batch was 1, exporters leave out the Transpose that puts time before it.
        constexpr std::size_t rankOfSequences = 3;
        if (next == 0 && m_old.size() == rankOfSequences && m_trace.hasFreeBatch(size))
            all.insert(m_old[1] == 1 ? all.begin() : all.end(), {1, true});
        for (const Place place : all)
            if (isNamedBy(place.axis, size))
                return {place};
        if (m_trace.hasBatch(size))
            return all;
        for (const Place place : all)
            if (m_given[place.axis].is(-1))
                return {place};
        if (twin)
            return {{*twin}};
        return own.empty() ? neighbours : own;
    }

    bool fill(std::size_t axis) {
        for (std::int64_t need = m_old[axis]; need > 1;) {
            if (m_rest.empty())
                return false;
            const Formula factor = m_rest.front();
            const std::int64_t size = m_trace.oldSize(factor);
            m_rest.pop_front();
            if (size == 1 && mayMoveToFront(factor) && m_trace.choose({m_key, m_id, 2}) == 0) {
                put(factor, {0, true});
            } else if (need % size == 0) {
                put(factor, {axis});
                need /= size;
            } else if (size % need == 0 ? !split(factor, need, axis) : !joinWithNext(factor)) {
                return false;
            }
        }
        return true;
    }

    bool joinWithNext(const Formula& factor) {
        if (!factor.number() || m_rest.empty() || !m_rest.front().number())
            return false;
        m_rest.front() = m_rest.front() * factor;
        return true;
    }

    /// Puts the parts of a factor that reaches from `axis` into later ones back at the head of the row.
    bool split(const Formula& factor, std::int64_t need, std::size_t axis) {
        std::int64_t left = m_trace.oldSize(factor) / need;
        if (factor.number()) {
            m_rest.prepend_range(Formulas{need, left});
            return true;
        }
        Dims parts{need};
        std::vector<std::size_t> axes{axis};
        while (left > 1 && ++axis < m_old.size()) {
            const std::int64_t part = std::min(left, m_old[axis]);
            if (std::max(left, m_old[axis]) % part != 0)
                return false;
            if (part == 1)
                continue;
            parts.push_back(part);
            axes.push_back(axis);
            left /= part;
        }
        const std::size_t varying = varyingPart(factor, parts, axes);
        Formulas sizes(std::from_range, parts);
        sizes[varying] = floorDiv(factor, m_trace.oldSize(factor) / parts[varying]);
        m_trace.splits.push_back({factor, sizes});
        m_rest.prepend_range(sizes);
        return true;
    }

    /// Which of the parts of a size grows with it, while the others stay.
    std::size_t varyingPart(const Formula& factor, const Dims& parts, const std::vector<std::size_t>& axes) {
        const auto indexes = std::views::iota(std::size_t{0}, parts.size());
        for (const std::size_t index : indexes)
            if (isNamedBy(axes[index], factor))
                return index;
        for (const std::size_t index : indexes)
            if (m_given[axes[index]].is(-1))
                return index;
        std::vector<std::size_t> exact;
        for (const std::size_t index : indexes)
            if (isMultipleOf(factor, m_trace.oldSize(factor) / parts[index]))
                exact.push_back(index);
        if (exact.size() == 1)
            return exact.front();
        const std::string node = nodeReference(m_trace.model(), m_id);
        Dims target = m_old;
        target[axes.front()] = -1;
        const std::string doubt =
            formatted("It splits a size of {} into {}, and the model does not tell which part grows. A -1 in its "
                      "target does, as in \"set-const {} shape {}\".",
                      m_trace.oldSize(factor), dimsText(parts), node,
                      joined(target, ",", [](std::int64_t size) { return std::to_string(size); }));
        // Height and width are split alike, so the key leaves out which of them it is.
        SizeChoice choice{"split " + dimsText(parts), m_id, parts.size(), doubt};
        for (const std::size_t index : indexes | std::views::drop(1))
            if (parts[index] <= parts.front())
                choice.oddOptions.insert(index);
        return m_trace.choose(std::move(choice));
    }

    /// Parts that an earlier Reshape split off, and that come together again, are the size that they were.
    void joinSplitParts(Formulas& group) const {
        for (const Merge& split : m_trace.splits) {
            const auto found = std::ranges::search(group, split.factors, &Formula::is);
            if (!found.empty())
                group.insert(group.erase(found.begin(), found.end()), split.size);
        }
    }

    SizeTrace& m_trace;
    NodeId m_id;
    Formulas m_given;
    Dims m_old;
    std::deque<Formula> m_rest;
    std::string m_key;

public:
    /// The factors of each axis.
    std::vector<Formulas> groups;
    /// The batch has gone past other factors to that axis, which takes a Transpose.
    bool movesBatch = false;
    std::size_t batchAxis = 0;
};

/// The shape that the node asks for, with -1 for an open axis. None if that is not known, or there is nothing to
/// follow.
std::optional<Formulas> targetOf(const SizeTrace& trace, const Node& node, const Formulas& from) {
    const Dims old = trace.oldSizes(from);
    // Only a batch can leave the place that the other ops give it.
    const auto asWritten = [&trace](const Formula& size) {
        return trace.hasFreeBatch(size) ? floorDiv(size, trace.batchIn(size)) : size;
    };
    Formulas target;
    if (node.is("Reshape")) {
        target = trace.elementsIn(node.input(1));
        for (std::size_t axis = 0; axis < target.size() && axis < from.size(); ++axis)
            if (target[axis].is(0) && node.intAttribute("allowzero", 0) == 0)
                target[axis] = from[axis];
    } else if (node.is("Squeeze") || node.is("Gather")) {
        const std::optional<Dims> axes =
            node.is("Gather") ? Dims{node.intAttribute("axis", 0)} : listOf(trace, node, "axes", 1);
        for (std::int64_t axis = 0; axes && axis < std::ssize(from); ++axis) {
            const bool isListed =
                std::ranges::contains(*axes, axis) || std::ranges::contains(*axes, axis - std::ssize(from));
            if (axes->empty() ? old[axis] != 1 : !isListed)
                target.push_back(asWritten(from[axis]));
        }
        // What was a scalar becomes a vector of the batch.
        if (axes && target.empty())
            target.emplace_back(1);
    } else {
        target.assign_range(trace.dimsOf(node.outputs.front()) | std::views::transform(asWritten));
    }
    return target.empty() ? std::nullopt : std::optional(target);
}

std::optional<Dims> oldTarget(const SizeTrace& trace, const Formulas& from, const Formulas& target) {
    Dims old;
    for (const Formula& size : target)
        old.push_back(size.is(-1) ? 1 : trace.oldSize(size));
    const std::int64_t total = productOfSizes(trace.oldSizes(from));
    if (total <= 0 || productOfSizes(old) <= 0)
        return std::nullopt;
    if (const auto open = std::ranges::find_if(target, [](const Formula& size) { return size.is(-1); });
        open != target.end())
        old[open - target.begin()] = total / productOfSizes(old);
    return productOfSizes(old) == total ? std::optional(old) : std::nullopt;
}

/// Returns the shape that the node's input then has.
Formulas moveBatchToFront(SizeTrace& trace, NodeId id, const Formulas& from, const Formulas& factors) {
    const auto batch =
        std::ranges::find_if(factors, [&trace](const Formula& size) { return trace.hasFreeBatch(size); });
    const bool hasOwnAxis = std::ranges::any_of(from, [&batch](const Formula& size) { return size.is(*batch); });
    const Formulas apart =
        hasOwnAxis ? from
                   : Formulas{productOf({factors.begin(), batch}), *batch, productOf({batch + 1, factors.end()})};
    Dims order(std::from_range, std::views::iota(std::int64_t{0}, std::ssize(apart)));
    std::ranges::stable_partition(order, [&](std::int64_t axis) { return apart[axis].is(*batch); });
    trace.applyFix(id, [=](SizeWriter& writer) {
        ValueId data = writer.node().input(0);
        if (!hasOwnAxis)
            data = ops::Reshape(writer.graph()).data(data).shape(writer.reshapeTarget(from, apart)).build();
        writer.setInput(0, ops::Transpose(writer.graph()).data(data).perm(order).build());
    });
    return {std::from_range, order | std::views::transform([&apart](std::int64_t axis) { return apart[axis]; })};
}

/// The node is to give time × batch × features, where the batch may lead other factors on its axis.
void moveBatchBehindTime(SizeTrace& trace, NodeId id, const Formulas& from, const Formulas& wanted) {
    const Formula batch = trace.batchIn(wanted[1]);
    const Formulas batchFirst{batch, wanted[0], floorDiv(wanted[1], batch) * wanted[2]};
    trace.applyFix(id, [=](SizeWriter& writer) {
        GraphWriter& graph = writer.graph();
        const ValueId data = writer.node().input(0);
        const ValueId rows = ops::Reshape(graph).data(data).shape(writer.reshapeTarget(from, batchFirst)).build();
        const ValueId timeFirst = ops::Transpose(graph).data(rows).perm({1, 0, 2}).build();
        writer.becomes("Reshape", {timeFirst, writer.reshapeTarget({wanted[0], batch, batchFirst[2]}, wanted)});
    });
}

/// The target to write. What the model computes, and that is right, is left unknown so that it stays.
Formulas mendedTarget(const SizeTrace& trace, const Node& node, const Formulas& given, const Formulas& wanted) {
    const Formulas written = node.is("Reshape") ? trace.elementsIn(node.input(1)) : Formulas();
    Formulas target = wanted;
    for (std::size_t axis = 0; axis < written.size(); ++axis) {
        const bool isRight = std::ranges::includes(given[axis].symbols(), wanted[axis].symbols());
        if (given[axis].is(-1) && !trace.isOfProbes(wanted[axis]))
            target[axis] = -1;
        else if (isRight && !written[axis].number())
            target[axis] = Formula();
    }
    return target;
}

} // namespace

Formulas factorsOf(const SizeTrace& trace, const Formula& size, const Merges& merges) {
    for (const Merge& merge : merges)
        if (merge.size.is(size))
            return merge.factors;
    // The model itself has merged the batch, which then leads.
    if (const Formula batch = trace.batchIn(size); trace.hasBatch(size) && !size.is(batch) && isMultipleOf(size, batch))
        return {batch, floorDiv(size, batch)};
    return {size};
}

Formulas reshapedTo(SizeTrace& trace, NodeId id, const Formulas& dims, const Merges& merges, const Dims& old) {
    Regrouping regrouping(trace, id, rowOfFactors(trace, dims, merges), {std::from_range, old}, old);
    if (old.empty() || productOfSizes(old) != productOfSizes(trace.oldSizes(dims)) || productOfSizes(old) <= 0 ||
        !regrouping.cut() || regrouping.movesBatch)
        return {};
    return {std::from_range,
            regrouping.groups | std::views::transform([](const Formulas& group) { return productOf(group); })};
}

void followReshape(SizeTrace& trace, NodeId id, const Node& node) {
    const ValueId output = node.outputs.front();
    Formulas from = trace.dimsOf(node.input(0));
    trace.inheritMerges(output, node.inputs);
    const auto isMergedBatch = [&trace](const Formula& size) {
        return trace.hasFreeBatch(size) && trace.oldSize(size) > 1;
    };
    const bool isPlainUnsqueeze = node.is("Unsqueeze") && std::ranges::none_of(from, isMergedBatch);
    const std::optional<Formulas> given =
        trace.hasProbe(node.input(0)) && !isPlainUnsqueeze ? targetOf(trace, node, from) : std::nullopt;
    const std::optional<Dims> old = given ? oldTarget(trace, from, *given) : std::nullopt;
    if (!given || !old)
        return;
    const Formulas factors = rowOfFactors(trace, from, trace.mergesOf(node.input(0)));
    Regrouping regrouping(trace, id, factors, *given, *old);
    if (!regrouping.cut())
        return;

    const Formulas wanted(std::from_range, regrouping.groups | std::views::transform([](const Formulas& group) {
                                               return productOf(group);
                                           }));
    const auto changesAndIsNoBatch = [&trace](const Formula& size) {
        return trace.hasProbe(size) && !trace.hasBatch(size);
    };
    if (given->front().is(-1) && std::ranges::any_of(regrouping.groups.front(), changesAndIsNoBatch))
        ++trace.openFirstAxes;
    const Formulas now = trace.dimsOf(output);
    const auto hasNamesOf = [](const Formula& size, const Formula& other) {
        return size.isKnown() && size.symbols() == other.symbols();
    };
    const bool isRight = std::ranges::equal(now, wanted, hasNamesOf) && !regrouping.movesBatch;
    const bool isComputed = node.is("Reshape") && productOf(*given).is(productOf(from));
    if (isComputed && !isRight)
        return;
    if (regrouping.movesBatch && regrouping.batchAxis == 1) {
        moveBatchBehindTime(trace, id, from, wanted);
    } else if (!isRight) {
        if (regrouping.movesBatch)
            from = moveBatchToFront(trace, id, from, factors);
        trace.applyFix(id, [from, target = mendedTarget(trace, node, *given, wanted)](SizeWriter& writer) {
            const Node reshape = writer.node();
            writer.becomes("Reshape",
                           {reshape.input(0),
                            writer.reshapeTarget(from, target, reshape.is("Reshape") ? reshape.input(1) : ValueId{})});
        });
    }

    Merges merges;
    for (const auto& [size, group] : std::views::zip(trace.dimsOf(output), regrouping.groups))
        if (group.size() > 1 && trace.hasProbe(size))
            merges.push_back({size, group});
    trace.setMerges(output, std::move(merges));
}

} // namespace graft

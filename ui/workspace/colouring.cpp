#include "ui/workspace/colouring.h"

#include "core/model/topology.h"
#include "ui/look/colour_scales.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

namespace graft {

namespace {

std::optional<Tint> ofStatistics(Colouring colouring, const Statistics& statistics) {
    if (statistics.nans > 0)
        return Tint{1e9, Theme::current().error, "NaN"};
    if (statistics.infinities > 0)
        return Tint{1e8, Theme::current().symbol, "Inf"};
    if (colouring == Colouring::Nan || !statistics.hasRange())
        return std::nullopt;
    // From 0.1 to where float16 ends.
    const double digits = std::log10(std::max(statistics.magnitude(), 1e-30));
    return Tint{digits, heatColour((digits + 1) / 5.8), toDisplayText(magnitudeText(statistics))};
}

/// A node that fell back weighs 1, and any number of others less than that.
constexpr double takenWeight = 1e-9;

using NodeTints = std::unordered_map<NodeId, Tint>;

/// Also for the nodes around it.
void raise(NodeTints& tints, const Model& model, NodeId id, const Tint& tint) {
    for (; id; id = model.graph(model.node(id).graph).owner)
        if (Tint& known = tints.try_emplace(id, tint).first->second; known.weight < tint.weight)
            known = tint;
}

Tint tintOfChange(const Change& change) {
    const QColor colour = changeColour(change.kind);
    if (change.kind == Change::Kind::Added)
        return {3, colour, "+ added"};
    if (change.kind == Change::Kind::Removed)
        return {1, colour, "− " + toDisplayText(change.opType) + " before"};
    return {2, colour, change.subject == Change::Subject::Weight ? "~ weight" : "~ changed"};
}

} // namespace

std::optional<HeatScale> heatScaleOf(Colouring colouring, bool comparesNumbers) {
    if (colouring == Colouring::Time)
        return HeatScale{"0.1 %", "25 % of the time"};
    if (colouring == Colouring::Magnitude)
        return HeatScale{"±0.1", "±65,504"};
    if ((colouring == Colouring::Comparison || colouring == Colouring::OwnError) && comparesNumbers)
        return HeatScale{"80 dB", "0 dB: all noise"};
    return std::nullopt;
}

QColor changeColour(Change::Kind kind) {
    const Theme& theme = Theme::current();
    // Not green for what was added: from afar a node has only its colour, and many people confuse green with red.
    return std::array{theme.accent, theme.error, theme.symbol}[std::to_underlying(kind)];
}

Tints::OfNode tintsByError(const Model& model, const Comparison& comparison, bool isOwn) {
    // From noise of float32 to as much noise as signal.
    constexpr double clean = 80;
    NodeTints tints;
    const auto add = [&](NodeId id, const Discrepancy& found) {
        if (found.error > 0)
            raise(tints, model, id,
                  {-found.sqnr, heatColour(1 - found.sqnr / clean), toDisplayText(sqnrText(found.sqnr))});
    };
    for (const ComparedValue& each : comparison.values)
        add(each.node, isOwn ? each.own.value_or(Discrepancy()) : each.worst);
    return Tints::lookingUp(std::move(tints));
}

Tints::OfNode tintsByChange(const Model& model, const ModelDiff& diff) {
    NodeTints tints;
    for (const Change& change : diff.changes)
        raise(tints, model, change.node, tintOfChange(change));
    return Tints::lookingUp(std::move(tints));
}

Tints::OfNode tintsBy(Colouring colouring, const Model& model, const RunController& run, const Comparer& comparer) {
    if (colouring == Colouring::OpKind || colouring == Colouring::Time || colouring == Colouring::Provider)
        return nullptr;
    if (colouring == Colouring::Magnitude || colouring == Colouring::Nan) {
        return [colouring, &model, &run](NodeId id) {
            std::optional<Tint> heaviest;
            if (!model.has(id))
                return heaviest;
            for (const ValueId output : model.node(id).outputs) {
                const SeenValue& seen = run.seen()[output];
                std::optional<Tint> tint =
                    seen.summary && !seen.isStale ? ofStatistics(colouring, seen.summary->statistics) : std::nullopt;
                if (tint && (!heaviest || tint->weight > heaviest->weight))
                    heaviest = std::move(tint);
            }
            return heaviest;
        };
    }
    if (comparer.numbers())
        return tintsByError(comparer.model(), *comparer.numbers(), colouring == Colouring::OwnError);
    return comparer.structure() ? tintsByChange(comparer.model(), *comparer.structure()) : Tints::lookingUp({});
}

Tint timeTint(const Profile& profile, double milliseconds) {
    // From a thousandth of the time to a quarter of it.
    const double share = milliseconds / std::max(profile.kernelMs, 1e-9);
    return {milliseconds, heatColour((std::log10(std::max(share, 1e-9)) + 3) / 2.4),
            toDisplayText(durationText(milliseconds)) +
                (share >= 0.0095 ? QString(" · %1 %").arg(qRound(100 * share)) : QString())};
}

Tints::OfNode tintsByTime(const Shared<Profile>& profile) {
    return [profile](NodeId id) {
        constexpr double resolution = 0.0005;
        const double time = profile ? profile->nodes[id].time.median : 0;
        return time >= resolution ? std::optional(timeTint(*profile, time)) : std::nullopt;
    };
}

Tints::OfNode tintsByProvider(const Shared<Placement>& placement) {
    NodeTints tints;
    if (!placement)
        return Tints::lookingUp(std::move(tints));
    const Theme& theme = Theme::current();
    const std::array partitionColours{theme.accent, theme.go};
    std::unordered_set<NodeId> copiers;
    for (const CopiedValue& copy : placement->copies)
        copiers.insert(placement->model.producer(copy.value));
    for (const NodeId id : placement->placedNodes()) {
        const NodePlacement& place = placement->nodes[id];
        if (place.isRemoved)
            continue;
        Tint tint{.weight = takenWeight,
                  .colour = partitionColours[place.partition.value_or(0) % partitionColours.size()],
                  .note = toDisplayText(place.provider)};
        if (place.partition && placement->partitions.size() > 1)
            tint.note += QString(" %1").arg(*place.partition + 1);
        if (placement->fellBack(id)) {
            tint.weight = 1;
            tint.colour = theme.symbol;
        }
        if (copiers.contains(id))
            tint.note += " · copied";
        raise(tints, placement->model, id, tint);
    }
    return Tints::lookingUp(std::move(tints));
}

Tint providerTint(const Placement& placement, double weight) {
    if (weight < 1)
        return {weight, Theme::current().accent, toDisplayText(placement.provider)};
    return {weight, Theme::current().symbol, QString("%1 fell back").arg(static_cast<int>(weight))};
}

Marks::Range rangeLabel(const SeenValue& seen) {
    constexpr std::size_t longestSpelt = 18;
    if (!seen.summary)
        return {};
    const Statistics& statistics = seen.summary->statistics;
    const std::string& elements = seen.summary->elements;
    const bool isBad = statistics.nans + statistics.infinities > 0;
    const bool hasOneNumber = !elements.empty() && statistics.hasRange() && !elements.contains(',');
    QString text;
    if (isBad)
        text = statistics.nans > 0 ? "NaN" : "Inf";
    else if (hasOneNumber || (!elements.empty() && elements.size() <= longestSpelt))
        text = toDisplayText(elements);
    else if (statistics.hasRange())
        text = toDisplayText(rangeText(statistics));
    return {(seen.isOverwritten ? "≔ " : "") + text, seen.isStale, isBad};
}

} // namespace graft

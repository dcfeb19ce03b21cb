#pragma once

#include "core/document/comparer.h"
#include "core/document/profiling.h"
#include "ui/scene/marks.h"

namespace graft {

/// What the colour of a node stands for.
enum class Colouring : std::uint8_t { OpKind, Magnitude, Nan, Comparison, OwnError, Time };
constexpr std::array colouringNames{"Op kind", "Magnitude", "NaN and Inf", "Comparison", "Own error", "Time"};

/// What the two ends of the heat colours stand for.
struct HeatScale {
    QString coldest;
    QString hottest;
};
/// None where the colours are not those of heat.
std::optional<HeatScale> heatScaleOf(Colouring colouring, const Comparer& comparer);

QColor changeColour(Change::Kind kind);
/// Null for the kinds of ops, and for time. It reads the model and the run as they are when it is called.
Tints::OfNode tintsBy(Colouring colouring, const Model& model, const RunController& run, const Comparer& comparer);
/// By a node's share of the time. `profile` may be null.
Tints::OfNode tintsByTime(const Shared<Profile>& profile);
Tint timeTint(const Profile& profile, double milliseconds);
/// What an edge says of its value in the run.
Marks::Range rangeLabel(const SeenValue& seen);

} // namespace graft

#pragma once

#include "core/document/comparer.h"
#include "core/document/placing.h"
#include "core/document/profiling.h"
#include "core/document/run_controller.h"
#include "ui/scene/marks.h"

namespace graft {

/// What the colour of a node stands for.
enum class Colouring : std::uint8_t { OpKind, Magnitude, Nan, Comparison, OwnError, Time, Provider, Precision };
constexpr std::array colouringNames{"Op kind",   "Magnitude", "NaN and Inf", "Comparison",
                                    "Own error", "Time",      "Provider",    "Precision"};

/// None where the colours are not those of heat.
std::optional<HeatScale> heatScaleOf(Colouring colouring, bool comparesNumbers);

QColor changeColour(Change::Kind kind);
/// Null for the kinds of ops, and for time. It reads the model and the run as they are when it is called.
Tints::OfNode tintsBy(Colouring colouring, const Model& model, const RunController& run, const Comparer& comparer);
/// By the error of each node's outputs, or with `isOwn` by what the node itself adds to it.
Tints::OfNode tintsByError(const Model& model, const Comparison& comparison, bool isOwn);
Tints::OfNode tintsByChange(const Model& model, const ModelDiff& diff);
/// By a node's share of the time. `profile` may be null.
Tints::OfNode tintsByTime(const Shared<Profile>& profile);
Tint timeTint(const Profile& profile, double milliseconds);
/// By partition, and in the color of warnings for what fell back. `placement` may be null.
Tints::OfNode tintsByProvider(const Shared<Placement>& placement);
/// Of a group, from the sum of those tints' weights: how many of its nodes fell back.
Tint providerTint(const Placement& placement, double weight);
/// What an edge says of its value in the run.
Marks::Range rangeLabel(const SeenValue& seen);

} // namespace graft

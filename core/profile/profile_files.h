#pragma once

#include "core/profile/profile_rows.h"
#include "core/profile/profiler.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft {

// docs/profiling.md describes the formats. `baseline` may be null.

QJsonObject profileJson(const Profile& profile, const Baseline* baseline);
QJsonObject sweepJson(const SizeSweep& sweep);
/// From a file of profileJson(). Its nodes are matched to those of `model` by name.
Baseline readBaseline(const std::filesystem::path& path, const Model& model);

/// The nodes of the main graph.
std::string profileCsv(const Profile& profile, const Baseline* baseline);
/// The timeline in Chrome's trace format, which Perfetto opens.
std::string profileTrace(const Profile& profile);
/// Throws for an imported profile, which has none.
void saveOptimised(const Profile& profile, const std::filesystem::path& path, const Progress& progress = {});

} // namespace graft

#pragma once

#include "core/jobs/job_context.h"
#include "core/plugins/plugin.h"

#include <QJsonObject>

namespace graft {

/// Asks what can run a model here: the ops of these plugins, the runtime's providers, and the engines.
struct PluginsRequest {
    std::vector<Plugin> plugins;
};

struct PluginsResult {
    std::vector<Plugin> plugins;
    RuntimeInstall install;
    RuntimeFacts runtime;

    QJsonObject toJson() const;
};

PluginsResult runJob(const PluginsRequest& request, const JobContext& context);

} // namespace graft

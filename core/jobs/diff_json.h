#pragma once

#include "core/compare/diff.h"
#include "core/jobs/json.h"

namespace graft {

QJsonObject diffJson(const ModelDiff& diff);

} // namespace graft

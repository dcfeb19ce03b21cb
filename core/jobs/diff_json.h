#pragma once

#include "core/base/json.h"
#include "core/compare/diff.h"

namespace graft {

QJsonObject diffJson(const ModelDiff& diff);

} // namespace graft

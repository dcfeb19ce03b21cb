#pragma once

#include "core/answers/axis_names.h"

#include <QString>

namespace graft {

/// The token or class that an index along an axis stands for, cut if it is long; else the number. `names` may be null.
QString indexName(const Shared<AxisNames>& names, std::size_t axis, std::int64_t index);
/// "cat → sat": the names along each axis that has some. Empty if none has.
QString namesAt(const Shared<AxisNames>& names, const Dims& index);

} // namespace graft

#pragma once

#include <QCborValue>

namespace graft {

/// 0 for anything else. Qt's `toInteger` would cast a float, which is undefined if it does not fit.
inline std::int64_t integerOf(const QCborValue& value) {
    return value.isInteger() ? value.toInteger() : 0;
}

} // namespace graft

#pragma once

#include <QJsonArray>
#include <QJsonObject>

#include <string_view>

namespace graft {

inline QString json(std::string_view text) {
    return QString::fromUtf8(text);
}

} // namespace graft

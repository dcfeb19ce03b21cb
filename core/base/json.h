#pragma once

#include <QJsonArray>
#include <QJsonObject>

#include <string_view>

namespace graft {

inline QString json(std::string_view text) {
    return QString::fromUtf8(text);
}

/// A list of texts.
template <class Texts>
QJsonArray jsonList(const Texts& texts) {
    QJsonArray list;
    for (const auto& text : texts)
        list.append(json(text));
    return list;
}

} // namespace graft

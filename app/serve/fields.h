#pragma once

#include "core/base/json.h"
#include "core/base/words.h"
#include "core/model/model.h"

#include <filesystem>

namespace graft::serve {

/// An object of a request. Each getter throws, naming the field, if that is absent or of another type.
class Fields {
public:
    explicit Fields(QJsonObject object) : m_object(std::move(object)) {}
    /// Throws if the value is no object.
    static Fields of(const QJsonValue& value);

    /// A null counts as absent.
    bool has(const char* name) const;
    std::string text(const char* name) const;
    /// An absolute one.
    std::filesystem::path path(const char* name) const;
    std::uint64_t number(const char* name) const;
    bool flag(const char* name) const;

    // These three give an empty one for an absent field.
    QJsonArray list(const char* name) const;
    QJsonObject object(const char* name) const;
    Words words(const char* name) const;

    // The field holds an id. They throw too if the model no longer has that part.
    NodeId node(const char* name, const Model& model) const;
    ValueId value(const char* name, const Model& model) const;
    GraphId graph(const char* name, const Model& model) const;

private:
    QJsonValue require(const char* name, QJsonValue::Type type, std::string_view description) const;
    template <class PartId>
    PartId part(const char* name, const Model& model, std::string_view noun) const;

    QJsonObject m_object;
};

/// Null for no id.
template <class Tag>
QJsonValue idJson(Id<Tag> id) {
    return id ? QJsonValue(static_cast<qint64>(id.index)) : QJsonValue();
}

template <class Ids>
QJsonArray idsJson(const Ids& ids) {
    QJsonArray list;
    for (const auto id : ids)
        list.append(idJson(id));
    return list;
}

} // namespace graft::serve

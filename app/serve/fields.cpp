#include "app/serve/fields.h"

#include "core/base/error.h"

namespace graft::serve {

Fields Fields::of(const QJsonValue& value) {
    if (!value.isObject())
        fail("The request has something else where it needs an object.");
    return Fields(value.toObject());
}

bool Fields::has(const char* name) const {
    const QJsonValue found = m_object.value(QLatin1StringView(name));
    return !found.isUndefined() && !found.isNull();
}

QJsonValue Fields::require(const char* name, QJsonValue::Type type, std::string_view description) const {
    QJsonValue found = m_object.value(QLatin1StringView(name));
    if (found.type() != type)
        fail("The request needs {} as \"{}\".", description, name);
    return found;
}

std::string Fields::text(const char* name) const {
    return require(name, QJsonValue::String, "a text").toString().toStdString();
}

std::filesystem::path Fields::path(const char* name) const {
    std::string given = text(name);
    if (!given.starts_with('/') || given.contains('\0'))
        fail("The request needs an absolute path as \"{}\".", name);
    return given;
}

std::uint64_t Fields::number(const char* name) const {
    const qint64 found = require(name, QJsonValue::Double, "a number").toInteger(-1);
    if (found < 0)
        fail("The request needs a whole number from 0 up as \"{}\".", name);
    return static_cast<std::uint64_t>(found);
}

bool Fields::flag(const char* name) const {
    return require(name, QJsonValue::Bool, "true or false").toBool();
}

QJsonArray Fields::list(const char* name) const {
    return has(name) ? require(name, QJsonValue::Array, "a list").toArray() : QJsonArray();
}

QJsonObject Fields::object(const char* name) const {
    return has(name) ? require(name, QJsonValue::Object, "an object").toObject() : QJsonObject();
}

Words Fields::words(const char* name) const {
    Words words;
    for (const QJsonValue item : list(name)) {
        if (!item.isString())
            fail("The request needs a list of texts as \"{}\".", name);
        words.push_back(item.toString().toStdString());
    }
    return words;
}

template <class PartId>
PartId Fields::part(const char* name, const Model& model, std::string_view noun) const {
    const PartId id{static_cast<std::uint32_t>(std::min<std::uint64_t>(number(name), PartId::none))};
    if (!id || !model.has(id))
        fail("The model has no {} with the id {}. An edit may have removed it.", noun, number(name));
    return id;
}

NodeId Fields::node(const char* name, const Model& model) const {
    return part<NodeId>(name, model, "node");
}

ValueId Fields::value(const char* name, const Model& model) const {
    return part<ValueId>(name, model, "value");
}

GraphId Fields::graph(const char* name, const Model& model) const {
    return part<GraphId>(name, model, "graph");
}

} // namespace graft::serve

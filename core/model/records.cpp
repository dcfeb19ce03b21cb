#include "core/model/records.h"

#include <onnx/onnx_pb.h>
#include <ranges>

namespace graft {

std::string_view canonicalDomain(std::string_view domain) {
    return domain == "ai.onnx" ? std::string_view() : domain;
}

const std::string& Node::name() const {
    return proto->name();
}

const std::string& Node::opType() const {
    return proto->op_type();
}

std::string_view Node::domain() const {
    return canonicalDomain(proto->domain());
}

const onnx::AttributeProto* Node::attribute(std::string_view name) const {
    for (const onnx::AttributeProto& attribute : proto->attribute())
        if (attribute.name() == name)
            return &attribute;
    return nullptr;
}

bool Node::is(std::string_view opType) const {
    return proto->op_type() == opType && domain().empty();
}

bool Node::isOneOf(std::string_view opTypes) const {
    const auto isOwnType = [this](const auto& word) { return std::string_view(word) == proto->op_type(); };
    return domain().empty() && std::ranges::any_of(std::views::split(opTypes, ' '), isOwnType);
}

std::string Value::serializedWeight() const {
    return initializer ? initializer->SerializeAsString() : sparseInitializer->SerializeAsString();
}

ValueId firstPresent(std::span<const ValueId> slots) {
    const auto first = std::ranges::find_if(slots, [](ValueId id) { return static_cast<bool>(id); });
    return first == slots.end() ? ValueId{} : *first;
}

std::int64_t Node::intAttribute(std::string_view name, std::int64_t otherwise) const {
    const onnx::AttributeProto* found = attribute(name);
    return found ? found->i() : otherwise;
}

float Node::floatAttribute(std::string_view name, float otherwise) const {
    const onnx::AttributeProto* found = attribute(name);
    return found ? found->f() : otherwise;
}

bool Node::isWide() const {
    constexpr std::size_t maxUsualSlots = 64;
    return inputs.size() + outputs.size() > maxUsualSlots;
}

std::vector<ValueId> changedPorts(const Graph* before, const Graph* after) {
    static const Graph absent;
    const Graph& first = before ? *before : absent;
    const Graph& second = after ? *after : absent;
    std::vector<ValueId> changed = first.inputs.differencesFrom(second.inputs);
    changed.append_range(first.outputs.differencesFrom(second.outputs));
    return changed;
}

} // namespace graft

#include "ui/scene/attribute_rows.h"

#include "core/ops/attribute_hints.h"
#include "core/ops/literals.h"
#include "ui/look/display_text.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool isAll(const onnx::AttributeProto& attribute, std::int64_t number) {
    return std::ranges::all_of(attribute.ints(), [number](std::int64_t item) { return item == number; });
}

/// Whether it is a standard op's attribute that changes nothing, or that the shapes in the box tell already.
bool saysNothing(const Node& node, const onnx::AttributeProto& attribute) {
    const std::string& name = attribute.name();
    if (!node.domain().empty())
        return false;
    if (name == "strides" || name == "dilations")
        return isAll(attribute, 1);
    if (name == "pads" || name == "output_padding")
        return isAll(attribute, 0);
    return name == "kernel_shape" && node.isOneOf("Conv ConvTranspose");
}

/// Whether its text is short, and quick to make.
bool isBrief(const onnx::AttributeProto& attribute) {
    constexpr int maxItems = 8;
    constexpr std::size_t maxLetters = 40;
    const int items = attribute.ints_size() + attribute.floats_size();
    return items <= maxItems && attribute.s().size() <= maxLetters && attribute.strings().empty() && !attribute.has_t();
}

} // namespace

std::vector<BoxRow> attributeRows(const Model& model, const Node& node, const OpDef* op) {
    constexpr std::size_t maxRows = 4;
    std::vector<BoxRow> rows;
    if (node.is("Constant"))
        return rows;
    for (const onnx::AttributeProto& attribute : node.proto->attribute()) {
        if (!isBrief(attribute) || saysNothing(node, attribute))
            continue;
        const std::optional<std::string> text = attributeText(model, attribute);
        const OpAttribute* known = op ? op->attribute(attribute.name()) : nullptr;
        const bool isDefault = known && known->defaultValue && attributeText(model, *known->defaultValue) == text;
        if (!text || isDefault)
            continue;
        if (rows.size() == maxRows) {
            rows.back() = {"and more attributes"};
            break;
        }
        const ElementType& type = elementType(static_cast<int>(attribute.i()));
        const bool namesType = isElementTypeAttribute(attribute.name()) && type.kind != ElementType::Kind::Unknown;
        rows.push_back({toDisplayText(attribute.name()), toDisplayText(namesType ? std::string(type.name) : *text)});
        rows.back().kind = BoxRow::Kind::Attribute;
    }
    return rows;
}

} // namespace graft

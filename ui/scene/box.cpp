#include "ui/scene/box.h"

#include "core/infer/origins.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/element_type.h"
#include "ui/look/display_text.h"

#include <QGuiApplication>

namespace graft {

QRectF Box::rowRect(std::size_t row) const {
    return {rect.left(), rect.top() + headerHeight - 2 + static_cast<double>(row) * rowHeight, rect.width(), rowHeight};
}

const BoxRow* Box::rowAt(QPointF point) const {
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (rowRect(row).contains(point))
            return &rows[row];
    return nullptr;
}

std::vector<ValueId> Box::labelledValues(const Shapes& shapes) const {
    if (outputs.size() == 1)
        return {outputs.front().value};
    std::vector<const BoxPort*> ports;
    ports.reserve(outputs.size());
    for (const BoxPort& port : outputs)
        ports.push_back(&port);
    std::ranges::stable_sort(ports, {}, &BoxPort::x);
    const auto isLikeFirst = [&](const BoxPort* port) {
        return typeText(shapes.type(port->value)) == typeText(shapes.type(ports.front()->value));
    };
    if (ports.size() > 1 && std::ranges::all_of(ports, isLikeFirst))
        ports.resize(1);
    else if (ports.size() > maxLabels)
        ports.clear();
    return ports | std::views::transform(&BoxPort::value) | std::ranges::to<std::vector>();
}

std::vector<TypePiece> labelPieces(const onnx::TypeProto* type) {
    std::vector<TypePiece> pieces = shortShapePieces(type);
    if (elementTypeOf(type) != dtype::undefined)
        pieces.insert(pieces.begin(), {typeName(type, true) + " "});
    return pieces;
}

QString sizesRowText(const Shapes& shapes, ValueId id) {
    const std::optional<Elements> elements = shapes.fact(id) ? elementsOf(*shapes.fact(id)) : std::nullopt;
    if (!elements)
        return "= ?";
    const std::string text = joined(*elements, ", ", [](const Element& element) {
        return sizeText(element.real ? formatted("{:g}", *element.real) : element.whole().text());
    });
    return toDisplayText(shapeOf(shapes.type(id))->dim().empty() ? "= " + text : "= [" + text + "]");
}

CanvasFonts CanvasFonts::make() {
    const auto sized = [](int pixels, QFont::Weight weight) {
        QFont font = QGuiApplication::font();
        font.setPixelSize(pixels);
        font.setWeight(weight);
        // Unhinted text has the same width at every zoom.
        font.setHintingPreference(QFont::PreferNoHinting);
        return font;
    };
    CanvasFonts fonts{sized(13, QFont::Bold), sized(12, QFont::Normal), sized(11, QFont::Normal),
                      sized(9, QFont::Normal), sized(11, QFont::Normal)};
    fonts.symbol.setItalic(true);
    return fonts;
}

} // namespace graft

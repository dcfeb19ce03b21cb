#include "ui/scene/box.h"

#include "core/model/type_text.h"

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
    std::vector<const BoxPort*> ports;
    ports.reserve(outputs.size());
    for (const BoxPort& port : outputs)
        ports.push_back(&port);
    std::ranges::stable_sort(ports, {}, &BoxPort::x);
    const auto isLikeFirst = [&](const BoxPort* port) {
        return typeText(shapes.type(port->value)) == typeText(shapes.type(ports.front()->value));
    };
    if (ports.size() > 1)
        ports.resize(std::ranges::all_of(ports, isLikeFirst) ? 1 : ports.size() <= mostLabels ? ports.size() : 0);
    return ports | std::views::transform(&BoxPort::value) | std::ranges::to<std::vector>();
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
    return {sized(13, QFont::Bold), sized(12, QFont::Normal), sized(11, QFont::Normal), sized(9, QFont::Normal)};
}

} // namespace graft

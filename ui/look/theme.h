#pragma once

#include "core/ops/op_kind.h"

#include <QColor>

#include <array>

namespace graft {

struct Theme {
    bool isDark = false;
    QColor canvas;
    QColor panel;
    /// Buttons and notices.
    QColor raised;
    QColor field;
    QColor box;
    /// Between panels.
    QColor border;
    /// Around boxes and fields.
    QColor outline;
    QColor text;
    QColor dim;
    QColor wire;
    QColor accent;
    QColor selection;
    /// Named dimensions, warnings and the step marker.
    QColor symbol;
    /// Leans to blue, or it would look like `symbol` to those who confuse red and green.
    QColor error;
    /// Values of a run.
    QColor value;
    QColor go;
    std::array<QColor, opKindCount> kinds;

    const QColor& colourOf(OpKind kind) const { return kinds[static_cast<std::size_t>(kind)]; }

    static const Theme& dark();
    static const Theme& light();
    static const Theme& current();
    /// Makes this the current theme of the whole application.
    void apply() const;
};

} // namespace graft

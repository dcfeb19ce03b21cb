#pragma once

#include <QList>

class QAction;
class QWidget;

namespace graft {

/// The gestures of the canvas, and the keys of `actions`.
void showMouseAndKeys(QWidget& parent, const QList<QAction*>& actions);

} // namespace graft

#pragma once

class QWidget;

namespace graft {

/// Shows the manual, which is built into the program, in a window of its own. It opens nothing on the network.
void showManual(QWidget& parent);

} // namespace graft

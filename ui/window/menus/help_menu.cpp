#include "ui/look/widgets.h"
#include "ui/window/keys_dialog.h"
#include "ui/window/manual_window.h"
#include "ui/window/menus/menus.h"

#include <QGuiApplication>

namespace graft {

void addHelpMenu(const WindowParts& parts, QMenu& menu) {
    parts.actions.add(menu, {"Ma&nual", {{"Shift+F1"}}, "Read and search the manual"},
                      [&parts] { showManual(parts.window); });
    parts.actions.add(menu, {"&Mouse and keys", {Qt::Key_F1}, "How to move about and edit"},
                      [&parts] { showMouseAndKeys(parts.window, parts.actions.all()); });
    parts.actions.add(menu, {"&About Graft", {}, "The version and the license"}, [&parts] {
        ask(&parts.window, QMessageBox::NoIcon, "Graft " + QGuiApplication::applicationVersion(),
            "Look at, edit and run ONNX models.\nApache-2.0. Built on ONNX, ONNX Runtime and Qt.\nThe icons are "
            "Microsoft's Codicons, under CC BY 4.0.",
            {"OK"});
    });
}

} // namespace graft

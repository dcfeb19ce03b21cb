#include "ui/window/keys_dialog.h"

#include "ui/look/widgets.h"

#include <QAction>
#include <QDialog>
#include <QGridLayout>

namespace graft {

void showMouseAndKeys(QWidget& parent, const QList<QAction*>& actions) {
    using Rows = QList<std::pair<QString, QString>>;
    const Rows gestures{
        {"Drag, or wheel", "Pan"},
        {"Ctrl+wheel", "Zoom to the cursor"},
        {"Shift+drag", "Select a box of nodes"},
        {"Shift+click", "Add to the selection"},
        {"Drag a port", "Connect; to nowhere, add an op"},
        {"Drop a loose node on an edge", "Insert it"},
        {"Double-click a node", "Enter its body or function"},
        {"Double-click a group", "Unfold or fold it"},
        {"Double-click a weight", "Show its data"},
        {"Double-click a number", "Change it on the node"},
        {"Double-click elsewhere", "Add an op"},
        {"Up, Down", "Follow an edge"},
        {"Left, Right", "Go to the node beside"},
        {"Home, End", "Go to the start or the end"},
    };
    Rows keys;
    for (const QAction* action : actions)
        if (!action->shortcut().isEmpty())
            keys.emplace_back(action->shortcut().toString(QKeySequence::NativeText), action->objectName());

    QDialog dialog(&parent);
    dialog.setWindowTitle("Mouse and keys");
    auto* grid = new QGridLayout(&dialog);
    grid->setContentsMargins(20, 16, 20, 16);
    grid->setHorizontalSpacing(20);
    grid->setVerticalSpacing(1);
    int column = 0;
    for (const Rows& rows : {gestures, keys.first(keys.size() / 2), keys.sliced(keys.size() / 2)}) {
        for (int row = 0; row < rows.size(); ++row) {
            auto* how = new QLabel(rows[row].first);
            how->setProperty("role", "dim");
            grid->addWidget(how, row, column, Qt::AlignRight);
            grid->addWidget(new QLabel(rows[row].second), row, column + 1);
        }
        column += 2;
    }
    auto* close = new QPushButton("Close");
    QObject::connect(close, &QPushButton::clicked, &dialog, &QDialog::accept);
    grid->addWidget(close, grid->rowCount(), column - 1, Qt::AlignRight);
    dialog.exec();
}

} // namespace graft

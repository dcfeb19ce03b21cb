// That the window can be worked by keyboard, on a small screen and with a screen reader.

#include "core/document/sample_model.h"
#include "core/io/pending_file.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"

#include "core/model/naming.h"
#include "ui/workspace/revealing.h"
#include <QAccessible>
#include <QApplication>
#include <QDialog>
#include <QDockWidget>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>

namespace graft::testing {
namespace {

/// With those of the menus inside.
QList<QAction*> actionsOf(const QWidget& menu) {
    QList<QAction*> found;
    for (QAction* action : menu.actions())
        if (action->menu())
            found += actionsOf(*action->menu());
        else if (!action->isSeparator())
            found += action;
    return found;
}

/// What takes the focus and has no name.
QStringList namelessIn(const QWidget& top) {
    QStringList found;
    for (QWidget* widget : top.findChildren<QWidget*>()) {
        if (!widget->isVisible() || (widget->focusPolicy() & Qt::TabFocus) == 0 || widget->focusProxy() ||
            widget->window() != top.window() || widget->inherits("QTabBar"))
            continue;
        if (QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
            found.append(
                QString("%1 %2 in %3 %4")
                    .arg(widget->metaObject()->className(), widget->objectName(), top.objectName(), top.windowTitle()));
    }
    return found;
}

} // namespace

void WindowTest::givesEachActionATooltipAndAPlaceInTheSearch() {
    Driver user(writeSampleModel());
    QStringList faults;
    QSet<QKeySequence> keys;
    for (QAction* action : actionsOf(*user.window().menuBar())) {
        const QString name = action->iconText();
        if (action->toolTip() == name)
            faults.append(name + " has no tooltip");
        for (const QKeySequence& key : action->shortcuts()) {
            if (keys.contains(key))
                faults.append(name + " shares " + key.toString());
            keys.insert(key);
        }
        action->setEnabled(true);
        auto& search = user.find<QLineEdit>("search");
        search.setText(name);
        Q_EMIT search.textEdited(name);
        if (user.find<QListWidget>("searchResults").findItems(name, Qt::MatchExactly).isEmpty())
            faults.append(name + " is not found");
    }
    QCOMPARE_GT(keys.size(), 40);
    QCOMPARE(faults.join('\n'), "");
}

void WindowTest::namesEachWidgetAndFitsASmallScreen() {
    // 1366×768 less a desktop's panel and the title bar.
    const QSize screen(1366, 700);
    Driver user(writeSampleModel());
    user.window().resize(screen);
    QStringList faults;
    int dialogs = 0;
    const auto closeDialogs = [&] {
        for (QWidget* widget : QApplication::topLevelWidgets()) {
            auto* dialog = qobject_cast<QDialog*>(widget);
            if (!dialog || !dialog->isVisible())
                continue;
            if (!qobject_cast<QFileDialog*>(dialog))
                faults += namelessIn(*dialog);
            if (dialog->size().expandedTo(screen) != screen)
                faults.append(dialog->windowTitle() + " is too large");
            ++dialogs;
            dialog->reject();
        }
    };
    QTimer closer;
    closer.callOnTimeout(closeDialogs);
    closer.start(1);
    user.window().findChild<QAction*>("Run")->trigger();
    user.settle();
    for (QAction* action : actionsOf(*user.window().menuBar())) {
        if (!action->text().endsWith("…") && !action->text().endsWith("panel") && action->shortcut() != Qt::Key_F1)
            continue;
        reveal(user.workspace(), findNode(user.model(), {}, "block/conv1"));
        user.settle();
        action->trigger();
        user.settle();
        closeDialogs();
        faults += namelessIn(user.window());
        QCOMPARE(user.window().minimumSizeHint().expandedTo(screen), screen);
    }
    faults.removeDuplicates();
    QCOMPARE_GT(dialogs, 40);
    QCOMPARE(faults.join('\n'), "");
}

void WindowTest::goesToPanelsAndBackByKeys() {
    Driver user(writeSampleModel());
    for (const char* title : {"Inspector", "Debug", "Outline", "Ops", "Console", "Run inputs"}) {
        user.search(title);
        const QWidget* focused = user.window().focusWidget();
        QVERIFY2(focused->isVisible() && user.window().findChild<QDockWidget*>(title)->isAncestorOf(focused), title);
        QVERIFY2((focused->focusPolicy() & Qt::TabFocus) != 0, title);
        user.press(Qt::Key_Escape);
        QVERIFY2(user.window().focusWidget() == &user.canvas(), title);
    }
}

void WindowTest::keepsStepUnderTheMouse() {
    Driver user(writeSampleModel());
    QWidget& step = user.find("stepButton");
    const QRect before = step.geometry();
    user.click(step);
    QVERIFY(user.workspace().run().phase() == RunPhase::Paused);
    QCOMPARE(step.geometry(), before);
}

void WindowTest::keepsMarkupInNamesAsText() {
    Driver user(write(R"(g (float[2] "<b>x") => (float[2] "<b>y") <float[2] "<b>w" = {1, 2}> {
        ["<b>n"] "<b>t" = Div ("<b>x", "<b>w")
        ["<b>bad"] "<b>y" = Add ("<b>t", "<b>ghost") })"));
    int shown = 0;
    for (const char* name : {"<b>n", "<b>x", "<b>w", "<b>t", "<b>bad"}) {
        user.search(name);
        user.press(Qt::Key_F9);
        user.press(Qt::Key_W);
        user.press(Qt::Key_F10);
        for (const QWidget* widget : user.window().findChildren<QWidget*>()) {
            QVERIFY2(!widget->toolTip().contains(QRegularExpression("<b>(x|y|w|t|n|bad|ghost)\\b")),
                     qPrintable(widget->toolTip()));
            if (const auto* label = qobject_cast<const QLabel*>(widget); label && label->text().contains(name)) {
                QVERIFY2(label->textFormat() == Qt::PlainText, qPrintable(label->text()));
                ++shown;
            }
        }
    }
    QCOMPARE_GT(shown, 0);
}

void WindowTest::listsItsKeysInTheManual() {
    Driver user;
    QString page = "# Keys\n\n<!-- Written by ./dev docs, from the window's menus. -->\n\n"
                   "A key with no Ctrl or F works while the graph has the focus. Ctrl+K finds every other command, and "
                   "each panel;\nEsc leads back to the graph. [The window](window.md) has the gestures.\n";
    for (const QAction* menu : user.window().menuBar()->actions()) {
        QString rows;
        for (const QAction* action : actionsOf(*menu->menu()))
            if (!action->shortcut().isEmpty())
                rows += QString("| `%1` | %2 | %3 |\n")
                            .arg(action->shortcut().toString(), action->objectName(),
                                 action->toolTip().section(" (", 0, -2));
        if (!rows.isEmpty())
            page += "\n## " + menu->iconText() + "\n\n| Key | Command | Does |\n|---|---|---|\n" + rows;
    }
    const std::filesystem::path path = GRAFT_SOURCE_DIR "/docs/keys.md";
    if (qEnvironmentVariableIsSet("GRAFT_WRITE_DOCS"))
        writeFile(path, page.toStdString());
    QVERIFY2(readFile(path) == page.toStdString(), "Run ./dev docs");
}

} // namespace graft::testing

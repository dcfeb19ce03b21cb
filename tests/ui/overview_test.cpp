// What the window shows around the graph: its panels, its tabs and the manual.

#include "core/document/sample_model.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/look/widgets.h"
#include "ui/window/modes.h"
#include "ui/window/workbench.h"

#include <QDialog>
#include <QListWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QTextBlock>
#include <QTextBrowser>
#include <QToolButton>
#include <QTreeView>

namespace graft::testing {
namespace {

/// 1366×768 less a desktop's panel and the title bar, and the same of 1920×1080 at 200% scaling.
constexpr std::array smallScreens{QSize(1366, 700), QSize(960, 500)};

void startAfreshAt(Driver& user, QSize size) {
    user.window().resize(size);
    user.settle();
    user.window().findChild<Workbench*>()->resetLayout();
    user.settle();
}

/// Whether the widget has less room than its text needs.
bool isTextCutOff(const QWidget& widget) {
    if (const auto* label = qobject_cast<const QLabel*>(&widget)) {
        if (label->text().isEmpty() || dynamic_cast<const ElidedLabel*>(label))
            return false;
        return label->wordWrap() ? label->heightForWidth(label->width()) > label->height()
                                 : label->sizeHint().width() > label->width();
    }
    if (const auto* tabs = qobject_cast<const QTabBar*>(&widget))
        return tabs->tabRect(tabs->count() - 1).right() > tabs->width();
    if (const auto* choice = qobject_cast<const QComboBox*>(&widget)) {
        constexpr int roomOfArrow = 30;
        return choice->fontMetrics().horizontalAdvance(choice->currentText()) + roomOfArrow > choice->width();
    }
    const auto* button = qobject_cast<const QAbstractButton*>(&widget);
    // It asks for the room of its long text, and shows a short one where it gets less.
    if (widget.objectName() == "runtimeChooser") {
        constexpr int roomOfArrow = 30;
        return button->fontMetrics().horizontalAdvance(button->text()) + roomOfArrow > button->width();
    }
    // One letter is an icon.
    return button && button->text().size() > 1 && button->sizeHint().width() > button->width();
}

QStringList cutOffTexts(const QWidget& window) {
    QStringList found;
    for (const QWidget* widget : window.findChildren<QWidget*>())
        if (!widget->visibleRegion().isEmpty() && isTextCutOff(*widget))
            found.append(QString("%1 %2 \"%3\" at %4")
                             .arg(widget->metaObject()->className(), widget->objectName(),
                                  widget->property("text").toString().left(40))
                             .arg(window.width()));
    return found;
}

} // namespace

void WindowTest::leavesMostOfTheWindowToTheGraph() {
    Driver user(writeSampleModel());
    for (const QSize size : {QSize(1920, 1080), QSize(1600, 960), QSize(1366, 768)}) {
        startAfreshAt(user, size);
        QCOMPARE(user.window().size(), size);
        QCOMPARE_GE(user.canvas().width() * user.canvas().height(), 0.6 * size.width() * size.height());
    }
}

void WindowTest::cutsOffNoText() {
    Driver user(writeSampleModel());
    user.workspace().runSetup().changeComputation([](RunSettings& settings) { settings.repeats = 1; });
    user.workspace().profiling().start();
    user.workspace().comparer().start({Comparer::Against::Optimised});
    user.settle();
    user.search("block/conv1");
    user.press(Qt::Key_F10);
    QStringList faults;
    for (const QSize size : smallScreens) {
        startAfreshAt(user, size);
        for (std::size_t mode = 0; mode < modes().size(); ++mode) {
            user.window().findChild<Workbench*>()->setMode(mode);
            user.settle();
            // The inspector's page comes on a timer, and its labels get their room a few events after it shows.
            if (!QTest::qWaitFor([&user] { return cutOffTexts(user.window()).isEmpty(); }))
                faults += cutOffTexts(user.window());
            if (user.window().size() != size)
                faults.append(QString("%1 needs %2×%3")
                                  .arg(modes()[mode].name)
                                  .arg(user.window().width())
                                  .arg(user.window().height()));
        }
    }
    faults.removeDuplicates();
    QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
}

void WindowTest::bundlesACacheInTheOutline() {
    Driver user(write(
        R"(g (float[2] x, float[2] "past.0", float[2] "past.1", float[2] "past.2", float[2] "past.3") => (float[2] y) {
        y = Sum (x, "past.0", "past.1", "past.2", "past.3") })"));
    auto& outline = user.find<QTreeView>("outline");
    const QAbstractItemModel& rows = *outline.model();
    const QModelIndex bundle = rows.index(2, 0);
    QCOMPARE(bundle.data().toString(), "past*");
    QCOMPARE(rows.index(3, 0).data().toString(), "OUTPUTS");
    QCOMPARE(rows.rowCount(bundle), 4);
    QCOMPARE(rows.index(3, 0, bundle).parent(), bundle);
    Q_EMIT outline.activated(rows.index(3, 0, bundle));
    QCOMPARE(user.model().value(user.workspace().selection().value()).name, "past.3");
}

void WindowTest::tellsCostsAsNumbersAtSizesThatCanBeChanged() {
    Driver user(write("g (float[batch, seq, 2] x) => (float[batch, seq, 2] y) { y = Relu (x) }"));
    auto& costs = user.find<QLabel>("costs");
    QVERIFY2(costs.text().contains(">256<") && costs.text().contains("batch=1, seq=128"), qPrintable(costs.text()));
    Q_EMIT costs.linkActivated("sizes");
    user.press(Qt::Key_End);
    user.press(Qt::Key_Backspace);
    QVERIFY2(user.find<QLabel>("costs").text().contains(">24<"), qPrintable(user.find<QLabel>("costs").text()));
}

void WindowTest::tellsTabsOfOneNameApart() {
    Driver user;
    for (const char* name : {"bert/onnx/model.onnx", "gpt/onnx/model.onnx", "gpt/other.onnx"}) {
        std::filesystem::create_directories((*m_folder / name).parent_path());
        std::filesystem::copy(writeSampleModel(), *m_folder / name);
        user.window().open(*m_folder / name);
        user.settle();
    }
    const auto* tabs = user.window().findChild<Workbench*>()->centralWidget()->findChild<QTabBar*>();
    QCOMPARE((QStringList{tabs->tabText(0), tabs->tabText(1), tabs->tabText(2)}),
             (QStringList{"bert/onnx/model.onnx", "gpt/onnx/model.onnx", "other.onnx"}));
}

void WindowTest::opensAndSearchesTheManual() {
    Driver user;
    user.window().findChild<QAction*>("Manual")->trigger();
    auto& page = user.find<QTextBrowser>("manualPage");
    QVERIFY(page.toPlainText().startsWith("See a model"));
    Q_EMIT page.anchorClicked(QUrl("https://example.invalid/"));
    Q_EMIT page.anchorClicked(QUrl("commands.md#fusing"));
    QCOMPARE(page.textCursor().block().text(), "Fusing");
    QCOMPARE(user.find<QListWidget>("manualPages").currentItem()->data(Qt::UserRole).toString(), "docs/commands.md");

    auto& search = user.find<QLineEdit>("manualSearch");
    search.setText("squeeze and excite");
    QTest::keyClick(&search, Qt::Key_Return);
    QCOMPARE(page.source().fileName(), "window.md");
    QCOMPARE(page.textCursor().selectedText(), "Squeeze and excite");
}

} // namespace graft::testing

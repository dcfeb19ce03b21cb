#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"

#include <QDialog>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeWidget>

namespace graft::testing {

void WindowTest::triesSizesAndTracesADimension() {
    Driver user(write(R"(g (float[batch, 2] x) => (float[?, 2] y) {
        [twice] c = Concat <axis = 0> (x, x)
        [act] y = Relu (c) })"));
    user.press(Qt::Key_T, Qt::ControlModifier);
    user.type("batch=4");
    user.settle();
    QCOMPARE(user.typeOf("y"), "float32 8×2");
    QVERIFY(user.find<QLabel>("costs").text().contains(">16<"));
    QVERIFY(!user.workspace().document().isModified());

    user.click(user.header("act"));
    user.find<QLabel>("facts y").setFocus();
    user.press(Qt::Key_Tab);
    user.press(Qt::Key_Return);
    QCOMPARE(user.workspace().selection().node(), findNode(user.model(), {}, "twice"));
}

void WindowTest::fixesAProblemWithOneClick() {
    Driver user(write("g (float[2] x, double[2] d) => (float[2] y) { [sum] y = Add (x, d) }"));
    QCOMPARE(user.find<QPushButton>("problemCount").property("hasProblems"), "yes");
    user.click(user.find("problemCount"));
    Driver::waitUntil([&user] { return user.find<QLabel>("runtimeVerdict").text().contains("cannot load"); });
    auto& table = user.find<QTreeWidget>("problems");
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(table.model()->index(0, 3)).center());
    user.settle();
    QVERIFY(user.workspace().document().problems().empty());
    Driver::waitUntil([&user] { return user.find<QLabel>("runtimeVerdict").text().contains("loads this"); });
}

void WindowTest::declaresAnUnknownOp() {
    Driver user(write("g (float[N, 3] x) => (float[?, ?] y) { [plugin] t = local.Widen <by = 5> (x)\n y = Relu (t) }"));
    user.click(user.header("plugin"));
    user.search("Declare this op");
    auto& text = user.find<QPlainTextEdit>("declaration");
    text.appendPlainText("shape y0 = [x0[0], nope]");
    QVERIFY(user.find<QLabel>("mistakes").text().contains("\"nope\""));
    text.setPlainText(text.toPlainText().replace("nope", "x0[1] * by"));
    for (QPushButton* button : text.window()->findChildren<QPushButton*>())
        if (button->text() == "Declare")
            button->click();
    user.settle();
    QCOMPARE(user.typeOf("y"), "float32 N×15");
}

} // namespace graft::testing

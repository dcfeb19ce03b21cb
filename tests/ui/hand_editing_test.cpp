#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/canvas/op_offers.h"
#include "ui/look/two_sided_delegate.h"

#include <QApplication>
#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>

namespace graft::testing {
namespace {

constexpr const char* scoresAndFlags = R"(g (float[N, 6] x) => (float[N, 6] y, bool[N, 6] flags) <float low = {0}> {
    [act] a = LeakyRelu <alpha = 0.2> (x)
    [limit] y = Clip (a, low)
    [test] flags = IsNaN (x) })";

/// Each op of the list that has popped up, with its line.
QMap<QString, QString> offeredOps() {
    const auto* list = QApplication::activePopupWidget()->findChild<QListWidget*>();
    QMap<QString, QString> ops;
    for (int row = 0; row < list->count(); ++row)
        ops[list->item(row)->text()] = list->item(row)->data(TwoSidedDelegate::SecondLine).toString();
    return ops;
}

void enterText(Driver& user, const QString& text) {
    user.type(text);
    user.press(Qt::Key_Return);
}

std::vector<std::string> linesOf(Driver& user) {
    return user.workspace().document().commands();
}

} // namespace

void WindowTest::offersTheOpsThatFitAPortAndAsksForWhatTheyNeed() {
    Driver user(write(scoresAndFlags));
    user.drag(user.outputPort("test"), user.outputPort("test") + QPoint(160, 220));
    QVERIFY(offeredOps().contains("Not") && !offeredOps().contains("Relu"));
    user.press(Qt::Key_Escape);

    const QPoint place = user.outputPort("act") + QPoint(-260, 220);
    user.drag(user.outputPort("act"), place);
    QVERIFY(!offeredOps().contains("Not"));
    QCOMPARE(offeredOps()["TopK"], "The K largest along an axis, with indices");
    enterText(user, "topk");
    QCOMPARE(user.inputOf("TopK", 0), "a");
    QVERIFY(user.box("TopK").rect.contains(user.canvas().camera().toScene(place)));
    QCOMPARE(user.find<QLineEdit>("nodeField").text(), "K = ");
    enterText(user, "2");
    QCOMPARE(user.typeOf("TopK_output_0"), "float32 N×2");
    QCOMPARE(user.window().focusWidget(), &user.canvas());
}

void WindowTest::feedsAMissingInputFromTheList() {
    Driver user(write(R"(g (float[2] x) => (float[2] y) { [choose] y = Where ("", x, x) })"));
    user.drag(user.inputPort("choose", 0), user.inputPort("choose", 0) + QPoint(-260, -20));
    QVERIFY(offeredOps().contains("IsNaN") && !offeredOps().contains("Relu"));
    enterText(user, "isnan");
    enterText(user, "x");
    QCOMPARE(user.inputOf("choose", 0), "IsNaN_output_0");
    QCOMPARE(user.inputOf("IsNaN", 0), "x");
}

void WindowTest::typesAttributesAndConstantsOnTheNode() {
    Driver user(write(scoresAndFlags));
    user.doubleClick(user.pixel(user.box("act").rowRect(0).center()));
    QCOMPARE(user.find<QLineEdit>("nodeField").selectedText(), "0.2");
    enterText(user, "much");
    QVERIFY(user.find<QLabel>("notice").text().contains("alpha"));
    QVERIFY(linesOf(user).empty());
    user.find<QLineEdit>("nodeField").setText("Alpha=0.5");
    user.press(Qt::Key_Return);

    user.doubleClick(user.pixel(user.box("limit").rowRect(0).center()));
    user.press(Qt::Key_A, Qt::ControlModifier);
    enterText(user, "-1");
    user.press(Qt::Key_F2);
    user.type("max = 6");
    user.press(Qt::Key_Return);
    QCOMPARE(linesOf(user),
             (std::vector<std::string>{"set-attr act alpha 0.5", "set-const limit 1 -1", "set-const limit 2 6"}));
}

void WindowTest::addsPoolingInSixGesturesWithAPreview() {
    Driver user(write("g (float[N, S, 8] x, int64[N, S] mask) => (float[N, S, 8] h) { h = Tanh (x) }"));
    user.press(Qt::Key_Equal);
    user.find<QLineEdit>("Name").setText("pooled");
    user.find<QLineEdit>("Expression").setText("normalize(sum(h * mask[..., None], 1) / sum(mask, 1))");
    user.find<QCheckBox>("Output").click();
    Driver::waitUntil([&user] { return user.window().findChild<QLabel*>("effects")->text().contains("pooled"); });
    const QString effects = user.find<QLabel>("effects").text();
    QVERIFY2(effects.contains("2 ReduceSum") && effects.contains(R"(Adds the output "pooled": float32 N×8)"),
             qPrintable(effects));
    QVERIFY(linesOf(user).empty());
    QTest::keyClick(&user.find("Expression"), Qt::Key_Return);
    user.settle();
    QCOMPARE(user.typeOf("pooled"), "float32 N×8");
}

void WindowTest::makesRoomForANodeWithRows() {
    Driver user(write(scoresAndFlags));
    user.workspace().commands().perform({"add", "Elu", "--after", "a", "--attr", "alpha=2"});
    user.settle();
    const QRectF withLabels = user.box("Elu").rect.adjusted(0, -Box::labelHeight, 0, Box::labelHeight);
    QVERIFY(!withLabels.intersects(user.box("act").rect) && !withLabels.intersects(user.box("limit").rect));
}

void WindowTest::picksAValueFromAList() {
    Driver user(write(scoresAndFlags));
    user.search("append-softmax");
    auto& field = user.find<QLineEdit>("Scores");
    QTest::keyClick(&field, Qt::Key_Down);
    auto* list = qobject_cast<QAbstractItemView*>(QApplication::activePopupWidget());
    QCOMPARE(list->model()->index(0, 0).data(TwoSidedDelegate::Detail).toString(), "f32 N×6");
    QCOMPARE(field.text(), "");
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualRect(list->model()->index(0, 0)).center());
    QCOMPARE(field.text(), "y");
}

void WindowTest::hasALineForEachStandardOp() {
    constexpr qsizetype longestLine = 44;
    Driver user(write(scoresAndFlags));
    user.workspace().commands().perform({"set-opset", std::to_string(newestKnownOpset(""))});
    QStringList faults;
    for (const OpOffer& op : opsTaking(user.model(), user.model().main()))
        if (op.detail.isEmpty() && (op.summary.isEmpty() || op.summary.size() > longestLine))
            faults.append(op.name);
    QCOMPARE(faults.join(' '), "");
}

} // namespace graft::testing

#include "core/io/pending_file.h"
#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/tensor/depiction.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QTextDocumentFragment>
#include <QTreeView>

namespace graft::testing {
namespace {

template <class Widget = QWidget>
Widget& inValues(Driver& user, const QString& name) {
    return *user.window().findChild<QWidget*>("values")->findChild<Widget*>(name);
}

QString cellOf(const QTreeView& table, int row, int column) {
    return table.model()->index(row, column).data().toString();
}

} // namespace

void WindowTest::slicesAValueAndJumpsToItsNan() {
    Driver user(write("g () => (float[2, 3] y) <float[2, 3] w = {1, 4, 9, 16, -1, 0}> { y = Sqrt (w) }"));
    user.press(Qt::Key_F5);
    auto& statistics = inValues<QLabel>(user, "valueStatistics");
    const auto figures = [&statistics] {
        return QTextDocumentFragment::fromHtml(statistics.text()).toPlainText().simplified();
    };
    QCOMPARE(figures(), "min 0 mean 2 max 4 std 1.4142 zeros 1 NaN 1 Inf 0");
    // The links are min, max and NaN.
    statistics.setFocus();
    for (int link = 0; link < 3; ++link)
        user.press(Qt::Key_Tab);
    user.press(Qt::Key_Return);
    QCOMPARE(user.table().current(), 4);

    user.click(inValues(user, "valueSlice"));
    user.type("0, ::-1");
    Driver::waitUntil([&] { return figures().startsWith("min 1 mean 2 max 3"); });
    user.click(user.table());
    user.press(Qt::Key_A, Qt::ControlModifier);
    user.press(Qt::Key_C, Qt::ControlModifier);
    QCOMPARE(QApplication::clipboard()->text(), "3\t2\t1");
}

void WindowTest::showsAValueInEveryMode() {
    Driver user(write("g (float[1, 3, 8, 3] x) => (float[1, 3, 8, 3] y) { y = Neg (x) }"));
    user.press(Qt::Key_F5);
    auto& mode = inValues<QComboBox>(user, "valueMode");
    QWidget& view = *mode.parentWidget();
    const auto page = [&] { return view.grab(view.rect().adjusted(0, mode.height() + 4, 0, 0)).toImage(); };
    std::vector<QImage> pages{page()};
    for (std::size_t next = 1; next < tensorModeNames.size(); ++next) {
        QTest::keyClick(&mode, Qt::Key_Down);
        QCOMPARE(mode.currentText(), tensorModeNames[next]);
        Driver::waitUntil([&] { return !std::ranges::contains(pages, page()); });
        pages.push_back(page());
    }

    writeFile(*m_folder / "labels.txt", "\xEF\xBB\xBF<b>cat\r\n\r\n dog \r\nbird");
    user.workspace().runSetup().changeSettings(
        [this](RunSettings& settings) { settings.labels = *m_folder / "labels.txt"; });
    auto& top = inValues<QTreeView>(user, "Largest elements");
    Driver::waitUntil([&top] { return top.model()->columnCount() == 3; });
    const std::vector<double> numbers = user.shownNumbers();
    QCOMPARE(cellOf(top, 0, 2),
             (std::array{"<b>cat", "dog", "bird"}[(std::ranges::max_element(numbers) - numbers.begin()) % 3]));
}

void WindowTest::comparesAndDiffsWithTheModelAsOpened() {
    Driver user(write(R"(g (float[8] x) => (float[8] y) { [first] a = Neg (x)
        [leaky] b = LeakyRelu <alpha = 0.5> (a)
        [last] y = Exp (b) })"));
    user.workspace().commands().perform({"set-attr", "leaky", "alpha", "0.25"});
    user.workspace().commands().perform({"rename", "a", "renamed"});
    user.search("Compare with the original");
    QVERIFY(
        user.find<QLabel>("findings").text().startsWith("The first divergence is in \"b\", from LeakyRelu \"leaky\""));
    QCOMPARE(user.workspace().selection().node(), findNode(user.model(), {}, "leaky"));
    QCOMPARE(user.workspace().highlights().colouring(), Colouring::Comparison);
    QVERIFY(user.find("heatLegend").accessibleName().contains("dB"));
    const auto& table = user.find<QTreeView>("Differences");
    QCOMPARE(cellOf(table, 0, 3), "equal");
    QVERIFY(cellOf(table, 2, 1) != "0");
    QCOMPARE(cellOf(table, 2, 4), "0");

    user.click(user.find("compareStructure"));
    QVERIFY(user.window().findChild<QWidget*>("heatLegend")->isHidden());
    QCOMPARE(table.model()->rowCount(), 1);
    QCOMPARE(cellOf(table, 0, 2), "alpha: 0.5 → 0.25");
}

} // namespace graft::testing

#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"

#include <QLabel>
#include <QTreeWidget>

namespace graft::testing {

void WindowTest::saysWhichInputsAreDerivedAndWhichMadeUp() {
    Driver user(write(R"(g (int64[B, S] input_ids, int64[B, S] position_ids, float[2] noise) => (int64[B, S] y) {
        y = Add (input_ids, position_ids) })"));
    user.search("Run inputs");
    user.click(user.find("inputValues"));
    user.type("int32[3] 10, 20, 30");
    user.press(Qt::Key_Return);

    const auto& table = user.find<QTreeWidget>("inputs");
    constexpr int sourceColumn = 2;
    constexpr int resultColumn = 3;
    Driver::waitUntil([&table] { return table.topLevelItem(0)->text(resultColumn) == "int64 1×3"; });
    QCOMPARE(table.topLevelItem(1)->text(sourceColumn), "Derived: counted from 0");
    QCOMPARE(table.topLevelItem(2)->text(sourceColumn), "Made up");
    QVERIFY(user.find<QLabel>("inputNotes").text().contains("holds int32 1×3"));

    user.press(Qt::Key_F5, Qt::ControlModifier);
    QCOMPARE(user.shownNumbers(), (std::vector{10.0, 21.0, 32.0}));
    QVERIFY(user.workspace().run().status().endsWith(R"(Made up "noise". Derived "position_ids".)"));
}

} // namespace graft::testing

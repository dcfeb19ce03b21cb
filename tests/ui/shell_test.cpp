#include "core/document/journal/recovery.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/look/settings.h"
#include "ui/look/theme.h"

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QDockWidget>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QProcess>
#include <QTabWidget>

namespace graft::testing {
namespace {

constexpr const char* single = "g (float[2, 3] x) => (float[2, 3] y) { [act] y = Relu (x) }";

void makeTwoEdits(Driver& user) {
    user.click(user.header("act"));
    user.fill("output Y", "<b>result");
    user.fill("Node name", "renamed");
}

} // namespace

int editAndWait(const std::filesystem::path& model) {
    Driver user(model);
    makeTwoEdits(user);
    std::puts("edited");
    std::fflush(stdout);
    return QApplication::exec();
}

void WindowTest::opensTheSampleAndDroppedFilesInTabs() {
    Driver user;
    user.click(user.find("sample"));
    QVERIFY(user.workspace().document().problems().empty());
    user.press(Qt::Key_F5);
    QCOMPARE(user.workspace().run().phase(), RunPhase::Finished);

    const QString path = pathText(write(single));
    QMimeData files;
    files.setUrls({QUrl::fromLocalFile(path)});
    QDragEnterEvent enter(QPointF(800, 400), Qt::CopyAction, &files, Qt::LeftButton, {});
    QCoreApplication::sendEvent(user.window().windowHandle(), &enter);
    QDropEvent drop(QPointF(800, 400), Qt::CopyAction, &files, Qt::LeftButton, {});
    QCoreApplication::sendEvent(user.window().windowHandle(), &drop);
    user.settle();
    QCOMPARE(user.window().findChild<QTabWidget*>()->count(), 2);
    QCOMPARE(user.window().windowTitle(), "model.onnx — Graft");
    QCOMPARE(Settings().recentFiles(), QStringList{path});
}

void WindowTest::tellsWhyAFileDoesNotOpen() {
    Driver user;
    writeFile(*m_folder / "empty.onnx", "");
    user.answerNext("OK");
    user.window().open(*m_folder / "empty.onnx");
    QTRY_VERIFY(user.lastMessage.contains("empty.onnx is empty"));
    QVERIFY(user.find("sample").isVisible());
}

void WindowTest::asksBeforeClosingWithUnsavedEdits() {
    const std::filesystem::path path = write(single);
    Driver user(path);
    makeTwoEdits(user);
    user.answerNext("Cancel");
    QVERIFY(!user.window().close());
    QVERIFY(user.workspace().document().isModified());

    // Text that was typed and not yet entered is an edit too.
    Driver::waitUntil([&user] { return user.window().isActiveWindow(); });
    user.click(user.find("Node name"));
    user.type(" again");
    user.answerNext("Save");
    user.press(Qt::Key_W, Qt::ControlModifier);
    QVERIFY(!user.window().canvas());
    QCOMPARE(openModel(path).model.nodesNamed("renamed again").size(), 1);
}

void WindowTest::offersEditsBackAfterAKill() {
    const std::filesystem::path path = write(single);
    QProcess victim;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("GRAFT_TEST_EDIT_AND_WAIT", pathText(path));
    victim.setProcessEnvironment(environment);
    victim.start(QCoreApplication::applicationFilePath());
    QVERIFY(victim.waitForReadyRead(60'000));
    victim.kill();
    victim.waitForFinished();

    Driver user;
    user.answerNext("Recover");
    user.window().offerRecoveries();
    user.settle();
    QVERIFY(user.lastMessage.contains("2 unsaved edits to model.onnx"));
    QCOMPARE(findNode(user.model(), {}, "@<b>result"), findNode(user.model(), {}, "renamed"));
    QVERIFY(user.workspace().document().isModified());
    QVERIFY(findRecoveries().empty());
}

void WindowTest::editsEachKindOfAttribute() {
    Driver user(write(R"(g (float[1, 1, 5, 5] x) => (int64[1, 1, 3, 3] y) {
        [pool] a = MaxPool <kernel_shape = [3, 3], strides = [2, 2]> (x)
        [cast] y = Cast <to = 7> (a) })"));
    user.click(user.header("pool"));
    QCOMPARE(user.find<QLineEdit>("storage_order").placeholderText(), "0 (default)");
    user.fill("strides", "three");
    QCOMPARE(user.find("strides").property("refused"), true);
    user.fill("strides", "");
    QCOMPARE(user.typeOf("y"), "int64 1×1×3×3");
    user.fill("kernel_shape", "[2, 2]");
    user.fill("strides", "2 2");
    QCOMPARE(user.typeOf("y"), "int64 1×1×2×2");
    user.find<QCheckBox>("ceil_mode").setFocus();
    user.press(Qt::Key_Space);
    QCOMPARE(user.typeOf("y"), "int64 1×1×3×3");
    QCOMPARE(user.find<QComboBox>("auto_pad").currentText(), "NOTSET");
    QVERIFY(user.find<QComboBox>("auto_pad").property("isDefault").toBool());

    user.click(user.header("cast"));
    user.find<QComboBox>("to").setFocus();
    user.press(Qt::Key_Up);
    QCOMPARE(user.typeOf("y"), "int32 1×1×3×3");

    user.search("x");
    user.fill("Shape", "n, 1, 8, 8");
    QCOMPARE(user.typeOf("y"), "int32 n×1×4×4");
}

void WindowTest::remembersItsPanelsAndTheme() {
    const std::filesystem::path path = write(single);
    {
        Driver user(path);
        user.search("light theme");
        QMainWindow& workbench = *user.window().findChild<QMainWindow*>();
        workbench.addDockWidget(Qt::TopDockWidgetArea, workbench.findChild<QDockWidget*>("History"));
        QVERIFY(user.window().close());
    }
    Theme::dark().apply();
    Driver user(path);
    const QMainWindow& workbench = *user.window().findChild<QMainWindow*>();
    QCOMPARE(workbench.dockWidgetArea(workbench.findChild<QDockWidget*>("History")), Qt::TopDockWidgetArea);
    QCOMPARE(user.canvas().grab().toImage().pixelColor(2, 2), Theme::light().canvas);
}

void WindowTest::drawsTheFileDialogsArrowsInTheTextColour() {
    for (const Theme* theme : {&Theme::light(), &Theme::dark()}) {
        theme->apply();
        QFileDialog dialog;
        dialog.setOption(QFileDialog::DontUseNativeDialog);
        for (const char* name : {"backButton", "forwardButton", "toParentButton"}) {
            const QImage arrow = dialog.findChild<QAbstractButton*>(name)->icon().pixmap(32).toImage();
            QCOMPARE(arrow.pixelColor(arrow.rect().center()), theme->text);
        }
    }
}

} // namespace graft::testing

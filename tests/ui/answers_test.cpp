#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"

#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableWidget>
#include <QTextBrowser>
#include <QTreeView>

namespace graft::testing {
namespace {

std::filesystem::path writeExport(const QString& kind, const std::filesystem::path& folder) {
    runPython("write_export.py", {kind, pathText(folder)});
    return folder / "model.onnx";
}

void dropFile(Driver& user, const std::filesystem::path& path) {
    QMimeData files;
    files.setUrls({QUrl::fromLocalFile(pathText(path))});
    const QPointF middle = user.window().rect().center();
    QDragEnterEvent enter(middle, Qt::CopyAction, &files, Qt::LeftButton, {});
    QCoreApplication::sendEvent(user.window().windowHandle(), &enter);
    QDropEvent drop(middle, Qt::CopyAction, &files, Qt::LeftButton, {});
    QCoreApplication::sendEvent(user.window().windowHandle(), &drop);
    user.settle();
}

void tryText(Driver& user, const QString& text) {
    user.press(Qt::Key_T, Qt::ControlModifier | Qt::ShiftModifier);
    user.type(text);
    user.press(Qt::Key_Return);
}

QString bestAnswer(Driver& user) {
    return user.find("scoreBars").accessibleDescription().section(", ", 0, 0);
}

} // namespace

void WindowTest::answersATypedTextAndFollowsAnEdit() {
    const std::filesystem::path model = writeExport("judge", *m_folder / "judge");
    {
        Driver user(model);
        tryText(user, "a good film");
        QCOMPARE(bestAnswer(user), "POSITIVE 73.1 %");
        QVERIFY(user.find<QLabel>("trySummary").text().startsWith("5 tokens."));
        QCOMPARE(user.workspace().run().phase(), RunPhase::Stopped);

        user.workspace().commands().start({"set-cell", "table", "5,1", "-1"});
        user.settle();
        // A slow machine leaves the answer marked as out of date, for the user to run again.
        QVERIFY(user.workspace().tryout().isStale() || bestAnswer(user) == "NEGATIVE 73.1 %");
        user.workspace().tryout().answer();
        user.settle();
        QCOMPARE(bestAnswer(user), "NEGATIVE 73.1 %");
        user.workspace().document().undo();
        user.settle();
    }
    Driver later(model);
    later.press(Qt::Key_T, Qt::ControlModifier | Qt::ShiftModifier);
    QCOMPARE(later.find<QPlainTextEdit>("tryText").toPlainText(), "a good film");
    later.press(Qt::Key_F5, Qt::ControlModifier);
    QCOMPARE(later.shownNumbers(), (std::vector{0.0, 1.0}));
}

void WindowTest::answersADroppedPictureAndLetsItsSettingsBeOverruled() {
    writeFile(*m_folder / "config.json", R"({"id2label": {"0": "<b>red", "1": "green", "2": "blue"}})");
    writeFile(*m_folder / "preprocessor_config.json", R"({"image_processor_type": "ViTImageProcessor", "size": 4})");
    QImage photo(20, 10, QImage::Format_RGB32);
    photo.fill(Qt::red);
    QVERIFY(photo.save(pathText(*m_folder / "photo.png")));
    Driver user(write(R"(g (float[N, 3, H, W] x) => (float[N, 3] logits) <int64[2] axes = {2, 3}> {
        logits = ReduceMean <keepdims = 0> (x, axes) })"));
    dropFile(user, *m_folder / "photo.png");
    QCOMPARE(bestAnswer(user), "<b>red 78.7 %");
    QVERIFY(user.find("answerPicture").height() > 0);

    QTimer::singleShot(0, &user.window(), [&user] {
        auto* dialog = user.window().findChild<QDialog*>("companionDialog");
        auto* table = dialog->findChild<QTableWidget*>();
        table->item(table->findItems("do_normalize", Qt::MatchExactly).front()->row(), 1)->setText("false");
        QTest::keyClick(dialog, Qt::Key_Return);
    });
    user.find<QPushButton>("trySettings").click();
    user.settle();
    QCOMPARE(bestAnswer(user), "<b>red 57.6 %");

    QTimer::singleShot(0, &user.window(), [&user] {
        auto* dialog = user.window().findChild<QDialog*>("companionDialog");
        dialog->findChild<QComboBox*>("addSetting")->setEditText("top = 2");
        QTest::keyClick(dialog, Qt::Key_Return);
    });
    user.find<QPushButton>("trySettings").click();
    user.settle();
    QCOMPARE(user.workspace().runSetup().settings().companions.settings.at("top"), "2");

    writeFile(*m_folder / "broken.png", "no picture");
    dropFile(user, *m_folder / "broken.png");
    QVERIFY(user.find<QLabel>("tryFailure").text().contains("broken.png"));
}

void WindowTest::generatesAndStepsThroughThePassOfAToken() {
    Driver user(writeExport("decoder", *m_folder / "decoder"));
    tryText(user, "the film is");
    user.find<QPushButton>("generate").click();
    user.settle();
    const TokenIds tokens = user.workspace().tryout().generated()->generation.value_or(Generation()).tokens;
    QCOMPARE(tokens.size(), 20);

    Q_EMIT user.find<QTextBrowser>("generatedText").anchorClicked(QUrl("6"));
    user.settle();
    QCOMPARE(user.workspace().run().phase(), RunPhase::Paused);
    user.press(Qt::Key_F5);
    const SeenValue logits = user.workspace().run().seen()[findValue(user.model(), {}, "logits")];
    QCOMPARE(logits.summary->statistics.highestAt, static_cast<std::size_t>(tokens[5]));

    user.workspace().runSetup().changeSettings(
        [&user](RunSettings& settings) { settings.breakpoints.add(user.model(), "node=wave"); });
    user.find<QPushButton>("generate").click();
    user.settle();
    QCOMPARE(user.currentNode(), "wave");
    QVERIFY(user.find<QLabel>("generationSummary").text().contains("token 1"));
}

void WindowTest::namesTheAxesOfAValueByItsTokens() {
    Driver user(writeExport("decoder", *m_folder / "decoder"));
    tryText(user, "the film is");
    user.press(Qt::Key_F5, Qt::ControlModifier);
    user.search("logits");
    QCOMPARE(user.shownNumbers().size(), 3 * 20);
    Driver::waitUntil([&user] { return user.table().rowHeading(1) == "[0, film, :]"; });
    QCOMPARE(user.table().columnHeading(5), "good");
}

void WindowTest::evaluatesADroppedTableAndLoadsASampleThatChanged() {
    Driver user(writeExport("judge", *m_folder / "judge"));
    writeFile(*m_folder / "samples.csv", "text,label\nbad plot,0\ngood film,1\n,1\nbad,0\n");
    dropFile(user, *m_folder / "samples.csv");
    QVERIFY(user.find<QLabel>("evalFigures").text().contains("100.0 %"));
    QVERIFY(user.find<QLabel>("evalFindings").text().contains("leave out 1 sample"));

    user.workspace().commands().start({"set-cell", "table", "5,1", "-1"});
    user.settle();
    QCOMPARE(user.find<QComboBox>("evalAgainst").currentText(), "With the original");
    user.click(user.find("evaluate"));
    QVERIFY(user.find<QLabel>("evalFigures").text().contains("66.7 %"));
    auto& table = user.find<QTreeView>("Samples to look at");
    const QModelIndex changed = table.model()->match(table.model()->index(0, 1), Qt::DisplayRole, "good film").value(0);
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(changed).center());
    user.settle();
    QCOMPARE(bestAnswer(user), "NEGATIVE 73.1 %");
    user.press(Qt::Key_F5, Qt::ControlModifier);
    QCOMPARE(user.shownNumbers(), (std::vector{0.0, -1.0}));
}

} // namespace graft::testing

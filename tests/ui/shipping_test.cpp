#include "core/document/clips.h"
#include "core/edit/recipe.h"
#include "core/io/save.h"
#include "core/io/state_folder.h"
#include "core/surgery/regions.h"

#include "core/model/naming.h"

#include "core/surgery/constants.h"
#include "core/tensor/tensor_math.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/workspace/revealing.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace graft::testing {
namespace {

constexpr const char* layers = R"(
g (float[1, 4] x) => (float[1, 4] y) <float[4] w = {1, 2, 3, 4}, int64[2] fixed = {1, 4}> {
    [gate] s = Sigmoid (x)
    [product] a = Mul (x, s)
    [scale] b = Mul (a, w)
    [gate2] t = Sigmoid (b)
    [product2] c = Mul (t, b)
    [flat] y = Reshape (c, fixed)
})";

std::vector<std::string> commands(Driver& user) {
    return user.workspace().document().commands();
}

void typeInConsole(Driver& user, const QString& line) {
    user.press(Qt::Key_J, Qt::ControlModifier);
    user.type(line);
    if (QWidget* completions = QApplication::activePopupWidget())
        completions->close();
    QTest::keyClick(&user.find("console"), Qt::Key_Return);
    user.settle();
}

void applyDialog(Driver& user) {
    user.find<QPushButton>("apply").click();
    user.settle();
}

void waitForOutcome(Driver& user, const QString& text) {
    Driver::waitUntil([&] { return user.find<QLabel>("outcome").text().contains(text); });
}

const Verification& lastVerification(Driver& user) {
    Driver::waitUntil([&user] { return !user.workspace().verifier().busy(); });
    return *user.workspace().verifier().resultOf(user.workspace().document().editor().steps().back().serial);
}

} // namespace

void WindowTest::opensADialogOrRunsForEveryCommandInTheMenus() {
    Driver user(write(layers));
    user.click(user.header("scale"));
    int dialogs = 0;
    for (const Command& command : commandTable()) {
        const QList<QAction*> actions = user.window().findChildren<QAction*>();
        const auto action = std::ranges::find(actions, QString::fromUtf8(command.name),
                                              [](const QAction* each) { return each->property("command").toString(); });
        QCOMPARE(action != actions.end(), !command.menu.empty());
        if (command.menu.empty())
            continue;
        (*action)->trigger();
        user.settle();
        if (!command.parameters.empty() || !command.options.empty())
            dialogs += user.find("commandDialog").close() ? 1 : 0;
    }
    QCOMPARE_GT(dialogs, 30);
}

void WindowTest::setsTheBatchInADialogAndVerifiesIt() {
    Driver user(write(layers));
    user.search("set-batch");
    user.find<QLineEdit>("Size or name").setText("1,2");
    waitForOutcome(user, "neither a size nor a name");
    user.find<QLineEdit>("Size or name").setText("n");
    waitForOutcome(user, "Mended 1 hard-coded size");
    QVERIFY(commands(user).empty());
    applyDialog(user);
    QCOMPARE(user.typeOf("y"), "float32 n×4");
    QCOMPARE(commands(user), std::vector<std::string>{"set-batch n"});
    QCOMPARE(lastVerification(user).result, Verification::Result::Passed);
    QVERIFY(lastVerification(user).text.ends_with("Each sample of a batch of 3 equals its own run."));
}

void WindowTest::offersTheOpsetReportsAChangeAndUndoesIt() {
    Driver user(write(layers));
    user.search("unfold all");
    user.press(Qt::Key_F);
    user.click(user.header("gate"));
    user.click(user.header("product"), Qt::ShiftModifier);
    user.press(Qt::Key_M);
    QCOMPARE(user.workspace().selectedNodes().size(), 4U);
    revealNodes(user.workspace(), {findNode(user.model(), {}, "gate"), findNode(user.model(), {}, "product")});
    user.search("replace by structure");
    user.find<QLineEdit>("With").setText("Gelu");
    user.find<QAbstractButton>("All").click();
    waitForOutcome(user, "needs opset 20");
    user.find<QPushButton>("convert").click();
    const Editor& editor = user.workspace().document().editor();
    Driver::waitUntil([&editor] { return editor.canRedo(); });
    user.settle();
    QVERIFY(user.find<QLabel>("verification")
                .text()
                .startsWith("\"replace gate product --all --with Gelu\" fails, and is undone."));
    QCOMPARE(commands(user), std::vector<std::string>{"set-opset 20"});

    user.workspace().document().redo();
    user.settle();
    QCOMPARE(commands(user).size(), 2U);
    user.click(user.find("undoFailed"));
    QCOMPARE(commands(user), std::vector<std::string>{"set-opset 20"});
}

void WindowTest::copiesBetweenTabsWithWeightsAndReplaysThePaste() {
    saveModel(twoLayers(), *m_folder / "layers.onnx");
    Driver user(*m_folder / "layers.onnx");
    const Model source = user.model();
    user.canvas().setFocus();
    user.press(Qt::Key_A, Qt::ControlModifier);
    user.press(Qt::Key_C, Qt::ControlModifier);
    QVERIFY(QApplication::clipboard()->text().contains("= MatMul ("));
    user.press(Qt::Key_N, Qt::ControlModifier);
    user.settle();
    QCOMPARE(user.model().nodeCount(), 0U);
    user.press(Qt::Key_V, Qt::ControlModifier);
    QCOMPARE(user.workspace().selectedNodes().size(), 2U);
    const auto weightOf = [](const Model& model) {
        return std::string(loadConstant(model, findValue(model, {}, "w")).bytes.view());
    };
    QCOMPARE(weightOf(user.model()), weightOf(source));

    std::filesystem::create_directory(*m_folder / "old");
    writeRecipe(*m_folder / "old/paste.graft", commands(user));
    std::filesystem::rename(*m_folder / "old", *m_folder / "moved");
    std::filesystem::remove_all(stateFolder("clips"));
    Editor replay(emptyModel(), workerRuntimes());
    applyRecipe(replay, *m_folder / "moved/paste.graft");
    QCOMPARE(weightOf(replay.model()), weightOf(source));
}

void WindowTest::cutsPastesAndEditsAsText() {
    Driver user(write(layers));
    user.click(user.header("scale"));
    user.press(Qt::Key_X, Qt::ControlModifier);
    QCOMPARE(user.typeOf("b"), "?");
    user.press(Qt::Key_V, Qt::ControlModifier);
    QCOMPARE(user.inputOf("scale", 0), "a");
    QCOMPARE(user.typeOf("b"), "float32 1×4");

    user.search("edit as text");
    auto& text = user.find<QPlainTextEdit>("Text");
    QCOMPARE(text.toPlainText(), "[scale] b = Mul (a, w)\n");
    text.setPlainText("[scale] b = Mul (a, w");
    waitForOutcome(user, "Line 1, column 22");
    text.setPlainText("[scale] b = Mul (a, fixed)");
    waitForOutcome(user, "This leaves Mul \"scale\" wrong");
    text.setPlainText("[scale] b = Div (a, w)");
    applyDialog(user);
    QCOMPARE(user.model().node(findNode(user.model(), {}, "scale")).opType(), "Div");
}

void WindowTest::editsInTheConsoleAndInATable() {
    Driver user(write(layers));
    typeInConsole(user, "scale-weight v 2");
    QVERIFY(user.find<QPlainTextEdit>("consoleLog").toPlainText().contains("There is no value \"v\""));
    typeInConsole(user, "scale-weight w 2");
    const ValueId weight = findValue(user.model(), {}, "w");
    user.workspace().runFollower().requestValue(weight);
    user.settle();
    user.click(user.table());
    user.press(Qt::Key_Home);
    user.press(Qt::Key_Right);
    user.press(Qt::Key_Right);
    user.type("0.5");
    user.press(Qt::Key_Return);
    QCOMPARE(numbersIn(user.table().tensor()), (std::vector{2.0, 4.0, 0.5, 8.0}));
    QCOMPARE(commands(user), (std::vector<std::string>{"scale-weight w 2", "set-cell w 2 0.5"}));
}

void WindowTest::replaysItsEditsOnAFileThatWasReplaced() {
    Driver user(write(layers));
    typeInConsole(user, "set-batch n");
    user.press(Qt::Key_S, Qt::ControlModifier);
    typeInConsole(user, "rename y result");
    user.answerNext("Reload and replay 1 unsaved edit");
    write(QString(layers).replace("Sigmoid", "Tanh").toStdString());
    Driver::waitUntil([&user] { return !user.lastMessage.isEmpty(); });
    user.settle();
    QCOMPARE(user.model().node(findNode(user.model(), {}, "gate")).opType(), "Tanh");
    QCOMPARE(user.typeOf("result"), "float32 1×4");
    QVERIFY(user.lastMessage.contains("What you saved (1 edit) is not made again"));
}

} // namespace graft::testing

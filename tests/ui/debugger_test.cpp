#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/debug/value_actions.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/revealing.h"

#include <QCheckBox>
#include <QDirListing>
#include <QLabel>
#include <QTreeWidget>

#include <QApplication>
#include <csignal>

namespace graft::testing {
namespace {

using State = RunPhase;

constexpr const char* chain = R"(g (float[2] x) => (float[2] y) <float[2] w = {1, 5}> {
    [minus] a = Sub (x, w)
    [leaky] b = LeakyRelu <alpha = 0.5> (a)
    [root] c = Sqrt (b)
    [end] y = Neg (c) })";

QStringList rowsOf(Driver& user, const QString& list, int column = 0) {
    const auto& tree = user.find<QTreeWidget>(list);
    QStringList rows;
    for (int row = 0; row < tree.topLevelItemCount(); ++row)
        rows.append(tree.topLevelItem(row)->text(column));
    return rows;
}

void typeInput(Driver& user, const QString& elements) {
    user.search("Run inputs");
    user.click(user.find("inputValues"));
    user.type(elements);
    user.press(Qt::Key_Return);
}

void useSharedInputs(Driver& user, const std::string& name) {
    user.workspace().runSetup().changeComputation(
        [&name](RunSettings& settings) { settings.inputs().set = sharedInputs(name); });
}

/// 0 if this process has none.
int workerId() {
    for (const QDirListing::DirEntry& task : QDirListing("/proc/self/task")) {
        QFile children(task.filePath() + "/children");
        if (const int id = children.open(QIODevice::ReadOnly) ? children.readAll().split(' ').front().toInt() : 0)
            return id;
    }
    return 0;
}

} // namespace

void WindowTest::stepsIntoSilerosBranches() {
    if (skipsSharedTests())
        QSKIP("../shared is absent");
    Driver user(sharedModel("silero-vad"));
    useSharedInputs(user, "silero-vad");
    const RunController& run = user.workspace().run();
    for (int step = 0; step < 200 && run.pause().stack.size() < 3; ++step)
        user.press(Qt::Key_F11);
    QCOMPARE(user.workspace().view().trail().size(), 3);
    QCOMPARE(user.workspace().graph(), user.model().node(run.currentNode()).graph);
    QCOMPARE(user.workspace().selection().node(), run.currentNode());
    const QStringList stack = rowsOf(user, "Call stack");
    QCOMPARE(stack.size(), 3);
    QVERIFY(stack[1].startsWith("then_branch: If"));
    QVERIFY(stack[2].startsWith("main: If"));

    for (const std::size_t depth : {2, 1}) {
        user.press(Qt::Key_F11, Qt::ShiftModifier);
        QCOMPARE(user.workspace().view().trail().size(), depth);
        QCOMPARE(user.model().node(run.currentNode()).opType(), "If");
    }
    user.press(Qt::Key_F5);
    QCOMPARE(run.phase(), State::Finished);
    const Tensor expected = readDatumFile(sharedInputs("silero-vad") / "output_0.pb", nullptr).datum.tensor;
    QCOMPARE_LT(std::abs(user.shownNumbers().at(0) - expected.numberAt(0)), 1e-5);
}

void WindowTest::stepsIntoMaskRcnnsLoop() {
    if (skipsSharedTests())
        QSKIP("../shared is absent");
    Driver user(sharedModel("mask-rcnn-nms-loop"));
    useSharedInputs(user, "mask-rcnn-nms-loop");
    const RunController& run = user.workspace().run();
    const NodeId loop = *std::ranges::find_if(user.model().nodes(user.model().main()),
                                              [&user](NodeId id) { return user.model().node(id).is("Loop"); });
    reveal(user.workspace(), loop);
    user.settle();
    user.press(Qt::Key_F10, Qt::ControlModifier);
    QCOMPARE(run.currentNode(), loop);
    user.press(Qt::Key_F11);
    QCOMPARE(user.workspace().graph(), user.model().node(loop).bodies.front());
    QVERIFY(rowsOf(user, "Call stack").front().startsWith("iteration 0 of "));

    user.press(Qt::Key_F9);
    user.press(Qt::Key_F5);
    QVERIFY(rowsOf(user, "Call stack").front().startsWith("iteration 1 of "));
    user.press(Qt::Key_F7);
    QVERIFY(rowsOf(user, "Call stack").front().startsWith("iteration 0 of "));
    user.press(Qt::Key_F9, Qt::ControlModifier | Qt::ShiftModifier);
    user.press(Qt::Key_F11, Qt::ShiftModifier);
    QCOMPARE(run.currentNode(), loop);
    user.press(Qt::Key_F5);
    QCOMPARE(run.phase(), State::Finished);
}

void WindowTest::survivesAKilledWorkerAndStopsAtOnce() {
    Driver user(write(R"(g (bool go) => (bool y) {
        [before] a = Identity (go)
        [forever] y = Loop ("", a, a) <body = b (int64 i, bool c, bool v) => (bool d, bool w) { d = Identity (c)
                                                                                                w = Identity (v) }> })"));
    user.workspace().commands().perform({"rename", "y", "edited"});
    const RunController& run = user.workspace().run();
    const auto hang = [&user] {
        user.press(Qt::Key_F10);
        QTest::keyClick(user.window().windowHandle(), Qt::Key_F5);
        Driver::waitUntil([&user] { return user.find<QLabel>("activity").text().startsWith("Running"); });
    };
    hang();
    QVERIFY(workerId() > 0);
    ::kill(workerId(), SIGKILL);
    user.settle();
    QCOMPARE(user.currentNode(), "forever");
    QVERIFY(user.find<QLabel>("runFailure").text().contains("was killed, most likely for lack of memory"));
    QCOMPARE(user.workspace().document().commands(), std::vector<std::string>{"rename y edited"});

    user.press(Qt::Key_F5, Qt::ShiftModifier);
    hang();
    QTest::keyClick(user.window().windowHandle(), Qt::Key_F5, Qt::ShiftModifier);
    QVERIFY(!run.busy() && run.phase() == State::Stopped);
    Driver::waitUntil([] { return workerId() == 0; });
}

void WindowTest::breaksOverwritesAndWatches() {
    Driver user(write(chain));
    typeInput(user, "5, 1");
    user.click(user.header("end"));
    user.press(Qt::Key_W);
    user.click(user.find("Break on NaN"));
    user.press(Qt::Key_F5);
    QCOMPARE(user.currentNode(), "root");
    QCOMPARE(rowsOf(user, "Watch", 1), QStringList{"not computed yet"});
    user.search("Color by NaN");
    QVERIFY(user.workspace().highlights().marks().tints);

    user.press(Qt::Key_F7);
    QCOMPARE(user.shownNumbers(), (std::vector{4.0, -2.0}));
    QTimer::singleShot(0, [] {
        QTest::keyClicks(QApplication::activeModalWidget()->focusWidget(), "9, 16");
        QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Return);
    });
    askToOverwrite(user.workspace(), findValue(user.model(), {}, "b"), &user.window());
    user.press(Qt::Key_Escape);
    user.press(Qt::Key_F5);
    QCOMPARE(user.shownNumbers(), (std::vector{-3.0, -4.0}));
    user.search("Break on a condition");
    QVERIFY(rowsOf(user, "Watch", 1).front().startsWith("[-3, -4]"));
    QVERIFY(!user.workspace().document().isModified());

    user.press(Qt::Key_F5, Qt::ControlModifier | Qt::ShiftModifier);
    QCOMPARE(user.currentNode(), "minus");
    user.click(user.header("leaky"));
    user.press(Qt::Key_F9);
    user.press(Qt::Key_F5);
    QCOMPARE(user.currentNode(), "leaky");
    QCOMPARE(user.shownNumbers(), (std::vector{4.0, -2.0}));
}

void WindowTest::showsAClickedEdgeAndWhatAnEditMadeStale() {
    Driver user(write(chain));
    typeInput(user, "5, 1");
    const auto rangeOf = [&user](const char* name) {
        return user.workspace().highlights().marks().rangeOf(findValue(user.model(), {}, name));
    };
    user.click((user.outputPort("leaky") + user.inputPort("root", 0)) / 2);
    QCOMPARE(user.shownNumbers(), (std::vector{4.0, -2.0}));
    QCOMPARE(rangeOf("a").text, "[4, -4]");
    QCOMPARE(rangeOf("c").text, "");

    user.press(Qt::Key_F5);
    user.click(user.header("leaky"));
    user.fill("alpha", "0.25");
    QCOMPARE(user.shownNumbers(), (std::vector{4.0, -1.0}));
    QVERIFY(!rangeOf("a").isStale && !rangeOf("b").isStale);
    QVERIFY(rangeOf("c").isStale && rangeOf("y").isStale);
}

void WindowTest::stepsOverAFoldedGroup() {
    Driver user(write(chain));
    user.click(user.header("leaky"));
    user.click(user.header("root"), Qt::ShiftModifier);
    arranging::groupSelection(user.workspace(), "middle");
    user.settle();
    user.press(Qt::Key_BracketLeft, Qt::ControlModifier);
    const RunController& run = user.workspace().run();
    for (const auto& [key, node] :
         {std::pair(Qt::Key_F10, "minus"), {Qt::Key_F10, "root"}, {Qt::Key_F7, "minus"}, {Qt::Key_F10, "root"}}) {
        user.press(key);
        QCOMPARE(run.currentNode(), findNode(user.model(), {}, node));
    }
    QVERIFY(user.workspace().selection().single().group());
    user.press(Qt::Key_F11);
    QCOMPARE(user.workspace().selection().node(), findNode(user.model(), {}, "leaky"));
}

void WindowTest::stopsAtAFailingKernel() {
    Driver user(write(R"(g (float[N] x) => (float[2, 2] y) <int64[2] s = {2, 2}> { [before] t = Neg (x)
                                                                                     [fold] y = Reshape (t, s) })"));
    typeInput(user, "1, 2, 3");
    user.press(Qt::Key_F5);
    QCOMPARE(user.currentNode(), "fold");
    QVERIFY(user.find<QLabel>("runFailure").text().contains("cannot be reshaped"));
    QCOMPARE(user.shownNumbers(), (std::vector{-1.0, -2.0, -3.0}));
    user.workspace().run().saveReproducer(user.workspace().run().currentNode(), *m_folder / "case");
    user.settle();
    QCOMPARE(readDatumFile(*m_folder / "case/test_data_set_0/input_0.pb", nullptr).datum.tensor.numberAt(2), -3);
}

void WindowTest::remembersTypedInputs() {
    const std::filesystem::path path = write(chain);
    {
        Driver user(path);
        typeInput(user, "1, 2, 3");
        Driver::waitUntil([&user] { return user.window().findChild<QLabel*>("inputRefusal")->isVisible(); });
        QVERIFY(user.find<QLabel>("inputRefusal").text().contains("takes float32 2"));
        user.find("inputs").setFocus();
        user.type("5, 14");
        user.press(Qt::Key_Return);
    }
    Driver user(path);
    user.press(Qt::Key_F5, Qt::ControlModifier);
    QCOMPARE(user.shownNumbers(), (std::vector{-2.0, -3.0}));
}

void WindowTest::readsRunSettingsOfFormat1() {
    const std::filesystem::path path = write(chain);
    std::filesystem::remove_all(stateFolder("runs"));
    writeRunSettings(path, parseModel(chain), parseModel(chain), {});
    writeFile(*std::filesystem::directory_iterator(stateFolder("runs")),
              R"({"format": 1, "chosen_set": 1, "input_sets": [
        {"name": "Default"},
        {"name": "Mine", "set": "", "given": {"x": {"file": "", "text": "5, 14"}, "gone": {"text": "1"}}, "dims": {"N": 3},
         "seed": "7", "image": {"fit": "crop", "mean": "0.5"}}],
        "optimisation": "extended", "threads": 2, "session_options": {"a.b": "1"}, "budget": 1000000, "labels": "/labels.txt",
        "conditions": ["nan", "bound=100", "op=Div"], "breakpoints": [["main", "root"], ["main", "gone"]], "watches": [["main", "b"]]})");
    Driver user(path);
    const RunSettings& settings = user.workspace().runSetup().settings();
    QCOMPARE(std::tuple(settings.inputs().name, settings.inputs().seed, settings.inputs().dims.at("N")),
             std::tuple("Mine", 7U, 3));
    QVERIFY(settings.inputs().image.fit == ImageOptions::Fit::Crop && settings.inputs().image.mean == std::vector{0.5});
    QVERIFY(settings.runtime == (RuntimeOptions{RuntimeOptions::Optimisation::Extended, 2, {{"a.b", "1"}}}));
    QVERIFY(settings.budget == 1'000'000 && settings.labels == "/labels.txt");
    QCOMPARE(settings.breakpoints.conditionTexts(), (std::vector<std::string>{"nan", "bound=100", "op=Div"}));
    QCOMPARE(settings.watches, std::vector{findValue(user.model(), {}, "b")});
    user.press(Qt::Key_F5);
    QCOMPARE(user.currentNode(), "root");
    QCOMPARE(user.shownNumbers(), (std::vector{2.0, 3.0}));
}

} // namespace graft::testing

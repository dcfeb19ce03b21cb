#include "core/document/sample_model.h"
#include "core/model/naming.h"
#include "tests/support/random_edits.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/canvas/op_list.h"

#include <QLabel>
#include <QMimeData>
#include <QPushButton>

namespace graft::testing {
namespace {

constexpr const char* chainOfNodes =
    "g (float[2] x) => (float[2] y) { [first] a = Neg (x)\n [second] b = Relu (a)\n [sum] y = Add (b, x) }";

/// What a scene shows, apart from where.
QStringList contentOf(const Scene& scene) {
    QStringList lines;
    const auto name = [](BoxKey key) { return QString("%1/%2").arg(static_cast<int>(key.kind)).arg(key.index); };
    for (const auto& [key, box] : scene.boxes()) {
        // Edits do not regroup a scene.
        if (box.role == Box::Role::Frame)
            continue;
        QString line = name(key) + " " + box.title + " " + box.subtitle +
                       QString(" %1 %2").arg(box.inputs.size()).arg(box.outputs.size());
        for (const BoxRow& row : box.rows)
            line += " " + row.label + row.detail;
        lines.append(line);
    }
    for (const auto& [value, wire] : scene.wires()) {
        for (const Wire::Branch& branch : wire.branches) {
            const Box& sink = *scene.box(branch.sink);
            const bool arrives =
                (branch.line.back() - sink.inputPoint(sink.inputs.at(branch.port))).manhattanLength() < 1;
            const bool leaves = std::abs(wire.trunk.front().y() - scene.box(wire.source)->rect.bottom()) < 1;
            lines.append(name(wire.source) + " to " + name(branch.sink) +
                         QString(" %1 %2 %3").arg(branch.port).arg(arrives).arg(leaves));
        }
    }
    lines.sort();
    return lines;
}

} // namespace

void WindowTest::wiresPortToPortAndRefusesACycle() {
    Driver user(write(chainOfNodes));
    const auto before = user.places();
    user.drag(user.outputPort("first"), user.inputPort("sum", 1));
    QCOMPARE(user.inputOf("sum", 1), "a");
    user.drag(user.inputPort("sum", 0), user.outputPort("first"));
    QCOMPARE(user.inputOf("sum", 0), "a");

    user.drag(user.outputPort("sum"), user.inputPort("first", 0));
    QCOMPARE(user.inputOf("first", 0), "x");
    QVERIFY(user.find<QLabel>("notice").text().contains("cycle"));
    QCOMPARE(user.places(), before);
}

void WindowTest::insertsANodeThatIsDroppedOnAnEdge() {
    Driver user(write(chainOfNodes));
    user.doubleClick(user.header("second") - QPoint(260, 0));
    user.type("abs");
    user.press(Qt::Key_Return);
    QCOMPARE(user.inputOf("Abs", 0), "");
    const auto loose = user.places();

    user.drag(user.header("Abs"), user.outputPort("first") + QPoint(0, 30));
    QCOMPARE(user.inputOf("Abs", 0), "a");
    QCOMPARE(user.inputOf("second", 0), "Abs_output_0");
    QCOMPARE(user.box("Abs").rect.center().x(), user.box("first").rect.center().x());
    user.press(Qt::Key_Z, Qt::ControlModifier);
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.places(), loose);
}

void WindowTest::insertsAnOpThatIsDroppedFromThePalette() {
    Driver user(write(chainOfNodes));
    QMimeData op;
    op.setData(OpList::mimeType, "Tanh");
    const QPointF point = user.outputPort("sum") + QPoint(4, 30);
    QDragEnterEvent enter(point, Qt::CopyAction, &op, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&user.canvas(), &enter);
    QDropEvent drop(point, Qt::CopyAction, &op, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&user.canvas(), &drop);
    QCOMPARE(findNode(user.model(), {}, "@y"), findNode(user.model(), {}, "Tanh"));
    QCOMPARE(user.inputOf("Tanh", 0), "sum_output_0");
}

void WindowTest::deletesMendsAndBypasses() {
    Driver user(write(chainOfNodes));
    const auto before = user.places();
    const QPoint hole = user.header("second") + QPoint(50, 0);
    user.click(user.header("second"));
    user.press(Qt::Key_Delete);
    QVERIFY(user.workspace().highlights().marks().badges.at(user.box("sum").key).isError);
    user.drag(user.outputPort("first"), hole);
    QCOMPARE(user.inputOf("sum", 0), "a");
    QVERIFY(user.workspace().document().problems().empty());

    user.click(user.header("first"));
    user.press(Qt::Key_Delete, Qt::ShiftModifier);
    QCOMPARE(user.inputOf("sum", 0), "x");
    for (int step = 0; step < 3; ++step)
        user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.places(), before);

    user.click(user.outputPort("first") + QPoint(0, 30));
    user.press(Qt::Key_Delete);
    QCOMPARE(user.inputOf("second", 0), "");

    // Below its last fork, a trunk is the edge to its last user.
    const Wire& wire = *user.workspace().scene()->wire(findValue(user.model(), {}, "x"));
    user.click(user.pixel(wire.trunk.back() - QPointF(0, 40)));
    user.press(Qt::Key_Delete);
    QCOMPARE(user.inputOf("sum", 1), "");
    QCOMPARE(user.inputOf("first", 0), "x");
}

void WindowTest::selectsByBoxAndWalksByArrowKeys() {
    Driver user(write(chainOfNodes));
    user.drag(user.header("first") - QPoint(90, 20), user.header("second"), Qt::ShiftModifier);
    QCOMPARE(user.workspace().selection().boxes, (std::set{user.box("first").key, user.box("second").key}));
    const QRectF before = user.box("second").rect;
    user.drag(user.header("first"), user.header("first") - QPoint(200, 0));
    QCOMPARE(user.box("second").rect, before.translated(-200, 0));
    QVERIFY(!user.workspace().document().isModified());

    user.click(user.header("first"));
    user.press(Qt::Key_Down);
    user.press(Qt::Key_Down);
    QCOMPARE(user.workspace().selection().single(), user.box("sum").key);
    user.press(Qt::Key_Up);
    QCOMPARE(user.workspace().selection().single(), user.box("second").key);
}

void WindowTest::zoomsToTheCursor() {
    Driver user(writeSampleModel());
    const QPoint point = user.header("stem/relu");
    QTest::wheelEvent(user.window().windowHandle(), user.canvas().mapTo(&user.window(), point), {0, 240}, {},
                      Qt::ControlModifier);
    QCOMPARE_GT(user.canvas().camera().zoom, 1.5);
    QCOMPARE_LE((user.header("stem/relu") - point).manhattanLength(), 2);
    user.click(user.find("minimap"));
    QVERIFY(user.canvas().visibleArea().contains(user.workspace().scene()->bounds().center()));
    user.press(Qt::Key_F);
    QVERIFY(user.canvas().visibleArea().contains(user.workspace().scene()->bounds()));
}

void WindowTest::entersBodiesAndFunctions() {
    Driver user(writeSampleModel());
    const auto inView = [&user] { return graphPath(user.model(), user.workspace().graph()); };
    user.search("head/choose");
    user.doubleClick(user.pixel(user.box("head/choose").rowRect(1).center()));
    QCOMPARE(inView(), "head/choose/else_branch");
    user.click(*user.find("breadcrumb").findChild<QPushButton*>());
    QCOMPARE(inView(), "main");
    user.search("product");
    QCOMPARE(inView(), "sample::Swish");
    QCOMPARE(user.workspace().selection().single(), user.box("product").key);
    QCOMPARE(user.typeOf("gate"), "float32 batch×16×16×16");
}

void WindowTest::sceneFollowsRandomEditsAndUndoes() {
    // An edit may spell out an idiom by chance, which only a new scene would fold.
    const ViewChoices unfolded{.allFolded = false};
    for (std::uint32_t round = 0; round < 60; ++round) {
        Editor editor(modelsToEdit()[round % modelsToEdit().size()], workerRuntimes());
        std::vector<Scene> scenes;
        for (const GraphId graph : editor.model().graphs())
            scenes.emplace_back(editor.model(), editor.shapes(), graph, unfolded);
        for (std::uint32_t step = 0; step < 40; ++step) {
            const Words words = randomCommand(editor.model(), round * 1000 + step);
            ChangeSet changes;
            try {
                changes = step % 4 == 3 ? editor.undo() : editor.apply(words).changes;
            } catch (const Error&) {
                continue;
            }
            for (Scene& scene : scenes) {
                if (!editor.model().has(scene.graph()))
                    continue;
                scene.update(editor.model(), editor.shapes(), changes);
                QCOMPARE(contentOf(scene), contentOf(Scene(editor.model(), editor.shapes(), scene.graph(), unfolded)));
            }
        }
    }
}

} // namespace graft::testing

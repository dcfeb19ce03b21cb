#include "core/document/sample_model.h"
#include "core/io/model_state.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/look/settings.h"
#include "ui/workspace/arranging.h"

#include <QInputDialog>
#include <QJsonDocument>
#include <QTreeView>

namespace graft::testing {
namespace {

/// Forty layers of four nodes, so that it opens folded, between a first and a last node.
std::string stack() {
    std::string text = "g (float[N, 2] x) => (float[N, 2] y) { [first] v0 = Abs (x)\n";
    for (int layer = 0; layer < 40; ++layer)
        text += formatted(R"(["/layer.{0}/a"] a{0} = Relu (v{0})
                             ["/layer.{0}/b"] b{0} = Neg (a{0})
                             ["/layer.{0}/c"] c{0} = Sigmoid (b{0})
                             ["/layer.{0}/sum"] v{1} = Add (c{0}, v{0})
                          )",
                          layer, layer + 1);
    return text + R"(["/last"] y = Abs (v40) })";
}

const Box& groupBox(Driver& user, const char* key) {
    return user.workspace().scene()->boxes().at(BoxKey::of(groupIdOf(key)));
}

bool shows(Driver& user, const char* node) {
    return user.workspace().scene()->box(BoxKey::of(findNode(user.model(), {}, node))) != nullptr;
}

constexpr const char* run = "layer.0 … 39";
constexpr const char* diamond = R"(g (float[2] x) => (float[2] y) {
    [top] t = Abs (x)
    [left] l = Neg (t)
    [right] r = Relu (t)
    [join] j = Add (l, r)
    [next] n = Abs (j)
    [end] y = Relu (n) })";

} // namespace

void WindowTest::foldsAndUnfoldsInPlace() {
    Driver user(write(stack()));
    QCOMPARE(groupBox(user, run).subtitle, "× 40");
    const QPoint place = user.pixel(groupBox(user, run).anchor());
    user.doubleClick(place + QPoint(-50, 14));
    QCOMPARE(groupBox(user, run).role, Box::Role::Frame);
    QVERIFY((user.pixel(groupBox(user, run).anchor()) - place).manhattanLength() <= 2);

    user.search("/layer.17/b");
    QCOMPARE(user.workspace().selection().single(), user.box("/layer.17/b").key);
    QVERIFY(groupBox(user, "layer.17").rect.contains(user.box("/layer.17/b").rect) && !shows(user, "/layer.18/b"));
    QCOMPARE(user.find<QTreeView>("outline").currentIndex().parent().data().toString(), "layer.17");
    user.press(Qt::Key_BracketLeft);
    QCOMPARE(user.workspace().selection().single(), groupBox(user, "layer.17").key);
    QCOMPARE(groupBox(user, "layer.17").role, Box::Role::Group);
}

void WindowTest::keepsDistantGroupTitlesOffTheNodes() {
    const auto firstNodeUnder = [this](const std::string& title, double zoom) {
        Driver user(write(formatted(R"(g (float[2] x) => (float[2] y) {{
            ["/{0}/a"] a = Relu (x)
            ["/{0}/b"] b = Neg (a)
            ["/{0}/c"] c = Sigmoid (b)
            ["/{0}/d"] d = Tanh (c)
            ["/end/last"] e = Abs (d)
            ["/end/very_last"] y = Abs (e) }})",
                                    title)));
        user.canvas().zoomBy(zoom / user.canvas().camera().zoom);
        user.settle();
        const QRectF node = user.box("/" + title + "/a").rect;
        return user.canvas().grab(QRect(user.pixel(node.topLeft()), user.pixel(node.bottomRight()))).toImage();
    };
    for (const double zoom : {0.21, 0.3, 0.44})
        QCOMPARE(firstNodeUnder("pygmy", zoom), firstNodeUnder("x", zoom));
}

void WindowTest::editsAcrossAFoldedGroup() {
    Driver user(write(stack()));
    const auto before = user.places();
    user.click(user.pixel(groupBox(user, run).anchor()) + QPoint(-50, 14));
    user.press(Qt::Key_A);
    user.type("Tanh");
    user.press(Qt::Key_Return);
    QCOMPARE(user.inputOf("Tanh", 0), "v40");
    QCOMPARE(user.workspace().scene()->wire(findValue(user.model(), {}, "v40"))->source, groupBox(user, run).key);
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.places(), before);

    user.drag(user.pixel(groupBox(user, run).anchor()) + QPoint(-50, 14),
              user.pixel(groupBox(user, run).anchor()) + QPoint(250, 14));
    user.press(Qt::Key_Delete);
    QVERIFY(!user.workspace().scene()->lens().grouping().has(groupIdOf(run)));
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(groupBox(user, run).subtitle, "× 40");
    arranging::setFolded(user.workspace(), groupIdOf(run), false);
    user.settle();
    QVERIFY(groupBox(user, run).rect.contains(groupBox(user, "layer.0").rect));
    arranging::setFolded(user.workspace(), groupIdOf(run), true);

    user.workspace().commands().perform({"disconnect", "/layer.3/sum", "1"});
    user.settle();
    QVERIFY(user.workspace().highlights().marks().badges.at(groupBox(user, run).key).isError);
}

void WindowTest::bringsGroupsPositionsAndTheViewBack() {
    const std::filesystem::path path = write(diamond);
    std::map<BoxKey, QRectF> places;
    Camera camera;
    {
        Driver user(path);
        user.click(user.header("left"));
        user.click(user.header("right"), Qt::ShiftModifier);
        user.press(Qt::Key_G, Qt::ControlModifier);
        user.window().findChild<QInputDialog*>()->accept();
        user.settle();
        arranging::setFolded(user.workspace(), groupIdOf("group 1"), true);
        user.settle();
        user.drag(user.header("top"), user.header("top") + QPoint(260, 0));
        user.canvas().zoomBy(0.8);
        places = user.places();
        camera = user.canvas().camera();
        QVERIFY(!shows(user, "left") && !user.workspace().document().isModified());
        // An edit that is never saved must not take the group with it.
        user.workspace().commands().perform({"rename", "l", "other"});
    }
    Driver user(path);
    QCOMPARE(user.places(), places);
    QCOMPARE(user.canvas().camera().zoom, camera.zoom);
    QVERIFY((user.canvas().camera().origin - camera.origin).manhattanLength() < 3);
}

void WindowTest::readsAViewOfFormat1() {
    const std::filesystem::path path = write(diamond);
    const Model model = parseModel(diamond);
    std::filesystem::remove_all(stateFolder("views"));
    writeViewState(path, model, {});
    writeFile(*std::filesystem::directory_iterator(stateFolder("views")), R"({"format": 1, "graphs": {"main": {
        "all_folded": null, "folded": {"sides": true}, "hide_shape_arithmetic": true,
        "groups": [{"name": "sides", "nodes": ["node:l", "node:r", "node:gone"]}],
        "offsets": {"sink:y": [40, 0], "node:gone": [1, 1]},
        "view": {"box": "group:sides", "offset": [0, 0], "zoom": 2}}}})");
    Driver user(path);
    QCOMPARE(groupBox(user, "sides").subtitle, "2 nodes");
    QCOMPARE(user.canvas().camera().zoom, 2);
    QVERIFY(user.workspace().view().choices().hidesShapeArithmetic);
    QCOMPARE(user.places().at(BoxKey::sink(findValue(model, {}, "y"))).center().x(),
             user.box("end").rect.center().x() + 40);
}

void WindowTest::opensTheViewAndSettingsOfARelease() {
    const std::filesystem::path release = GRAFT_SOURCE_DIR "/tests/fixtures/release-cde4902";
    const std::filesystem::path path = *m_folder / "model.onnx";
    writeFile(path, readFile(release / "model.onnx"));
    const QByteArray view = QByteArray::fromStdString(readFile(release / "view.json"));
    writeModelState("views", path, 1, QJsonDocument::fromJson(view).object());
    const std::filesystem::path settingsFile = toPath(Settings().fileName());
    std::filesystem::create_directories(settingsFile.parent_path());
    writeFile(settingsFile, readFile(release / "graft.ini"));

    Driver user(path);
    const ViewChoices& choices = user.workspace().view().choices();
    QCOMPARE(choices.userGroups.at(0).name, "group 1");
    QCOMPARE(choices.userGroups.at(0).nodes.size(), 3);
    QCOMPARE(choices.offsets.size(), 1);
    QCOMPARE(choices.offsets.begin()->second, QPointF(110, 4));
    QVERIFY(choices.hidesShapeArithmetic);
    QCOMPARE(Settings().value("theme"), "Dark");
    QVERIFY(Settings().value("recentFiles").toStringList().contains("/example/model.onnx"));
    QVERIFY(user.find("Run inputs").isVisible());
}

void WindowTest::addsANodeClearOfTheFrameBelow() {
    Driver user(writeSampleModel());
    user.workspace().commands().perform({"add", "Clip", "--after", "features"});
    user.settle();
    QCOMPARE_GT(user.box("Clip").rect.top(), user.box("stem/relu").rect.bottom());
    QCOMPARE_LT(user.box("Clip").rect.bottom(), groupBox(user, "block").rect.top());
}

void WindowTest::hidesShapeArithmetic() {
    Driver user(write(R"(g (float[N, 2, 3] x) => (float[N, 6] y) <int64[1] first = {0}, int64[1] six = {6}> {
        [shape] s = Shape (x)
        n = Gather (s, first)
        t = Concat <axis = 0> (n, six)
        [flat] y = Reshape (x, t) })"));
    user.press(Qt::Key_H, Qt::ControlModifier);
    QCOMPARE(user.workspace().scene()->boxes().size(), 3);
    QCOMPARE(user.box("flat").rows.at(0).detail, "= [N, 6]");
    user.search("shape");
    QVERIFY(shows(user, "shape"));
}

void WindowTest::tracesFocusesAndGoesBack() {
    Driver user(write(diamond));
    user.click(user.header("left"));
    user.press(Qt::Key_D);
    const auto isTraced = [&user](const char* node) {
        return user.workspace().highlights().marks().traced->contains(user.box(node).key);
    };
    QVERIFY(isTraced("end") && !isTraced("right") && !isTraced("top"));
    user.press(Qt::Key_U);
    QVERIFY(!isTraced("end") && isTraced("top"));
    user.press(Qt::Key_N);
    QVERIFY(shows(user, "next") && !shows(user, "end"));
    user.press(Qt::Key_N, Qt::ShiftModifier);

    user.canvas().zoomBy(4);
    user.settle();
    const QPointF start = user.canvas().camera().origin;
    user.search("end");
    const QPointF end = user.canvas().camera().origin;
    QVERIFY(end != start);
    user.press(Qt::Key_Left, Qt::AltModifier);
    QVERIFY((user.canvas().camera().origin - start).manhattanLength() < 1);
    user.press(Qt::Key_Right, Qt::AltModifier);
    QVERIFY((user.canvas().camera().origin - end).manhattanLength() < 1);
}

void WindowTest::selectsAllMatches() {
    Driver user(write(stack()));
    user.press(Qt::Key_K, Qt::ControlModifier);
    user.type("sigmoid");
    user.press(Qt::Key_Return, Qt::ControlModifier);
    QCOMPARE(user.workspace().selection().boxes.size(), 40);
    user.press(Qt::Key_Delete, Qt::ShiftModifier);
    QCOMPARE(user.inputOf("/layer.39/sum", 0), "b39");
}

void WindowTest::keepsItsPictureTrueThroughPansZoomsAndDrags() {
    Driver user(write(stack()));
    user.press(Qt::Key_BracketRight, Qt::ControlModifier);
    user.search("/layer.5/b");
    for (const double zoom : {1.0, 0.4, 0.3}) {
        user.canvas().zoomBy(zoom);
        for (const QPointF step : {QPointF(13, -300), QPointF(-40, -310), QPointF(27, 290), QPointF(0, 320)}) {
            user.settle();
            user.canvas().panBy(step);
        }
        user.settle();
        const QPoint from = user.pixel(user.box("/layer.5/b").rect.center());
        user.drag(from, from + QPoint(70, 5));
        const QImage kept = user.canvas().grab().toImage();
        Q_EMIT user.workspace().highlights().marksChanged();
        user.settle();
        const QImage fresh = user.canvas().grab().toImage();
        int differing = 0;
        for (int y = 0; y < kept.height(); ++y)
            for (int x = 0; x < kept.width(); ++x)
                differing += std::abs(qGray(kept.pixel(x, y)) - qGray(fresh.pixel(x, y))) > 40 ? 1 : 0;
        // Edges are smoothed a little differently where the picture was pieced together.
        QVERIFY2(differing < kept.width() * kept.height() / 5700,
                 qPrintable(QString("%1 pixels at %2").arg(differing).arg(zoom)));
    }
}

} // namespace graft::testing

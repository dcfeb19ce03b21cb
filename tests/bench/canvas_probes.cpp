#include "core/model/naming.h"
#include "core/runtime/worker/worker_runtime.h"
#include "tests/bench/probes.h"
#include "ui/canvas/canvas.h"
#include "ui/window/main_window.h"
#include "ui/workspace/revealing.h"

#include <QApplication>
#include <QJsonArray>
#include <QLineEdit>
#include <QMouseEvent>
#include <QTest>

namespace graft::bench {
namespace {

Scene unfoldedScene(Editor& editor) {
    return {editor.model(), editor.shapes(), editor.model().main(), {.allFolded = false}};
}

void sendMouse(Canvas& canvas, QEvent::Type type, QPointF pixel) {
    QMouseEvent event(type, pixel, canvas.mapToGlobal(pixel), type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton,
                      type == QEvent::MouseButtonRelease ? Qt::NoButton : Qt::LeftButton, {});
    QApplication::sendEvent(&canvas, &event);
}

/// The 95th centile of the time from a step until its frame is on the display.
double frameTime(const std::function<void(int)>& step) {
    constexpr int frames = 120;
    std::vector<double> times;
    for (int frame = 0; frame < frames; ++frame) {
        times.push_back(secondsOf([&] {
            step(frame);
            QCoreApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
            flush();
        }));
        // A hand does not move faster than the screen.
        QThread::msleep(2);
    }
    return quantile(times, 0.95);
}

} // namespace

QJsonObject frames(const std::filesystem::path& model) {
    LoadedModel loaded = loadModel(model, workerRuntimes());
    Scene scene = unfoldedScene(loaded.editor);
    Workspace workspace(std::move(loaded), std::move(scene), {});
    Canvas canvas(workspace);
    canvas.setWindowFlag(Qt::BypassWindowManagerHint);
    canvas.setGeometry(0, 0, 1920, 1080);
    canvas.show();
    if (!QTest::qWaitForWindowExposed(&canvas))
        fail("The canvas did not appear.");
    waitUntil([&workspace] { return !workspace.document().isAnalysing(); });

    QJsonObject result;
    for (const double zoom : {2.0, 1.0, 0.5, 0.3, 0.1, 0.03, 0.01, 0.001, 0.0}) {
        const Box box = *workspace.scene()->box(workspace.scene()->boxNear(workspace.scene()->bounds().center()));
        const auto start = [&] {
            if (zoom > 0)
                canvas.zoomBy(zoom / canvas.camera().zoom);
            else
                canvas.fit();
            canvas.centreOn(box.rect.center());
            QTest::qWait(50);
        };
        start();
        if (canvas.camera().zoom > zoom * 1.01 && zoom > 0)
            continue;
        const auto way = [](int frame) { return frame / 20 % 2 == 0 ? 1 : -1; };
        const double pan = frameTime([&](int frame) { canvas.panBy(QPointF(3, 24) * way(frame)); });
        start();
        const double zooming = frameTime([&](int frame) { canvas.zoomBy(std::pow(1.01, way(frame))); });
        start();
        QPointF pixel = canvas.camera().toWidget(box.rect.center());
        sendMouse(canvas, QEvent::MouseButtonPress, pixel);
        const double drag =
            frameTime([&](int frame) { sendMouse(canvas, QEvent::MouseMove, pixel += QPointF(6, 3) * way(frame)); });
        QTest::keyClick(&canvas, Qt::Key_Escape);
        workspace.highlights().select({});
        result[zoom > 0 ? QString::number(zoom) : "fit"] = QJsonObject{{"pan", pan}, {"zoom", zooming}, {"drag", drag}};
    }
    return result;
}

QJsonObject edits(const std::filesystem::path& model) {
    qputenv("GRAFT_UNFOLD_ALL", "1");
    PluginSet plugins;
    MainWindow window{plugins, workerRuntimes(plugins.libraries())};
    window.setGeometry(0, 0, 1920, 1080);
    window.open(model);
    window.show();
    waitUntil([&window] { return window.canvas() != nullptr; });
    Workspace& workspace = window.canvas()->workspace();
    bool isInferred = false;
    QObject::connect(&workspace.document(), &Document::inferred, &window, [&isInferred] { isInferred = true; });

    std::vector<double> times;
    constexpr std::size_t count = 20;
    for (std::size_t k = 0; k < count; ++k) {
        const std::span<const NodeId> nodes = workspace.model().nodes(workspace.graph());
        const NodeId id =
            *std::ranges::find_if(nodes.subspan((2 * k + 1) * nodes.size() / (2 * count)),
                                  [&](NodeId node) { return workspace.scene()->box(BoxKey::of(node)) != nullptr; });
        reveal(workspace, id);
        waitUntil([&workspace] { return !workspace.document().isAnalysing(); });
        QTest::qWait(100);
        isInferred = false;
        times.push_back(secondsOf([&] {
            workspace.commands().perform(
                workspace.graph(), "add", {"Identity"},
                {"--after", valueReference(workspace.model(), workspace.model().node(id).outputs.front())});
            waitUntil([&] { return isInferred && window.canvas()->isUpToDate(); });
            flush();
        }));
    }
    workspace.document().goToStep(0);
    waitUntil([&workspace] { return !workspace.document().isAnalysing(); });

    std::vector<double> keys;
    auto* search = window.findChild<QLineEdit*>("search");
    search->setFocus();
    // From Ctrl+K to the first key.
    QTest::qWait(200);
    for (const char key : std::string_view("layers.1234/mlp"))
        keys.push_back(secondsOf([&] { QTest::keyClick(search, key); }));
    return {{"edit", quantile(times, 0.5)}, {"slowest_edit", quantile(times, 1)}, {"slowest_key", quantile(keys, 1)}};
}

QJsonObject drawing(const std::filesystem::path& model) {
    LoadedModel loaded = loadModel(model, workerRuntimes());
    const Scene scene = unfoldedScene(loaded.editor);
    const auto numberOf = [](BoxKey key) { return static_cast<qint64>(std::hash<BoxKey>()(key)); };
    QJsonArray boxes;
    for (const auto& [key, box] : std::map(scene.boxes().begin(), scene.boxes().end()))
        if (box.role != Box::Role::Frame)
            boxes.append(QJsonArray{numberOf(key), box.rect.width(), box.rect.height()});
    QJsonArray edges;
    for (const auto& [id, wire] : std::map(scene.wires().begin(), scene.wires().end())) {
        for (const Wire::Branch& branch : wire.branches) {
            QJsonArray points;
            for (const QPointF point : wire.trunk)
                if (point.y() < branch.line.front().y())
                    points.append(QJsonArray{point.x(), point.y()});
            for (const QPointF point : branch.line)
                points.append(QJsonArray{point.x(), point.y()});
            edges.append(
                QJsonArray{static_cast<qint64>(id.index), numberOf(wire.source), numberOf(branch.sink), points});
        }
    }
    return {{"nodes", static_cast<qint64>(loaded.editor.model().nodeCount())}, {"boxes", boxes}, {"edges", edges}};
}

} // namespace graft::bench

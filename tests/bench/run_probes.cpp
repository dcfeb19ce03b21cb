#include "core/io/open.h"
#include "core/model/topology.h"
#include "core/runtime/worker/worker_runtime.h"
#include "tests/bench/bare_runtime.h"
#include "tests/bench/probes.h"
#include "ui/canvas/canvas.h"
#include "ui/window/main_window.h"

#include <QTest>

namespace graft::bench {
namespace {

using Move = RunMove;

class RunningWindow {
public:
    explicit RunningWindow(const std::filesystem::path& model) {
        m_window.setWindowFlag(Qt::BypassWindowManagerHint);
        m_window.setGeometry(0, 0, 1920, 1080);
        m_window.open(model);
        m_window.show();
        waitUntil([this] { return m_window.canvas() != nullptr; });
    }

    Workspace& workspace() { return m_window.canvas()->workspace(); }

    /// Until the run has come to rest.
    void move(Move move) {
        workspace().run().move(move);
        waitUntil([this] { return !workspace().run().isMoving(); });
        if (workspace().run().phase() == RunPhase::Failed)
            fail("{}", workspace().run().status().toStdString());
    }

    void waitForValueOnScreen() {
        waitUntil([this] { return !workspace().shownValue().busy() && m_window.canvas()->isUpToDate(); });
        if (!workspace().shownValue().value().summary)
            fail("{}", workspace().shownValue().instead().toStdString());
        QCoreApplication::sendPostedEvents();
        flush();
    }

    std::function<void()> bare() {
        const Model& model = workspace().model();
        return bareRun(workspace().document().path(), model,
                       makeInputs(model, Shapes(model), workspace().runSetup().inputSpec()).data);
    }

private:
    PluginSet m_plugins;
    MainWindow m_window{m_plugins, workerRuntimes(m_plugins.libraries())};
};

} // namespace

QJsonObject plainRuns(const std::filesystem::path& model) {
    RunningWindow window(model);
    window.workspace().runSetup().changeComputation([](RunSettings& settings) {
        settings.runtime = RuntimeOptions::optimised(true);
        settings.inputs().dims = {{"seq", 16}};
    });
    const std::function<void()> bare = window.bare();
    std::vector<double> ours;
    std::vector<double> theirs;
    for (int turn = 0; turn < 61; ++turn) {
        ours.push_back(secondsOf([&window] { window.move(Move::Plain); }));
        window.waitForValueOnScreen();
        theirs.push_back(secondsOf(bare));
    }
    return {{"graft", quantile(ours, 0.5)}, {"bare", quantile(theirs, 0.5)}};
}

QJsonObject steps(const std::filesystem::path& model) {
    RunningWindow window(model);
    waitUntil([&window] { return !window.workspace().document().isAnalysing(); });
    const auto step = [&window] {
        window.move(Move::Step);
        window.waitForValueOnScreen();
    };
    const double first = secondsOf(step);
    std::vector<double> times;
    for (int count = 0; count < 200; ++count) {
        // A finger does not tap faster.
        QTest::qWait(80);
        times.push_back(secondsOf(step));
    }
    return {{"first", first}, {"median", quantile(times, 0.5)}, {"p95", quantile(times, 0.95)}};
}

QJsonObject meanKernel(const std::filesystem::path& path) {
    const Model model = openModel(path).model;
    const std::function<void()> bare = bareRun(path, model, makeInputs(model, Shapes(model), {}).data);
    bare();
    return {{"kernel", secondsOf(bare) / static_cast<double>(model.nodeCount())}};
}

QJsonObject firstValue(const std::filesystem::path& model) {
    RunningWindow window(model);
    const Model& opened = window.workspace().model();
    const NodeId product = *std::ranges::find_if(opened.nodes(opened.main()),
                                                 [&opened](NodeId id) { return opened.node(id).is("MatMul"); });
    window.workspace().runFollower().requestValue(opened.node(product).outputs.front());
    window.waitForValueOnScreen();
    return {};
}

QJsonObject allSteps(const std::filesystem::path& model) {
    RunningWindow window(model);
    window.workspace().runSetup().changeComputation(
        [](RunSettings& settings) { settings.inputs().dims = {{"seq", 128}}; });
    window.move(Move::Continue);
    window.waitForValueOnScreen();
    return {};
}

} // namespace graft::bench

#include "core/model/naming.h"

#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/look/settings.h"
#include "ui/window/runtime_chooser.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QScopeGuard>
#include <QTreeView>

namespace graft::testing {
namespace {

constexpr const char* openVinoPackages = GRAFT_SOURCE_DIR "/.deps/runtimes/openvino";

void chooseFromMenu(RuntimeChooser& chooser, const QString& text) {
    Q_EMIT chooser.menu()->aboutToShow();
    const QList<QAction*> actions = chooser.menu()->actions();
    const auto found = std::ranges::find(actions, text, &QAction::text);
    QVERIFY2(found != actions.end(), qPrintable(text));
    (*found)->trigger();
}

} // namespace

void WindowTest::placesNodesOnTheChosenRuntime() {
    if (!std::filesystem::exists(openVinoPackages))
        QSKIP("./dev test installs OpenVINO's runtime.");
    const auto forget = qScopeGuard([] { Settings().remove("runtime"); });
    const std::filesystem::path path = write(R"(g (float[4, 8, 8] x) => (float[4] y) {
        [first] a = MatMul (x, x)
        [squash] b = Tanh (a)
        [odd] c = Det (b)
        [size] d = Abs (c)
        [last] y = Sqrt (d) })");
    {
        Driver user(path);
        auto& chooser = user.find<RuntimeChooser>("runtimeChooser");
        chooser.chooseRuntime(openVinoPackages);
        Driver::waitUntil([&chooser] { return !chooser.isBusy(); });
        chooseFromMenu(chooser, "OpenVINO");
        QVERIFY(chooser.text().endsWith("OpenVINO"));

        user.search("Place the nodes");
        Driver::waitUntil([&user] { return user.workspace().placing().placement() != nullptr; });
        QVERIFY(
            user.find<QLabel>("placementSummary").text().startsWith("OpenVINO takes 4 of 5 nodes, in 2 partitions"));
        QCOMPARE(user.find<QTreeView>("Placement").model()->index(0, 3).data().toString(),
                 "OpenVINO does not take Det.");
        const auto noteOn = [&user](const std::string& node) {
            const BoxKey key = user.workspace().scene()->lens().boxOf(findNode(user.model(), {}, node));
            return user.workspace()
                .highlights()
                .marks()
                .tints->of(*user.workspace().scene(), key)
                .value_or(Tint())
                .note;
        };
        QCOMPARE(noteOn("odd"), "CPU · copied");
        QCOMPARE(noteOn("last"), "OpenVINO 2");
    }
    Driver again(path);
    QCOMPARE(again.plugins().runtime().source, openVinoPackages);
    QCOMPARE(again.workspace().runSetup().settings().runtime.provider, "OpenVINO");
}

void WindowTest::appliesTheFixesOfATargetAsOneStep() {
    Driver user(write("g (float[N, 4] x) => (float[N, 4] y) { [soft] y = Softsign (x) }"));
    user.search("Problems");
    auto& targets = user.find<QComboBox>("target");
    Q_EMIT targets.activated(targets.findText("Target: QNN"));
    user.settle();
    QCOMPARE(user.workspace().document().problems().size(), 2);

    user.click(user.find("fixTarget"));
    Driver::waitUntil([&user] { return user.workspace().document().editor().canUndo(); });
    user.settle();
    const Editor& editor = user.workspace().document().editor();
    QCOMPARE(editor.steps().size(), 1);
    QVERIFY(user.workspace().document().problems().empty());
    Driver::waitUntil([&] { return user.workspace().verifier().resultOf(editor.steps().back().serial) != nullptr; });
    QCOMPARE(user.workspace().verifier().resultOf(editor.steps().back().serial)->result, Verification::Result::Passed);
}

} // namespace graft::testing

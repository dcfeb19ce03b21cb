#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "core/plugins/plugin.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/look/plot.h"
#include "ui/profile/roofline.h"
#include "ui/window/plugin_manager.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/revealing.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QTreeView>
#include <onnx/onnx_pb.h>

namespace graft::testing {
namespace {

constexpr const char* wideLayers = R"(g (float[N, 256] x, float[256, 256] w) => (float[N, 256] y) {
    [first] a = Gemm (x, w)
    [relu] b = Relu (a)
    [second] c = MatMul (b, w)
    [spare] y = Sin (c) })";

void useBriefProfiles(Driver& user) {
    user.workspace().runSetup().changeComputation([](RunSettings& settings) {
        settings.repeats = 3;
        settings.inputs().dims = {{"N", 256}};
    });
}

/// The texts of each row of the table, by the first.
QMap<QString, QStringList> timeRows(Driver& user) {
    const QAbstractItemModel& table = *user.find<QTreeView>("Times").model();
    QMap<QString, QStringList> rows;
    for (int row = 0; row < table.rowCount(); ++row)
        for (int column = 1; column < table.columnCount(); ++column)
            rows[table.index(row, 0).data().toString()].append(table.index(row, column).data().toString());
    return rows;
}

std::size_t kernelOf(Driver& user, const char* node) {
    return user.workspace().profiling().profile()->nodes[findNode(user.model(), {}, node)].kernel.value_or(SIZE_MAX);
}

void clickKernel(Driver& user, const QString& chartName, const char* node) {
    auto& chart = static_cast<KernelChart&>(user.find(chartName));
    for (int y = 0; y < chart.height(); y += 3)
        for (int x = 0; x < chart.width(); x += 3)
            if (chart.kernelAt(QPointF(x, y)) == kernelOf(user, node))
                return QTest::mouseClick(&chart, Qt::LeftButton, {}, {x, y});
}

std::filesystem::path testLibrary(const char* name) {
    return toPath(QCoreApplication::applicationDirPath()).parent_path() / "lib/tests" / name;
}

void addPlugin(Driver& user, const std::filesystem::path& path) {
    QTimer::singleShot(0, [path] {
        auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
        dialog->findChild<QLineEdit*>("fileNameEdit")->setText(pathText(path));
        static_cast<QDialog*>(dialog)->accept();
    });
    QTest::mouseClick(&user.find("addPlugin"), Qt::LeftButton);
    Driver::waitUntil([&user] { return !user.window().plugins().isLoading(); });
    user.settle();
}

} // namespace

void WindowTest::keepsTheRooflinesLegendOffItsDots() {
    const auto profile = std::make_shared<Profile>();
    profile->kernelMs = 2;
    // The second is dense and slow, so it lies in the legend's corner.
    profile->kernels = {{.time = {.median = 1}, .effort = {.flops = 1e9, .bytes = 1e11}},
                        {.time = {.median = 1}, .effort = {.flops = 1e4, .bytes = 10}}};
    Roofline chart;
    chart.resize(300, 180);
    chart.show(profile);
    QPolygon dot;
    for (int y = 0; y < chart.height(); ++y)
        for (int x = 0; x < chart.width(); ++x)
            if (chart.kernelAt(QPointF(x, y)) == 1U)
                dot << QPoint(x, y);
    QVERIFY(!dot.isEmpty());
    QCOMPARE(chart.legend().size(), 1U);
    QVERIFY(!chart.legend().front().rect.contains(dot.boundingRect().center()));
}

void WindowTest::profilesAnUnsavedEditAndSharesTheSelection() {
    Driver user(write(wideLayers));
    useBriefProfiles(user);
    user.workspace().commands().perform({"remove", "spare", "--bypass"});
    user.press(Qt::Key_F8);
    QVERIFY(user.find<QLabel>("profileSummary").text().contains("in 3 runs"));
    QVERIFY(!timeRows(user).contains("Sin  spare"));
    QCOMPARE(timeRows(user)["Relu  relu"].back(), "in first");

    user.click(user.header("second"));
    QCOMPARE(user.find<QTreeView>("Times").currentIndex().siblingAtColumn(0).data().toString(), "MatMul  second");
    const auto& timeline = static_cast<KernelChart&>(user.find("Timeline"));
    QVERIFY(timeline.isSelected(kernelOf(user, "second")) && !timeline.isSelected(kernelOf(user, "first")));
    clickKernel(user, "Timeline", "first");
    QCOMPARE(user.workspace().selection().node(), findNode(user.model(), {}, "first"));
    user.find<QComboBox>("profileView").setCurrentText("Roofline");
    user.settle();
    clickKernel(user, "Roofline", "second");
    QCOMPARE(user.workspace().selection().node(), findNode(user.model(), {}, "second"));

    user.click(user.header("first"), Qt::ShiftModifier);
    user.click(user.header("relu"), Qt::ShiftModifier);
    arranging::groupSelection(user.workspace(), "all");
    user.settle();
    const Profile& profile = *user.workspace().profiling().profile();
    double sum = 0;
    for (const char* node : {"first", "relu", "second"})
        sum += profile.nodes[findNode(user.model(), {}, node)].time.median;
    const Scene& scene = *user.workspace().scene();
    const GroupId group = scene.lens().grouping().groupOf(findNode(user.model(), {}, "first"));
    QCOMPARE_LT(
        std::abs(user.workspace().highlights().marks().tints->of(scene, BoxKey::of(group)).value_or(Tint()).weight -
                 sum),
        0.001);
    user.find<QComboBox>("profileListing").setCurrentText("Groups");
    QCOMPARE(timeRows(user).first().back(), "3 nodes");

    user.workspace().commands().perform({"rename", "a", "other"});
    user.settle();
    QVERIFY(user.find<QLabel>("profileSummary").text().startsWith("The model has been edited since."));
}

void WindowTest::startsANewProfileAtItsSlowestNodes() {
    std::string nodes = "[n0] v0 = Neg (x)";
    for (int k = 1; k < 60; ++k)
        nodes += formatted(" [n{0}] v{0} = Sin (v{1})", k, k - 1);
    Driver user(write("g (float[4] x) => (float[4] v59) { " + nodes + " }"));
    useBriefProfiles(user);
    user.press(Qt::Key_F8);
    const auto& table = user.find<QTreeView>("Times");
    // Times differ from run to run, so one of these will lie far down.
    for (const char* name : {"n20", "n40", "n59"}) {
        reveal(user.workspace(), findNode(user.model(), {}, name));
        user.press(Qt::Key_F8);
        QCOMPARE(table.indexAt({1, 1}).row(), 0);
    }
}

void WindowTest::setsAProfileAgainstTheKeptOneOnAnotherEngine() {
    const std::filesystem::path path = write(wideLayers);
    {
        Driver user(path);
        useBriefProfiles(user);
        user.press(Qt::Key_F8);
        user.click(user.find("keepProfile"));
        user.workspace().commands().perform({"remove", "spare", "--bypass"});
        user.settle();
        user.click(user.header("second"));
        user.search("Use oneDNN for the selected nodes");
        user.press(Qt::Key_F8);
        QVERIFY(user.find<QLabel>("profileSummary").text().contains("It was "));
        QVERIFY(user.find<QLabel>("profileSummary").text().startsWith("Median "));
        const QMap<QString, QStringList> rows = timeRows(user);
        QCOMPARE(rows["MatMul  second"].back(), "on oneDNN");
        QVERIFY(rows["Gemm  first"].back().startsWith("FusedGemm"));
        QCOMPARE(rows["Sin  spare"].mid(2), (QStringList{"−100 %", "removed"}));
        user.search("Compare with oneDNN");
        QVERIFY(user.find<QLabel>("findings").text().startsWith("The models agree"));
    }
    Driver user(path);
    QVERIFY(user.workspace().runSetup().settings().runtime.engine ==
            (Engine{Engine::Kind::OneDnn, {findNode(user.model(), {}, "second")}}));
}

void WindowTest::saysWhenTheEngineRanNothing() {
    Driver user(write(wideLayers));
    useBriefProfiles(user);
    user.click(user.header("spare"));
    user.search("Use oneDNN for the selected nodes");
    user.press(Qt::Key_F8);
    QVERIFY(user.find<QLabel>("profileSummary").text().startsWith("No node ran on oneDNN"));
}

void WindowTest::sweepsAndOpensTheOptimisedGraph() {
    Driver user(write(wideLayers));
    useBriefProfiles(user);
    user.workspace().profiling().startSweep("N=1..8");
    user.settle();
    QCOMPARE(static_cast<Plot&>(user.find("Throughput")).content().labels, (QStringList{"1", "2", "4", "8"}));
    user.workspace().profiling().startSweep("M=1");
    user.settle();
    QVERIFY(user.find<QLabel>("profileSummary").text().contains("\"M\""));

    user.press(Qt::Key_F8);
    user.search("Open the optimized graph");
    user.settle();
    QCOMPARE(user.workspace().document().path().filename(), "model.optimised.onnx");
    QCOMPARE(user.model().node(findNode(user.model(), {}, "first + relu")).opType(), "FusedGemm");
}

void WindowTest::loadsRemembersAndRemovesPlugins() {
    onnx::ModelProto proto = parseProto("g (float[2] x) => (float[2, 3] y) { [size] a = Abs (x)\n [wide] b = "
                                        "test.ops.Repeat <times = 3> (a)\n y = Neg (b) }");
    proto.mutable_opset_import(1)->set_domain("test.ops");
    const std::filesystem::path path = *m_folder / "custom.onnx";
    writeFile(path, proto.SerializeAsString());
    std::filesystem::copy(testLibrary("libfaulty.so"), *m_folder / "crashes.so");
    {
        Driver user(path);
        user.search("Plugins");
        addPlugin(user, *m_folder / "crashes.so");
        QVERIFY(user.find<QLabel>("pluginDetail").text().contains("crashed"));
        QTest::mouseClick(&user.find("removePlugin"), Qt::LeftButton);
        addPlugin(user, testLibrary("libstock.so"));
        QCOMPARE(user.typeOf("b"), "float32 2×3");
        QVERIFY(std::ranges::contains(availableOps(user.model(), user.model().main()), "Twice", &OpDef::name));
    }
    Driver user(path);
    user.window().plugins().loadAtStart({});
    Driver::waitUntil([&user] { return !user.window().plugins().isLoading(); });
    user.settle();
    user.press(Qt::Key_F10);
    user.press(Qt::Key_F10);
    QCOMPARE(user.shownNumbers().size(), 6);
    user.search("Plugins");
    QTest::mouseClick(&user.find("removePlugin"), Qt::LeftButton);
    user.settle();
    QVERIFY(user.plugins().all().empty() && user.typeOf("b") != "float32 2×3");
}

} // namespace graft::testing

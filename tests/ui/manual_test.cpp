// Follows the steps of the manual in the real window. Under ./dev docs it also takes the manual's pictures.

#include "core/document/sample_model.h"
#include "core/io/state_folder.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"

#include <QClipboard>
#include <QComboBox>
#include <QDir>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace graft::testing {
namespace {

/// Under a path of its own, since the window remembers its view of each file.
std::filesystem::path copyOfSample(const Folder& folder) {
    std::filesystem::copy(writeSampleModel(), folder / "model.onnx");
    return folder / "model.onnx";
}

void fitForPicture(Driver& user) {
    user.window().resize(1600, 960);
    user.settle();
}

void takePicture(Driver& user, const QString& name) {
    if (!qEnvironmentVariableIsSet("GRAFT_WRITE_DOCS"))
        return;
    // The inspector and the panels follow a little after the canvas.
    QTest::qWait(1200);
    user.settle();
    const QImage picture = user.window().grab().toImage().convertToFormat(QImage::Format_RGB32);
    QVERIFY(picture.save(GRAFT_SOURCE_DIR "/docs/" + name + ".png"));
}

} // namespace

void WindowTest::showsTheManualsEdit() {
    Driver user(copyOfSample(*m_folder));
    fitForPicture(user);
    user.click(user.header("stem/conv"));
    user.fill("strides", "1, 1");
    QCOMPARE(user.typeOf("features"), "float32 batch×16×32×32");
    user.workspace().commands().start({"inline"});
    user.settle();
    Driver::waitUntil([&user] { return !user.workspace().verifier().busy(); });
    user.search("History");
    user.click(user.find("copyAsPython"));
    QCOMPARE(QGuiApplication::clipboard()->text(),
             "import onnx_graft as graft\n\nmodel = graft.open(\"" + pathText(*m_folder / "model.onnx") +
                 "\")\nmodel.set_attr(\"stem/conv\", \"strides\", \"1, 1\")\nmodel.inline()\n");
    user.click(user.header("stem/conv"));
    takePicture(user, "edit");
}

void WindowTest::showsTheManualsDebugger() {
    Driver user(copyOfSample(*m_folder));
    fitForPicture(user);
    for (int step = 0; step < 3; ++step)
        user.press(Qt::Key_F10);
    QCOMPARE(user.currentNode(), "block/conv1");
    takePicture(user, "debug");
}

void WindowTest::showsTheManualsComparison() {
    Driver user(copyOfSample(*m_folder));
    fitForPicture(user);
    user.workspace().commands().start({"to-fp16"});
    user.settle();
    user.search("Compare with the original");
    QVERIFY(user.find<QLabel>("findings").text().startsWith("The models agree"));
    takePicture(user, "compare");
}

void WindowTest::showsTheManualsProfile() {
    Driver user(copyOfSample(*m_folder));
    fitForPicture(user);
    if (!qEnvironmentVariableIsSet("GRAFT_WRITE_DOCS"))
        user.workspace().runSetup().changeComputation([](RunSettings& settings) { settings.repeats = 1; });
    user.press(Qt::Key_F8);
    QVERIFY(user.find<QLabel>("profileSummary").text().startsWith("Median "));
    takePicture(user, "profile");
}

void WindowTest::showsTheManualsTarget() {
    Driver user(copyOfSample(*m_folder));
    fitForPicture(user);
    user.search("Problems");
    auto& targets = user.find<QComboBox>("target");
    const int row = targets.findText("qnn", Qt::MatchContains);
    QVERIFY(row > 0);
    targets.setCurrentIndex(row);
    Q_EMIT targets.activated(row);
    user.settle();
    QVERIFY(!user.workspace().document().problems().empty());
    takePicture(user, "target");
}

void WindowTest::showsTheManualsLanguageModel() {
    const QString model = qEnvironmentVariable("GRAFT_SMOLLM2");
    if (model.isEmpty())
        QSKIP("GRAFT_SMOLLM2 names no export of SmolLM2");
    Driver user(toPath(model));
    fitForPicture(user);
    user.search("layers.3/self_attn/q_proj");
    user.press(Qt::Key_E);
    QVERIFY(user.workspace().scene()->lens().block());
    takePicture(user, "block");

    user.press(Qt::Key_T, Qt::ControlModifier | Qt::ShiftModifier);
    user.type("The capital of France is");
    user.press(Qt::Key_Return);
    user.find<QPushButton>("generate").click();
    user.settle();
    QVERIFY(user.find("scoreBars").accessibleDescription().contains("Paris"));
    takePicture(user, "try");
}

void WindowTest::showsTheManualsQuantizing() {
    const std::filesystem::path model = toPath(qEnvironmentVariable("GRAFT_RESNET50"));
    const std::filesystem::path photos = toPath(qEnvironmentVariable("GRAFT_PHOTOS"));
    if (model.empty() || photos.empty())
        QSKIP("GRAFT_RESNET50 and GRAFT_PHOTOS name no export of ResNet-50 and no folder of photos");
    Driver user(model);
    fitForPicture(user);
    const auto restoreFolder = qScopeGuard([before = QDir::currentPath()] { QDir::setCurrent(before); });
    QDir::setCurrent(pathText(photos.parent_path()));
    user.press(Qt::Key_5, Qt::ControlModifier);
    user.find<QLineEdit>("quantizeSamples").setText(pathText(photos.filename()));
    user.find<QLineEdit>("quantizeSamples").returnPressed();
    Optimizing& optimizing = user.workspace().optimizing();
    constexpr int patienceMs = 600'000;
    QTRY_VERIFY_WITH_TIMEOUT(optimizing.findings() && !optimizing.job().busy(), patienceMs);
    optimizing.toggleFloat(0);
    QTRY_VERIFY_WITH_TIMEOUT(!optimizing.job().busy(), patienceMs);
    QVERIFY(user.find<QLabel>("optimizeFindings").text().contains("integer kernels for 53 of 54"));
    takePicture(user, "optimize");
}

} // namespace graft::testing

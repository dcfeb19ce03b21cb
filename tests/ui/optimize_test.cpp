#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/export.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/report/html_reports.h"

#include <QDockWidget>
#include <QLabel>
#include <QLineEdit>
#include <QRandomGenerator>
#include <QTreeWidget>
#include <onnx/onnx_pb.h>

namespace graft::testing {
namespace {

void writeNoisyPictures(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    QRandomGenerator random(1);
    for (int index = 0; index < 12; ++index) {
        QImage picture(32, 32, QImage::Format_RGB32);
        for (int pixel = 0; pixel < 32 * 32; ++pixel)
            picture.setPixel(pixel % 32, pixel / 32, random.generate());
        picture.save(pathText(folder / formatted("{}.png", index)));
    }
}

} // namespace

void WindowTest::quantizesKeepsALayerInFloatAndUndoesInOneStep() {
    Driver user(writeSampleModel());
    writeNoisyPictures(*m_folder / "pictures");
    user.workspace().runSetup().changeComputation([&user](RunSettings& settings) {
        settings.inputs().given[user.model().valuesNamed("probabilities").front()] = {.text = "true"};
        settings.inputs().image.set("mean", "0.1, 0.2, 0.3");
        settings.companions.settings["image_std"] = "0.5";
    });
    const std::string original = toProto(user.model()).SerializeAsString();
    const int sideWidth = user.window().findChild<QDockWidget*>("Inspector")->width();
    user.press(Qt::Key_5, Qt::ControlModifier);
    user.find<QLineEdit>("quantizeSamples").setText(pathText(*m_folder / "pictures"));
    user.find<QLineEdit>("quantizeLoss").setText("50%");
    user.click(user.find("quantize"));
    user.settle();
    const Optimizing& optimizing = user.workspace().optimizing();
    QVERIFY2(optimizing.findings(), qPrintable(optimizing.failure()));
    QCOMPARE(user.workspace().highlights().colouring(), Colouring::Precision);
    QCOMPARE(toProto(user.model()).SerializeAsString(), original);

    auto& layers = user.find<QTreeWidget>("quantizedLayers");
    const std::size_t versionCount = optimizing.findings()->versions.size();
    const std::string worst = layers.topLevelItem(0)->text(0).toStdString();
    layers.topLevelItem(0)->setCheckState(layers.columnCount() - 1, Qt::Checked);
    user.settle();
    QCOMPARE(optimizing.findings()->versions.size(), versionCount + 1);
    QCOMPARE(layers.topLevelItem(0)->text(layers.columnCount() - 2), "float");
    writeQuantizeReport({*m_folder / "report.html", "<b>net"}, *optimizing.findings(), optimizing.chosen(), {});
    QVERIFY(readFile(*m_folder / "report.html").contains("&lt;b&gt;net as int8, 1 layer spared"));

    user.click(user.find("applyVersion"));
    user.settle();
    const std::string quantized = toProto(user.model()).SerializeAsString();
    QCOMPARE(quantized, toProto(optimizing.findings()->versions.back().version.model).SerializeAsString());
    const std::string line = user.workspace().document().commands().back();
    QVERIFY(line.ends_with("--layer " + worst + "=float"));
    QVERIFY(user.find<QLabel>("optimizeFindings").text().startsWith("This version is now the model."));
    QVERIFY(user.workspace().document().problems().empty());
    user.workspace().document().undo();
    QCOMPARE(toProto(user.model()).SerializeAsString(), original);
    user.workspace().document().redo();
    QCOMPARE(toProto(user.model()).SerializeAsString(), quantized);
    user.workspace().document().undo();
    // The line says by itself how the samples were read.
    user.workspace().runSetup().changeComputation([](RunSettings& settings) {
        settings.inputs().image = {};
        settings.companions = {};
    });
    user.workspace().commands().start(splitWords(line));
    user.settle();
    QCOMPARE(toProto(user.model()).SerializeAsString(), quantized);
    user.press(Qt::Key_1, Qt::ControlModifier);
    QTRY_COMPARE(user.window().findChild<QDockWidget*>("Inspector")->width(), sideWidth);
    // Qt moves a panel that is behind another out of the window.
    QTRY_VERIFY(user.window().findChild<QDockWidget*>("Inspector")->x() > 0);
}

} // namespace graft::testing

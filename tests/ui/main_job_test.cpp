#include "core/io/npy.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "core/tensor/tensor_math.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"

#include <QLabel>

namespace graft::testing {

void WindowTest::editsStepsAndSavesAResNet() {
    if (skipsSharedTests())
        QSKIP("../shared is absent");
    const std::filesystem::path shared = sharedModel("resnet18-batch1");
    const std::filesystem::path path = *m_folder / "resnet.onnx";
    writeFile(path, readFile(shared));
    Driver user(path);
    const auto before = user.places();

    user.click(user.header("/relu/Relu"));
    user.press(Qt::Key_A);
    user.type("clip");
    user.press(Qt::Key_Return);
    QCOMPARE(user.inputOf("Clip", 0), "/relu/Relu_output_0");
    QCOMPARE(user.inputOf("/maxpool/MaxPool", 0), "Clip_output_0");
    user.fill("input max", "0.5");
    QVERIFY(std::ranges::all_of(
        before, [after = user.places()](const auto& place) { return after.at(place.first) == place.second; }));

    user.click(user.header("/conv1/Conv"));
    QCOMPARE(user.typeOf("Clip_output_0"), "float32 1×12×32×32");
    const QRect label(user.outputPort("/relu/Relu") + QPoint(8, 2), QSize(80, 14));
    const QImage drawnBefore = user.canvas().grab(label).toImage();
    user.fill("strides", "1, 1");
    QCOMPARE(user.typeOf("Clip_output_0"), "float32 1×12×64×64");
    QCOMPARE(user.typeOf("/maxpool/MaxPool_output_0"), "float32 1×12×32×32");
    QVERIFY(user.canvas().grab(label).toImage() != drawnBefore);

    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.typeOf("Clip_output_0"), "float32 1×12×32×32");
    QCOMPARE(user.canvas().grab(label).toImage(), drawnBefore);
    user.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
    QCOMPARE(user.typeOf("Clip_output_0"), "float32 1×12×64×64");

    for (const char* node : {"/conv1/Conv", "/bn1/BatchNormalization", "/relu/Relu"}) {
        user.press(Qt::Key_F10);
        QCOMPARE(user.workspace().highlights().marks().currentNode, findNode(user.model(), {}, node));
    }
    QCOMPARE(user.find<QLabel>("activity").text(), "Paused after node 3 of 70");
    QCOMPARE(user.find<QLabel>("valueSummary").text(), "float32 1×12×64×64");
    QCOMPARE(std::ranges::min(user.shownNumbers()), 0);

    user.click(user.find("runButton"));
    user.press(Qt::Key_S, Qt::ControlModifier);
    QVERIFY(!user.workspace().document().isModified());

    const std::vector<double> scores = numbersIn(user.table().tensor());
    user.workspace().runFollower().requestValue(findValue(user.model(), {}, "input"));
    user.settle();
    writeFile(*m_folder / "input.npy", toNpy(user.table().tensor(), "input"));
    const auto real =
        runPython("check_and_run.py", {pathText(path), pathText(*m_folder / "input.npy")}).trimmed().split(' ');
    QCOMPARE(std::ssize(scores), real.size());
    for (int i = 0; i < real.size(); ++i)
        QCOMPARE_LT(std::abs(scores[i] - real[i].toDouble()), 1e-3);
    const auto unedited =
        runPython("check_and_run.py", {pathText(shared), pathText(*m_folder / "input.npy")}).trimmed().split(' ');
    QCOMPARE_GT(std::abs(unedited[0].toDouble() - real[0].toDouble()), 1e-2);
}

} // namespace graft::testing

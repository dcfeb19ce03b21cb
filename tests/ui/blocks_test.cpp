#include "core/document/sample_model.h"
#include "core/model/naming.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/workspace/entering.h"

#include <QDockWidget>

namespace graft::testing {
namespace {

/// Three layers. Each has an attention with two heads, and a GELU whose nodes have no scope of their own.
std::string smallTransformer() {
    std::string text = R"(g (float[N, S, 8] h0) => (float[N, S, 8] h3)
        <int64[4] split = {0, 0, 2, 4}, int64[3] merged = {0, 0, 8}, float half = {0.5}, float one = {1},
         float root2 = {1.4142135}> {)";
    for (int layer = 0; layer < 3; ++layer)
        text += formatted(R"(["/layer.{0}/attn/relu"] a{0} = Relu (h{0})
                             ["/layer.{0}/attn/split"] r{0} = Reshape (a{0}, split)
                             ["/layer.{0}/attn/heads"] q{0} = Transpose <perm = [0, 2, 1, 3]> (r{0})
                             ["/layer.{0}/attn/keys"] k{0} = Transpose <perm = [0, 1, 3, 2]> (q{0})
                             ["/layer.{0}/attn/scores"] s{0} = MatMul (q{0}, k{0})
                             ["/layer.{0}/attn/scale"] z{0} = Mul (s{0}, half)
                             ["/layer.{0}/attn/softmax"] w{0} = Softmax (z{0})
                             ["/layer.{0}/attn/weigh"] o{0} = MatMul (w{0}, q{0})
                             ["/layer.{0}/attn/tokens"] t{0} = Transpose <perm = [0, 2, 1, 3]> (o{0})
                             ["/layer.{0}/attn/merge"] m{0} = Reshape (t{0}, merged)
                             ["/layer.{0}/div"] d{0} = Div (m{0}, root2)
                             ["/layer.{0}/erf"] e{0} = Erf (d{0})
                             ["/layer.{0}/plus"] p{0} = Add (e{0}, one)
                             ["/layer.{0}/times"] g{0} = Mul (m{0}, p{0})
                             ["/layer.{0}/halve"] h{1} = Mul (g{0}, half)
                          )",
                          layer, layer + 1);
    return text + "}";
}

/// From the top down, without frames.
QStringList titlesInView(Driver& user) {
    std::multimap<double, QString> titles;
    for (const auto& [key, box] : user.workspace().scene()->boxes())
        if (box.role != Box::Role::Frame)
            titles.emplace(box.rect.top(), box.title);
    return titles | std::views::values | std::ranges::to<QStringList>();
}

QString enteredKey(Driver& user) {
    const Lens& lens = user.workspace().scene()->lens();
    return QString::fromStdString(lens.grouping().group(lens.block()).key);
}

QStringList rowTexts(const Box& box) {
    QStringList texts;
    for (const BoxRow& row : box.rows)
        texts.append((row.label + " " + row.detail).trimmed());
    return texts;
}

QStringList panelsInView(Driver& user) {
    QStringList titles;
    for (const QDockWidget* dock : user.window().findChildren<QDockWidget*>())
        if (!dock->isHidden())
            titles.append(dock->objectName());
    titles.sort();
    return titles;
}

} // namespace

void WindowTest::showsIdiomsAsBoxesUntilAnEditBreaksThem() {
    Driver user(write(smallTransformer()));
    const auto attentionRows = [&user] {
        return rowTexts(user.workspace().scene()->boxes().at(BoxKey::of(groupIdOf("layer.0/attn/Attention"))));
    };
    QCOMPARE(titlesInView(user).count("▸ GELU"), 3);
    QCOMPARE(attentionRows(), QStringList{"2 heads of 4, scale 0.5"});

    user.workspace().commands().perform({"set-const", "/layer.0/attn/scale", "1", "0.25"});
    user.workspace().commands().perform({"set-const", "/layer.1/div", "1", "2"});
    user.settle();
    QCOMPARE(attentionRows(), QStringList{"2 heads of 4, scale 0.25"});
    QCOMPARE(titlesInView(user).count("▸ GELU"), 2);
    QCOMPARE(titlesInView(user).count("Erf"), 1);
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(titlesInView(user).count("▸ GELU"), 3);
}

void WindowTest::entersABlockAndStepsThroughTheLayers() {
    Driver user(write(smallTransformer()));
    user.search("/layer.1/attn/relu");
    user.press(Qt::Key_E);
    user.settle();
    QCOMPARE(titlesInView(user),
             (QStringList{"from layer.0", "Relu", "▸ Split heads", "▸ Attention", "▸ Merge heads", "to GELU"}));
    QVERIFY(user.canvas().visibleArea().contains(user.workspace().scene()->bounds()));

    user.search("/layer.1/attn/softmax");
    user.canvas().zoomBy(1.5);
    const QPoint place = user.header("/layer.1/attn/softmax");
    user.press(Qt::Key_Period);
    user.settle();
    QCOMPARE(enteredKey(user), "layer.2/attn");
    QCOMPARE(user.header("/layer.2/attn/softmax"), place);
    QCOMPARE(user.workspace().selection().single(), user.box("/layer.2/attn/softmax").key);
    QVERIFY(!user.find("nextLayer").isEnabled());
    user.click(user.find("previousLayer"));
    user.settle();
    QCOMPARE(enteredKey(user), "layer.1/attn");

    user.press(Qt::Key_Up, Qt::AltModifier);
    user.settle();
    QCOMPARE(enteredKey(user), "layer.1");
    user.press(Qt::Key_Up, Qt::AltModifier);
    user.settle();
    QCOMPARE(enteredKey(user), "");
}

void WindowTest::keepsANewNodeInTheBlockAndLeavesItForASearch() {
    Driver user(write(smallTransformer()));
    entering::enterBlock(user.workspace(), groupIdOf("layer.1/attn"));
    user.settle();
    user.workspace().commands().perform({"add", "Sigmoid"});
    user.settle();
    QCOMPARE(enteredKey(user), "layer.1/attn");
    QVERIFY(titlesInView(user).contains("Sigmoid"));

    entering::enterBlock(user.workspace(), groupIdOf("layer.1/attn/Attention"));
    user.settle();
    user.workspace().commands().perform({"remove", "/layer.1/attn/softmax", "--bypass"});
    user.settle();
    QCOMPARE(enteredKey(user), "layer.1/attn");
    user.workspace().document().undo();
    user.settle();
    QCOMPARE(enteredKey(user), "layer.1/attn/Attention");

    user.search("/layer.2/erf");
    QCOMPARE(enteredKey(user), "");
    QCOMPARE(user.workspace().selection().single(), user.box("/layer.2/erf").key);
}

void WindowTest::showsARealAttentionWholeBeforeAndAfterFusing() {
    if (skipsSharedTests())
        QSKIP("../shared is absent");
    Driver user(sharedModel("llama-32-layers-kv-cache"));
    user.window().resize(1600, 960);
    user.search("layers.3/self_attn/q_proj");
    user.press(Qt::Key_E);
    const auto isLegibleWhole = [&user] {
        return user.canvas().camera().zoom > 0.8 &&
               user.canvas().visibleArea().contains(user.workspace().scene()->bounds());
    };
    QVERIFY(isLegibleWhole());
    QVERIFY(titlesInView(user).contains("▸ Attention") && !titlesInView(user).contains("present.3.key"));
    for (const Words& command : {Words{"set-opset", "23"}, Words{"fuse"}}) {
        user.workspace().commands().start(command);
        user.settle();
    }
    QVERIFY(isLegibleWhole());
    QVERIFY(titlesInView(user).contains("Attention"));
}

void WindowTest::showsAttributesAndTypesOnNodes() {
    Driver user(write(R"(g (float[1, 1, 8, 8] x) => (float16[1, 1, 4, 4] y) <float[1, 1, 2, 2] w = {1, 2, 3, 4}> {
        [conv] c = Conv <strides = [2, 2], dilations = [1, 1], group = 1, kernel_shape = [2, 2], pads = [0, 0, 0, 0]> (x, w)
        [cast] y = Cast <to = 10> (c) })"));
    QCOMPARE(rowTexts(user.box("conv")), (QStringList{"W f32 1×1×2×2", "strides 2, 2"}));
    QCOMPARE(rowTexts(user.box("cast")), QStringList{"to float16"});
    const ValueId output = findValue(user.model(), {}, "y");
    QCOMPARE(labelPieces(user.workspace().shapes().type(output)).front().text, "f16 ");
}

void WindowTest::bringsThePanelsOfEachMode() {
    const QStringList editing{"History", "Inspector", "Op reference", "Ops", "Outline", "Try"};
    const QStringList debugging{"Debug", "Inspector", "Outline", "Run inputs", "Try", "Values"};
    const std::filesystem::path path = writeSampleModel();
    {
        Driver user(path);
        QCOMPARE(panelsInView(user), editing);
        user.press(Qt::Key_F10);
        user.settle();
        QCOMPARE(panelsInView(user), debugging);
        QVERIFY(user.window().close());
    }
    Driver user(path);
    QCOMPARE(panelsInView(user), debugging);
    user.click(user.find("editMode"));
    QCOMPARE(panelsInView(user), editing);

    user.search("Show Outline");
    user.press(Qt::Key_4, Qt::ControlModifier);
    QCOMPARE(panelsInView(user), (QStringList{"Inspector", "Placement", "Profile", "Run inputs"}));
}

} // namespace graft::testing

#include "tests/ui/driver.h"

#include "core/model/naming.h"
#include "core/model/type_text.h"
#include "core/tensor/tensor_math.h"

#include <QApplication>
#include <QMessageBox>
#include <QProcess>
#include <QPushButton>

namespace graft::testing {

Driver::Driver(const std::filesystem::path& model) {
    m_window.resize(1600, 1000);
    m_window.open(model);
    m_window.show();
    waitUntil([this] { return m_window.isActiveWindow(); });
    if (!model.empty())
        settle();
}

void Driver::waitUntil(const std::function<bool()>& condition) {
    if (!QTest::qWaitFor(condition, 60'000))
        throw std::runtime_error("Waited in vain.");
}

void Driver::settle() {
    const auto isIdle = [this] {
        return m_window.canvas() && !workspace().document().isAnalysing() && !workspace().document().saveJob().busy() &&
               !workspace().view().layoutJob().busy() && !workspace().run().busy() &&
               !workspace().document().commandJob().busy() && !workspace().sideJob().busy() &&
               !workspace().shownValue().busy() && !workspace().comparer().job().busy() &&
               !workspace().profiling().job().busy() && !workspace().placing().job().busy() &&
               !workspace().optimizing().job().busy() && !workspace().tryout().job().busy() &&
               !workspace().evaluating().job().busy() && (!canvas().isVisible() || canvas().isUpToDate());
    };
    waitUntil(isIdle);
    QTest::qWait(5);
}

const Box& Driver::box(const std::string& node) {
    return workspace().scene()->boxes().at(BoxKey::of(findNode(model(), workspace().graph(), node)));
}

QPoint Driver::inputPort(const std::string& node, int slot) {
    const Box& found = box(node);
    return pixel(found.inputPoint(
        found.inputs.at(std::ranges::find(found.inputs, slot, &BoxPort::slot) - found.inputs.begin())));
}

void Driver::click(QPoint point, Qt::KeyboardModifiers modifiers) {
    QTest::mouseClick(m_window.windowHandle(), Qt::LeftButton, modifiers, inWindow(point));
    settle();
}

void Driver::click(QWidget& widget) {
    QTest::mouseClick(m_window.windowHandle(), Qt::LeftButton, {}, widget.mapTo(&m_window, widget.rect().center()));
    settle();
}

void Driver::doubleClick(QPoint point) {
    QTest::mouseDClick(m_window.windowHandle(), Qt::LeftButton, {}, inWindow(point));
    settle();
}

void Driver::drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
    QTest::mousePress(m_window.windowHandle(), Qt::LeftButton, modifiers, inWindow(from));
    for (int step = 1; step <= 4; ++step)
        QTest::mouseMove(m_window.windowHandle(), inWindow(from + (to - from) * step / 4));
    QTest::mouseRelease(m_window.windowHandle(), Qt::LeftButton, modifiers, inWindow(to));
    settle();
}

void Driver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
    QTest::keyClick(m_window.windowHandle(), key, modifiers);
    if (m_window.canvas())
        settle();
    // With no window manager, nothing hands the focus back after a dialog.
    if (m_window.isVisible() && !QApplication::activePopupWidget()) {
        m_window.activateWindow();
        waitUntil([this] { return m_window.isActiveWindow(); });
    }
}

void Driver::type(const QString& text) {
    for (const QChar character : text)
        QTest::keyClick(m_window.windowHandle(), character.toLatin1());
}

void Driver::fill(const QString& field, const QString& text) {
    click(find(field));
    press(Qt::Key_A, Qt::ControlModifier);
    press(Qt::Key_Delete);
    type(text);
    press(Qt::Key_Return);
}

void Driver::search(const QString& text) {
    press(Qt::Key_K, Qt::ControlModifier);
    type(text);
    press(Qt::Key_Return);
}

void Driver::answerNext(const QString& button) {
    lastMessage.clear();
    auto* watcher = new QTimer(&m_window);
    QObject::connect(watcher, &QTimer::timeout, watcher, [this, watcher, button] {
        const auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        if (!box)
            return;
        watcher->stop();
        lastMessage = box->text() + " " + box->informativeText();
        const QList<QAbstractButton*> buttons = box->buttons();
        QTest::mouseClick(buttons.at(std::ranges::find(buttons, button, &QAbstractButton::text) - buttons.begin()),
                          Qt::LeftButton);
        m_window.activateWindow();
    });
    watcher->start(10);
}

QString Driver::typeOf(const std::string& value) {
    return QString::fromStdString(typeText(workspace().shapes().type(findValue(model(), {}, value))));
}

ElementGrid& Driver::table() {
    return dynamic_cast<ElementGrid&>(*m_window.findChild<QWidget*>("values")->findChild<QWidget*>("valueTable"));
}

std::vector<double> Driver::shownNumbers() {
    return numbersIn(workspace().shownValue().value().datum.tensor);
}

QString Driver::currentNode() {
    const NodeId id = workspace().highlights().marks().currentNode;
    return id ? QString::fromStdString(nodeReference(model(), id)) : QString();
}

QString Driver::inputOf(const std::string& node, std::size_t slot) {
    const ValueId input = model().node(findNode(model(), workspace().graph(), node)).input(slot);
    return input ? QString::fromStdString(model().value(input).name) : QString();
}

std::map<BoxKey, QRectF> Driver::places() {
    std::map<BoxKey, QRectF> rects;
    for (const auto& [key, box] : workspace().scene()->boxes())
        rects[key] = box.rect;
    return rects;
}

QByteArray runPython(const QString& script, const QStringList& arguments) {
    QProcess python;
    python.start(GRAFT_PYTHON, QStringList{GRAFT_SOURCE_DIR "/tests/ui/" + script} + arguments);
    if (!python.waitForFinished(120'000) || python.exitStatus() != QProcess::NormalExit || python.exitCode() != 0)
        throw std::runtime_error(python.readAllStandardError().toStdString());
    return python.readAllStandardOutput();
}

} // namespace graft::testing

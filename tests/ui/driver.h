#pragma once

#include "core/runtime/worker/worker_runtime.h"
#include "ui/canvas/canvas.h"
#include "ui/tensor/element_grid.h"
#include "ui/window/main_window.h"

#include <QTest>

namespace graft::testing {

/// Works a real window as a user does. Mouse and keys go to the platform window, which finds the widget under them.
class Driver {
public:
    /// With no model if `model` is empty.
    explicit Driver(const std::filesystem::path& model = {});

    MainWindow& window() { return m_window; }
    Canvas& canvas() { return *m_window.canvas(); }
    Workspace& workspace() { return canvas().workspace(); }
    const Model& model() { return workspace().model(); }

    /// Until the model is open and nothing is left to do in the background.
    void settle();
    static void waitUntil(const std::function<bool()>& condition);

    template <class Widget = QWidget>
    Widget& find(const QString& name) {
        for (Widget* widget : m_window.findChildren<Widget*>(name))
            if (widget->isVisible())
                return *widget;
        throw std::runtime_error("No widget is called " + name.toStdString());
    }

    // Points are pixels of the canvas.
    const Box& box(const std::string& node);
    QPoint pixel(QPointF scenePoint) { return canvas().camera().toWidget(scenePoint).toPoint(); }
    QPoint header(const std::string& node) { return pixel(box(node).rect.topLeft() + QPointF(40, 14)); }
    QPoint inputPort(const std::string& node, int slot);
    QPoint outputPort(const std::string& node) { return pixel(box(node).outputPoint(box(node).outputs.front())); }

    void click(QPoint point, Qt::KeyboardModifiers modifiers = {});
    void click(QWidget& widget);
    void doubleClick(QPoint point);
    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void type(const QString& text);
    /// Replaces the text of the inspector's field, and presses Enter.
    void fill(const QString& field, const QString& text);
    /// Ctrl+K, the text, Enter.
    void search(const QString& text);
    /// Presses that button of the next message box, and keeps the box's text in `lastMessage`.
    void answerNext(const QString& button);

    QString typeOf(const std::string& value);
    /// The name of what feeds that input, or nothing.
    QString inputOf(const std::string& node, std::size_t slot);
    std::map<BoxKey, QRectF> places();
    /// That of the Values panel.
    ElementGrid& table();
    std::vector<double> shownNumbers();
    /// The one that the run stands at, or nothing.
    QString currentNode();

    const PluginSet& plugins() const { return m_plugins; }

    QString lastMessage;

private:
    QPoint inWindow(QPoint point) { return canvas().mapTo(&m_window, point); }

    PluginSet m_plugins;
    MainWindow m_window{m_plugins, workerRuntimes(m_plugins.libraries())};
};

/// Runs a script of this folder in the environment's Python, and returns what it printed. Throws if it fails.
QByteArray runPython(const QString& script, const QStringList& arguments);

} // namespace graft::testing

#include "app/serve/shared_window.h"

#include "ui/window/main_window.h"
#include "ui/window/model_tabs.h"

#include <QApplication>

namespace graft::serve {

SharedWindow::SharedWindow(PluginSet& plugins, const RuntimeFactory& runtimes) {
    QApplication::setApplicationName("Graft");
    QApplication::setDesktopFileName("graft");
    QApplication::setApplicationVersion(GRAFT_VERSION);
    QApplication::setQuitOnLastWindowClosed(false);
    // The runtime that the window remembers must not take the place of the one that Python has run on so far.
    plugins.setRuntime(plugins.runtime());
    m_window = std::make_unique<MainWindow>(plugins, runtimes);
    m_window->installEventFilter(this);
}

SharedWindow::~SharedWindow() = default;

void SharedWindow::open(LoadedModel loaded, const std::function<void(Document&)>& done,
                        const JobThread::Failure& failed) {
    m_tab = &m_window->findChild<ModelTabs*>()->openShared(std::move(loaded));
    connect(m_tab, &ModelTab::loaded, this, [this, done] { done(m_tab->workspace()->document()); });
    connect(m_tab, &ModelTab::failed, this, [failed](const QString& message) {
        failed(Error(message.isEmpty() ? "Opening the window was cancelled." : message.toStdString()));
    });
    show();
}

void SharedWindow::show() {
    m_window->findChild<ModelTabs*>()->setCurrentWidget(m_tab);
    m_window->show();
    m_window->raise();
    m_window->activateWindow();
}

void SharedWindow::warn(const std::string& warning) {
    if (m_tab && m_tab->workspace())
        Q_EMIT m_tab->workspace()->notice(QString::fromStdString(warning), true);
}

bool SharedWindow::isVerifying() const {
    return m_tab->workspace()->verifier().busy();
}

void SharedWindow::stopVerifying() {
    m_tab->workspace()->verifier().stop();
}

bool SharedWindow::eventFilter(QObject*, QEvent* event) {
    // A spontaneous one tells that the window is minimized.
    if (event->type() != QEvent::Hide || event->spontaneous())
        return false;
    if (const std::function<void()> listener = std::exchange(onClosed, nullptr))
        listener();
    return false;
}

} // namespace graft::serve

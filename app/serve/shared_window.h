#pragma once

#include "core/document/document.h"
#include "core/plugins/plugin_set.h"

#include <QPointer>

namespace graft {
class MainWindow;
class ModelTab;
} // namespace graft

namespace graft::serve {

/// The window on a model that Python holds too. Closing it only hides it, so the document lives on.
class SharedWindow final : public QObject {
public:
    SharedWindow(PluginSet& plugins, const RuntimeFactory& runtimes);
    ~SharedWindow() override;

    void open(LoadedModel loaded, const std::function<void(Document&)>& done, const JobThread::Failure& failed);
    void show();
    /// Is called once, when the user next closes the window.
    std::function<void()> onClosed;

    void warn(const std::string& warning);
    bool isVerifying() const;
    /// Drops the verification that the window starts after each edit.
    void stopVerifying();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    std::unique_ptr<MainWindow> m_window;
    QPointer<ModelTab> m_tab;
};

} // namespace graft::serve

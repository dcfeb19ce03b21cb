#pragma once

#include "ui/canvas/canvas.h"

#include <QStackedWidget>

namespace graft {

/// One model's page: its progress while it opens, then its canvas.
class ModelTab : public QStackedWidget {
    Q_OBJECT

public:
    using Loader = std::function<LoadedModel(const RuntimeFactory&, const Progress&)>;

    ModelTab(std::filesystem::path path, RuntimeFactory runtimes);
    ~ModelTab() override;

    /// In the background. A model that the tab already shows stays until the new one is ready.
    void load(Loader loader);
    const std::filesystem::path& path() const { return m_workspace ? m_workspace->document().path() : m_path; }
    QString fileName() const;
    bool isModified() const { return m_workspace && m_workspace->document().isModified(); }
    /// Null until the model is open.
    Workspace* workspace() const { return m_workspace.get(); }
    /// Also null during a reload, which would miss further edits.
    Canvas* canvas() const { return m_loading.busy() ? nullptr : m_canvas.get(); }

Q_SIGNALS:
    void loaded(const QStringList& warnings);
    /// The message is empty if the user cancelled.
    void failed(const QString& message);

private:
    std::filesystem::path m_path;
    RuntimeFactory m_runtimes;
    QWidget* m_waiting;
    std::unique_ptr<Workspace> m_workspace;
    std::unique_ptr<Canvas> m_canvas;
    JobThread m_loading;
};

} // namespace graft

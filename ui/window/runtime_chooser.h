#pragma once

#include "core/document/job_thread.h"
#include "core/plugins/plugin_set.h"

#include <QPointer>
#include <QPushButton>

namespace graft {

class Workspace;

/// The toolbar's button that chooses the build of ONNX Runtime for all models, and the provider for the one in front.
/// It remembers the runtime for the next start. The provider is kept with that model's other run settings.
class RuntimeChooser : public QPushButton {
    Q_OBJECT

public:
    /// It starts on the runtime of `plugins` if that is not the built-in one, and else on the remembered one.
    RuntimeChooser(PluginSet& plugins, RuntimeFactory runtimes);

    /// May be null.
    void setWorkspace(Workspace* workspace);
    /// Tries it in the background, and changes nothing if it cannot be used.
    void chooseRuntime(const std::filesystem::path& path);
    bool isBusy() const { return m_job.busy(); }

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

Q_SIGNALS:
    void runtimeChanged();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void restore();
    void askForFacts();
    void fillMenu();
    void addProviders();
    void addRuntimes();
    void refuse(const QString& headline, const std::exception& error);
    QString provider() const;
    /// The longest first.
    QStringList labels() const;
    void updateLabel();

    PluginSet& m_plugins;
    RuntimeFactory m_runtimes;
    QPointer<Workspace> m_workspace;
    /// Those of the built-in runtime are asked for only when the menu opens, so that Graft starts with no worker.
    std::optional<RuntimeFacts> m_facts;
    JobThread m_job;
};

} // namespace graft

#include "ui/window/runtime_chooser.h"

#include "core/io/state_folder.h"
#include "core/runtime/provider_names.h"
#include "ui/look/display_text.h"
#include "ui/look/settings.h"
#include "ui/look/widgets.h"
#include "ui/workspace/workspace.h"

#include <QFileDialog>
#include <QMenu>
#include <QTimer>

namespace graft {
namespace {

constexpr const char* chosenRuntimeKey = "runtime";
constexpr const char* recentRuntimesKey = "recentRuntimes";
/// For the padding and the arrow.
constexpr int chooserMargins = 36;

QAction* addMark(QMenu& menu, QString text, bool isChosen) {
    QAction* action = menu.addAction(text.replace("&", "&&"));
    action->setCheckable(true);
    action->setChecked(isChosen);
    return action;
}

} // namespace

RuntimeChooser::RuntimeChooser(PluginSet& plugins, RuntimeFactory runtimes)
    : m_plugins(plugins), m_runtimes(std::move(runtimes)) {
    setObjectName("runtimeChooser");
    setAccessibleName("Runtime and provider");
    setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    setMenu(new QMenu(this));
    menu()->setToolTipsVisible(true);
    connect(menu(), &QMenu::aboutToShow, this, [this] {
        if (!m_facts && !m_job.busy())
            askForFacts();
        fillMenu();
    });
    restore();
    updateLabel();
}

/// The runtime is set before anything can run, so that no first run is on another.
void RuntimeChooser::restore() {
    const QString remembered = Settings().value(chosenRuntimeKey).toString();
    try {
        if (!m_plugins.hasChosenRuntime() && !remembered.isEmpty())
            m_plugins.setRuntime(RuntimeInstall::find(toPath(remembered)));
    } catch (const Error& error) {
        Settings().remove(chosenRuntimeKey);
        QTimer::singleShot(0, this, [this, error] { refuse("Your runtime is gone, so Graft uses its own", error); });
    }
    if (!m_plugins.runtime().isBuiltIn())
        askForFacts();
}

void RuntimeChooser::askForFacts() {
    m_job.start([runtimes = m_runtimes](const Progress& progress) { return runtimes()->facts(progress); },
                [this](RuntimeFacts facts) {
                    m_facts = std::move(facts);
                    updateLabel();
                    fillMenu();
                },
                [this](const std::exception& error) {
                    m_facts = RuntimeFacts{.version = "?"};
                    updateLabel();
                    menu()->close();
                    refuse("The runtime cannot be used", error);
                });
}

void RuntimeChooser::chooseRuntime(const std::filesystem::path& path) {
    using Found = std::pair<RuntimeInstall, RuntimeFacts>;
    m_job.start(
        [path, runtimes = m_runtimes](const Progress& progress) {
            const RuntimeInstall install = RuntimeInstall::find(path);
            return Found(install, runtimes()->onInstall(install)->facts(progress));
        },
        [this](Found found) {
            const QString source = pathText(found.first.source);
            Settings().setValue(chosenRuntimeKey, source);
            if (!source.isEmpty())
                Settings().addRecent(recentRuntimesKey, source);
            m_plugins.setRuntime(std::move(found.first));
            m_facts = std::move(found.second);
            updateLabel();
            Q_EMIT runtimeChanged();
        },
        [this](const std::exception& error) { refuse("That runtime cannot be used", error); });
}

void RuntimeChooser::refuse(const QString& headline, const std::exception& error) {
    ask(window(), QMessageBox::Warning, headline, toDisplayText(error.what()), {"OK"});
}

void RuntimeChooser::setWorkspace(Workspace* workspace) {
    if (m_workspace == workspace)
        return;
    if (m_workspace)
        m_workspace->runSetup().disconnect(this);
    m_workspace = workspace;
    if (workspace)
        connect(&workspace->runSetup(), &RunSetup::computationChanged, this, &RuntimeChooser::updateLabel);
    updateLabel();
}

void RuntimeChooser::fillMenu() {
    menu()->clear();
    addProviders();
    menu()->addSeparator();
    addRuntimes();
}

void RuntimeChooser::addProviders() {
    if (!m_facts) {
        menu()->addAction("Asking for the providers…")->setEnabled(false);
        return;
    }
    for (const std::string& title : m_facts->providers) {
        QAction* action = addMark(*menu(), toDisplayText(title), toDisplayText(title) == provider());
        action->setEnabled(m_workspace != nullptr);
        connect(action, &QAction::triggered, this, [this, title] {
            m_workspace->runSetup().changeComputation([&title](RunSettings& settings) {
                if (!isSameProvider(settings.runtime.provider, title))
                    settings.runtime.providerOptions.clear();
                settings.runtime.provider = isCpuProvider(title) ? "" : title;
            });
        });
    }
    for (const std::string& failure : m_facts->pluginFailures) {
        const QString text = toDisplayText(failure);
        QAction* action = addMark(*menu(), text.section('.', 0, 0), false);
        action->setToolTip(asHtml(text));
        action->setEnabled(false);
    }
}

void RuntimeChooser::addRuntimes() {
    const RuntimeInstall current = m_plugins.runtime();
    const auto addRuntime = [this](const QString& text, bool isChosen, const std::filesystem::path& path) {
        connect(addMark(*menu(), text, isChosen), &QAction::triggered, this, [this, path] { chooseRuntime(path); });
    };
    addRuntime("Graft's own ONNX Runtime " + toDisplayText(builtInRuntimeVersion), current.isBuiltIn(), "builtin");
    QStringList paths = Settings().recent(recentRuntimesKey);
    if (!current.isBuiltIn() && !paths.contains(pathText(current.source)))
        paths.prepend(pathText(current.source));
    // The wheel's launcher names the environment that Graft is installed in, if that has a runtime.
    const QString environment = qEnvironmentVariable("GRAFT_OFFERED_RUNTIME");
    if (!environment.isEmpty() && !paths.contains(environment))
        paths.prepend(environment);
    for (const QString& path : paths)
        addRuntime(path, toPath(path) == current.source, toPath(path));

    const auto chooseIfAny = [this](const QString& path) {
        if (!path.isEmpty())
            chooseRuntime(toPath(path));
    };
    menu()->addAction("From a Python environment…", this, [this, chooseIfAny] {
        chooseIfAny(QFileDialog::getExistingDirectory(window(), "A Python environment that has ONNX Runtime"));
    });
    menu()->addAction("From a library…", this, [this, chooseIfAny] {
        chooseIfAny(QFileDialog::getOpenFileName(window(), "The library of ONNX Runtime"));
    });
}

QString RuntimeChooser::provider() const {
    return toDisplayText(providerTitle(m_workspace ? m_workspace->runSetup().settings().runtime.provider : ""));
}

QStringList RuntimeChooser::labels() const {
    QString version = m_plugins.runtime().isBuiltIn() ? toDisplayText(builtInRuntimeVersion) : "…";
    if (m_facts)
        version = toDisplayText(m_facts->version).section('.', 0, 1);
    const QString both = version + " · " + provider();
    return {"ONNX Runtime " + both, "ORT " + both, provider()};
}

void RuntimeChooser::updateLabel() {
    const QStringList texts = labels();
    const auto fits = [this](const QString& text) {
        return fontMetrics().horizontalAdvance(text) + chooserMargins <= width();
    };
    const auto longest = std::ranges::find_if(texts, fits);
    setText(longest == texts.end() ? texts.back() : *longest);
    const RuntimeInstall current = m_plugins.runtime();
    setToolTip(asHtml(texts.front() + ", " + (current.isBuiltIn() ? "built in" : pathText(current.library))));
    updateGeometry();
}

QSize RuntimeChooser::sizeHint() const {
    return {fontMetrics().horizontalAdvance(labels().front()) + chooserMargins, QPushButton::sizeHint().height()};
}

QSize RuntimeChooser::minimumSizeHint() const {
    return {fontMetrics().horizontalAdvance(labels().back()) + chooserMargins, QPushButton::sizeHint().height()};
}

void RuntimeChooser::resizeEvent(QResizeEvent* event) {
    QPushButton::resizeEvent(event);
    updateLabel();
}

} // namespace graft

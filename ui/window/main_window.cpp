#include "ui/window/main_window.h"

#include "core/io/datum_files.h"
#include "core/io/state_folder.h"
#include "core/samples/sample_stream.h"
#include "core/samples/sample_table.h"
#include "ui/look/settings.h"
#include "ui/look/theme_choice.h"
#include "ui/window/menus/menus.h"
#include "ui/window/model_tabs.h"
#include "ui/window/modes.h"
#include "ui/window/plugin_manager.h"
#include "ui/window/runtime_chooser.h"
#include "ui/window/search_box.h"
#include "ui/window/start_page.h"
#include "ui/window/status_line.h"
#include "ui/window/workbench.h"

#include <QCloseEvent>
#include <QMimeData>
#include <QScreen>
#include <QStatusBar>

namespace graft {
namespace {

QStringList localFiles(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile())
            files.append(url.toLocalFile());
    return files;
}

/// The theme goes first, since styling widgets that exist already takes several times as long.
QStackedWidget* themedPages() {
    applyChosenTheme();
    return new QStackedWidget;
}

} // namespace

MainWindow::MainWindow(PluginSet& plugins, const RuntimeFactory& runtimes)
    : m_pluginSet(plugins),
      m_runtimes(runtimes),
      m_pages(themedPages()),
      m_tabs(new ModelTabs(runtimes)),
      m_workbench(new Workbench(*m_tabs)),
      m_search(new SearchBox(*this)),
      m_status(new StatusLine),
      m_actions(new ActionSet(*m_tabs, this)) {
    const auto showPlugins = [this] {
        this->plugins().show();
        this->plugins().activateWindow();
    };
    auto* runtimeChooser = new RuntimeChooser(plugins, runtimes);
    m_parts = std::make_unique<WindowParts>(*this, *m_workbench, *m_tabs, *m_search, *m_actions, *runtimeChooser,
                                            showPlugins, [this] { showFront(); });
    addMenusAndToolbar(*m_parts);
    m_search->setCommands(m_actions->all());

    setWindowIcon(QIcon(":/icons/graft.svg"));
    setAcceptDrops(true);
    auto* start = new StartPage;
    m_pages->addWidget(start);
    m_pages->addWidget(m_workbench);
    setCentralWidget(m_pages);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addPermanentWidget(m_status, 1);
    connect(m_workbench, &Workbench::problemCountChanged, m_status, &StatusLine::setProblemCount);
    connect(m_status, &StatusLine::problemsRequested, this, [this] { m_workbench->showPanel("Problems"); });

    connect(start, &StartPage::openRequested, m_tabs, &ModelTabs::chooseAndOpen);
    connect(start, &StartPage::sampleRequested, m_tabs, &ModelTabs::openSample);
    connect(start, &StartPage::fileChosen, this, [this](const QString& path) { open(toPath(path)); });
    connect(m_tabs, &ModelTabs::frontChanged, this, &MainWindow::showFront);
    connect(m_tabs, &ModelTabs::titlesChanged, this, &MainWindow::updateTitle);
    connect(m_tabs, &ModelTabs::canvasAdded, this, [this, runtimeChooser](Canvas* added) {
        m_actions->equip(*added);
        connect(runtimeChooser, &RuntimeChooser::runtimeChanged, added, [added] {
            added->workspace().runSetup().changeComputation([](RunSettings&) {});
            added->workspace().document().forgetVerdicts();
        });
        connect(&added->workspace(), &Workspace::openRequested, m_tabs, &ModelTabs::open);
        connect(added, &Canvas::drawn, this, &MainWindow::graphDrawn);
    });
    connect(m_search, &SearchBox::finished, this, [this] {
        if (canvas())
            canvas()->setFocus();
    });

    const Settings settings;
    if (!restoreGeometry(settings.value("geometry").toByteArray()))
        resize(QSize(1600, 960).boundedTo(screen()->availableSize() - QSize(8, 40)));
    m_workbench->setFirstLayout(settings.value("panels").toByteArray(), settings.value("mode").toString());
    showFront();
}

MainWindow::~MainWindow() {
    // Tabs that go with the window must not call back into it.
    m_tabs->disconnect(this);
    m_workbench->setWorkspace(nullptr);
    m_status->setCanvas(nullptr);
    delete m_actions;
}

void MainWindow::open(const std::filesystem::path& path) {
    m_tabs->open(path);
}

void MainWindow::offerRecoveries() {
    m_tabs->offerRecoveries();
}

PluginManager& MainWindow::plugins() {
    if (!m_plugins) {
        m_plugins = new PluginManager(m_pluginSet, m_runtimes, this);
        connect(m_plugins, &PluginManager::pluginsChanged, this, [this] {
            if (canvas())
                canvas()->workspace().followDeclarations();
        });
    }
    return *m_plugins;
}

void MainWindow::showDiffFrom(const std::filesystem::path& earlier) {
    if (canvas())
        canvas()->workspace().comparer().start({Comparer::Against::File, earlier, true});
}

Canvas* MainWindow::canvas() const {
    return m_tabs->current() ? m_tabs->current()->canvas() : nullptr;
}

void MainWindow::showFront() {
    finishTyping();
    Workspace* workspace = canvas() ? &canvas()->workspace() : nullptr;
    if (workspace)
        workspace->followDeclarations();
    m_pages->setCurrentIndex(m_tabs->count() > 0 ? 1 : 0);
    m_workbench->setWorkspace(workspace);
    m_search->setWorkspace(workspace);
    m_status->setCanvas(canvas());
    m_actions->updateStates();
    updateTitle();
    if (canvas())
        canvas()->setFocus();
}

void MainWindow::updateTitle() {
    const ModelTab* tab = m_tabs->current();
    if (!tab) {
        setWindowTitle("Graft");
        return;
    }
    // Qt takes "[*]" in a title for its own mark, unless it is doubled.
    setWindowTitle(tab->fileName().replace("[*]", "[*][*]") + (tab->isModified() ? " •" : "") + " — Graft");
}

void MainWindow::closeEvent(QCloseEvent* event) {
    const QByteArray panels = m_workbench->layoutState();
    event->setAccepted(m_tabs->closeAll());
    Settings settings;
    settings.setValue("geometry", saveGeometry());
    settings.setValue("panels", panels);
    settings.setValue("mode", m_workbench->modeName());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->setAccepted(!localFiles(*event->mimeData()).isEmpty());
}

void MainWindow::dropEvent(QDropEvent* event) {
    std::vector<std::filesystem::path> media;
    for (const QString& name : localFiles(*event->mimeData())) {
        const std::filesystem::path path = toPath(name);
        std::error_code absent;
        const bool holdsSamples = isSampleTable(path) || std::filesystem::is_directory(path, absent);
        if (canvas() && (isMediaFile(path) || hasExtension(path, ".npy") || hasExtension(path, ".npz")))
            media.push_back(path);
        else if (canvas() && holdsSamples && m_workbench->modeName() == modes()[optimizeMode].name)
            canvas()->workspace().optimizing().startOn(path);
        else if (canvas() && holdsSamples)
            canvas()->workspace().evaluating().start({path, canvas()->workspace().evaluating().usualAgainst()});
        else
            open(path);
    }
    if (!media.empty()) {
        Workspace& workspace = canvas()->workspace();
        workspace.tryout().setSample(workspace.runSetup().settings().inputs().texts, std::move(media));
    }
    // Never a move, which would have the file manager delete the model.
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace graft

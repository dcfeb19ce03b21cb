#pragma once

#include "core/plugins/plugin_set.h"

#include <QMainWindow>

#include <filesystem>

class QStackedWidget;

namespace graft {

class ActionSet;
class Canvas;
class ModelTabs;
class PluginManager;
class SearchBox;
class StatusLine;
class Workbench;
struct WindowParts;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// `runtimes` must have the libraries of `plugins`.
    MainWindow(PluginSet& plugins, const RuntimeFactory& runtimes);
    ~MainWindow() override;

    void open(const std::filesystem::path& path);
    void offerRecoveries();
    /// Made when it is first needed.
    PluginManager& plugins();
    /// For the model in front.
    void showDiffFrom(const std::filesystem::path& earlier);
    /// Of the model in front. Null if there is none, or it is still opening.
    Canvas* canvas() const;

Q_SIGNALS:
    /// A model has been drawn for the first time.
    void graphDrawn();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void showFront();
    void updateTitle();

    PluginSet& m_pluginSet;
    RuntimeFactory m_runtimes;
    QStackedWidget* m_pages;
    ModelTabs* m_tabs;
    Workbench* m_workbench;
    SearchBox* m_search;
    StatusLine* m_status;
    ActionSet* m_actions;
    std::unique_ptr<WindowParts> m_parts;
    PluginManager* m_plugins = nullptr;
};

} // namespace graft

#pragma once

#include <QMainWindow>

#include <filesystem>

class QStackedWidget;

namespace graft {

class Actions;
class Canvas;
class ModelTabs;
class PluginManager;
class SearchBox;
class StatusLine;
class Workbench;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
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

    QStackedWidget* m_pages;
    ModelTabs* m_tabs;
    Workbench* m_workbench;
    SearchBox* m_search;
    StatusLine* m_status;
    Actions* m_actions;
    PluginManager* m_plugins = nullptr;
};

} // namespace graft

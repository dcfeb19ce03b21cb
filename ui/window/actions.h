#pragma once

#include <QAction>

class QComboBox;
class QMainWindow;
class QMenu;

namespace graft {

class Canvas;
class ModelTabs;
class SearchBox;
class Workbench;
class Workspace;
struct Command;

/// The window's menus and toolbar. Each action is defined once, with when it is enabled.
class Actions : public QObject {
    Q_OBJECT

public:
    Actions(QMainWindow& window, Workbench& workbench, ModelTabs& tabs, SearchBox& search);

    /// Gives a new canvas its keys and context menu, and the user's view settings.
    void equip(Canvas& canvas);
    void updateStates();
    static void applySavedTheme();

Q_SIGNALS:
    void themeChanged();
    void pluginsRequested();

private:
    using Condition = std::function<bool(Workspace&)>;
    struct Spec {
        /// Also its object name, without the mnemonic and the dots.
        const char* text;
        QList<QKeySequence> keys;
        const char* help;
    };

    QAction* add(QMenu& menu, const Spec& spec, const std::function<void()>& effect);
    /// Enabled only while a model is in front and `condition` holds.
    QAction* addOnModel(QMenu& menu, const Spec& spec, const std::function<void(Canvas&)>& effect,
                        Condition condition = {});
    /// Its keys work only while the canvas has the focus, so that they stay free for typing.
    QAction* onCanvas(QAction* action, bool inContextMenu);
    Canvas* canvas() const;

    void addFileMenu();
    void addEditMenu();
    void addViewMenu();
    void addThemeMenu(QMenu& view);
    void addGraphMenu(QMenu& menu);
    void addExportActions(QMenu& menu);
    /// Those of the command table that name this section of the menus.
    void addCommands(QMenu& menu, std::string_view section);
    void addClipboardActions(QMenu& menu);
    void addStructureActions(QMenu& menu);
    void addModelMenu(QMenu& menu);
    void addRecipeActions(QMenu& menu);
    void updateContextMenu();
    void addRunMenu();
    void addMoveActions(QMenu& menu);
    void addValueActions(QMenu& menu);
    void addCompareActions(QMenu& menu);
    void addProfileMenu();
    void addEngineMenu(QMenu& menu);
    void updateEngineStates();
    void addColouringMenu(QMenu& view);
    void updateRunStates();
    void addHelpMenu();
    void addToolbar();
    QAction* named(const char* name) const;

    QMainWindow& m_window;
    Workbench& m_workbench;
    ModelTabs& m_tabs;
    SearchBox& m_search;
    QComboBox* m_colouring = nullptr;
    QList<QAction*> m_colourings;
    QList<QAction*> m_engines;
    QList<QAction*> m_all;
    QList<QAction*> m_canvasActions;
    std::vector<std::pair<QAction*, const Command*>> m_commandActions;
    QList<std::pair<QAction*, Condition>> m_conditions;
};

} // namespace graft

#pragma once

#include "ui/window/action_set.h"
#include "ui/window/model_tabs.h"
#include "ui/window/workbench.h"
#include "ui/workspace/graph_edits.h"

#include <QMenu>

namespace graft {

class RuntimeChooser;
class SearchBox;

/// What the menus act on.
struct WindowParts {
    QMainWindow& window;
    Workbench& workbench;
    ModelTabs& tabs;
    SearchBox& search;
    ActionSet& actions;
    RuntimeChooser& runtimeChooser;
    std::function<void()> showPlugins;
    std::function<void()> themeChanged;
};

/// Fills the menu bar and the toolbar. `parts` must outlive them.
void addMenusAndToolbar(const WindowParts& parts);

// Each is in the file of its name.
void addModeSwitch(const WindowParts& parts, QMenu& menu);
void addFileMenu(const WindowParts& parts, QMenu& menu);
void addEditMenu(const WindowParts& parts, QMenu& menu);
void addModelMenu(const WindowParts& parts, QMenu& menu);
void addViewMenu(const WindowParts& parts, QMenu& menu);
void addGraphMenu(const WindowParts& parts, QMenu& menu);
void addRunMenu(const WindowParts& parts, QMenu& menu);
void addProfileMenu(const WindowParts& parts, QMenu& menu);
void addHelpMenu(const WindowParts& parts, QMenu& menu);
void addToolbar(const WindowParts& parts);

/// Adds the edit commands whose `menu` names this section.
void addCommands(ActionSet& actions, QMenu& menu, std::string_view section);

// Conditions that several menus have.
bool hasScene(Workspace& workspace);
bool hasEdits(Workspace& workspace);
bool hasOneNode(Workspace& workspace);

} // namespace graft

#pragma once

#include "core/document/job_thread.h"
#include "core/plugins/plugin_set.h"

#include <QDialog>

#include <deque>
#include <filesystem>

class QLabel;
class QPushButton;
class QTreeWidget;

namespace graft {

/// Loads plugins in the background, lists their ops, and remembers those that the user added for the next start.
class PluginManager : public QDialog {
    Q_OBJECT

public:
    PluginManager(PluginSet& plugins, RuntimeFactory runtimes, QWidget* parent);

    /// Those that are remembered, then these, which are not. It shows itself if one fails.
    void loadAtStart(const std::vector<std::string>& others);
    bool isLoading() const { return !m_waiting.empty(); }

Q_SIGNALS:
    void pluginsChanged();

private:
    struct Entry {
        std::filesystem::path path;
        bool isRemembered = false;
        /// Empty if it is loaded, or has yet to be.
        QString failure;
    };

    void load(const std::filesystem::path& path, bool isRemembered);
    void loadNext();
    void finishLoad(const QString& failure);
    void chooseAndAdd();
    void removeChosen();
    void remember() const;
    void refresh();
    void showChosen();
    Entry* chosen();

    PluginSet& m_plugins;
    RuntimeFactory m_runtimes;
    std::vector<Entry> m_entries;
    std::deque<std::filesystem::path> m_waiting;
    QTreeWidget* m_tree;
    QLabel* m_detail;
    QPushButton* m_reload;
    QPushButton* m_remove;
    JobThread m_job;
};

} // namespace graft

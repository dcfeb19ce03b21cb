#pragma once

#include "ui/window/model_tab.h"

#include <QPointer>
#include <QTabWidget>

namespace graft {

struct Recovery;

/// The open models, and all that the user is asked on opening, saving and closing them.
class ModelTabs : public QTabWidget {
    Q_OBJECT

public:
    explicit ModelTabs(RuntimeFactory runtimes);

    /// Null if there is none.
    ModelTab* current() const;
    /// A model that is open already comes to the front.
    void open(const std::filesystem::path& path);
    /// For a model that Python holds too. Its tab keeps one document for as long as the window lives: it is never
    /// reloaded, and closing it only closes the window.
    ModelTab& openShared(LoadedModel loaded);
    void chooseAndOpen();
    void openSample();
    void openNew();
    /// Opens the file again and replays the unsaved edits on it.
    void reload();
    /// Offers back the edits of each Graft that did not end in good order.
    void offerRecoveries();

    /// Starts the save. False if the user backed out.
    bool save(ModelTab& tab, bool askForName);
    /// Both ask about unsaved edits, and return false if the user backed out.
    bool closeTab(ModelTab* tab);
    bool closeAll();

Q_SIGNALS:
    /// Another model is in front, or the one in front has opened.
    void frontChanged();
    /// The name of a model has changed, or whether it is modified.
    void titlesChanged();
    void canvasAdded(graft::Canvas* canvas);

private:
    ModelTab* at(int index) const;
    ModelTab* find(const std::filesystem::path& path) const;
    ModelTab& add(const std::filesystem::path& path);
    void adopt(ModelTab& tab, const QStringList& warnings);
    void offer(const Recovery& recovery);
    void recover(const Recovery& recovery);
    bool mayClose(ModelTab& tab);
    /// Edits and exports that are under way too.
    void waitForWork(ModelTab& tab);
    void waitFor(JobThread& job, const QString& text);
    void remove(ModelTab* tab);
    void updateTitles();
    void replay(ModelTab& tab);
    void watchFile();
    void tell(const QString& headline, const QString& detail);

    RuntimeFactory m_runtimes;
    /// Null unless openShared() was called.
    QPointer<ModelTab> m_shared;
    /// The other program's file as it was at the last look, and as it was when the user last declined it.
    std::optional<FileStamp> m_lastSeen;
    std::map<std::filesystem::path, FileStamp> m_declined;
};

/// Makes a field that is being typed in hand over its text, before an action that must not miss it.
void finishTyping();

} // namespace graft

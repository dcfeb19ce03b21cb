#include "ui/window/model_tabs.h"

#include "core/document/sample_model.h"
#include "core/io/state_folder.h"
#include "core/model/text.h"
#include "ui/look/display_text.h"
#include "ui/look/settings.h"
#include "ui/look/widgets.h"

#include <QApplication>
#include <QFileDialog>
#include <QProgressDialog>
#include <QTabBar>

namespace graft {
namespace fs = std::filesystem;
namespace {

constexpr const char* modelFilter = "ONNX models (*.onnx *.onnxtxt *.onnxtext);;All files (*)";

} // namespace

void finishTyping() {
    if (auto* field = qobject_cast<QLineEdit*>(QApplication::focusWidget()))
        Q_EMIT field->editingFinished();
}

ModelTabs::ModelTabs() {
    setDocumentMode(true);
    setTabsClosable(true);
    setMovable(true);
    setElideMode(Qt::ElideMiddle);
    tabBar()->setExpanding(false);
    tabBar()->setFocusPolicy(Qt::NoFocus);
    connect(this, &QTabWidget::currentChanged, this, &ModelTabs::frontChanged);
    connect(this, &QTabWidget::tabCloseRequested, this, [this](int index) { closeTab(at(index)); });
    // A watcher would lose a file that is replaced by a rename, and cannot tell when the writing is over.
    auto* watching = new QTimer(this);
    connect(watching, &QTimer::timeout, this, &ModelTabs::watchFile);
    watching->start(700);
}

ModelTab* ModelTabs::at(int index) const {
    return qobject_cast<ModelTab*>(widget(index));
}

ModelTab* ModelTabs::current() const {
    return at(currentIndex());
}

ModelTab* ModelTabs::find(const fs::path& path) const {
    for (int index = 0; index < count(); ++index)
        if (at(index)->path().lexically_normal() == fs::absolute(path).lexically_normal())
            return at(index);
    return nullptr;
}

/// From the event loop, so that no signal of a tab is on the stack while the message waits.
void ModelTabs::tell(const QString& headline, const QString& detail) {
    QMetaObject::invokeMethod(
        this, [this, headline, detail] { ask(window(), QMessageBox::Warning, headline, detail, {"OK"}); },
        Qt::QueuedConnection);
}

ModelTab& ModelTabs::add(const fs::path& path) {
    auto* tab = new ModelTab(fs::absolute(path));
    connect(tab, &ModelTab::loaded, this, [this, tab](const QStringList& warnings) { adopt(*tab, warnings); });
    connect(tab, &ModelTab::failed, this, [this, tab](const QString& message) {
        if (!message.isEmpty())
            tell(tab->fileName() + " cannot be opened.", message);
        if (tab->workspace())
            Q_EMIT frontChanged();
        else
            remove(tab);
    });
    setCurrentIndex(addTab(tab, {}));
    updateTitles();
    return *tab;
}

void ModelTabs::adopt(ModelTab& tab, const QStringList& warnings) {
    Workspace* workspace = tab.workspace();
    const auto remember = [workspace] {
        if (!isNameless(workspace->document().path()))
            Settings().addRecentFile(pathText(workspace->document().path()));
    };
    remember();
    connect(&workspace->document(), &Document::historyChanged, this, &ModelTabs::updateTitles);
    connect(&workspace->document(), &Document::saved, this, [workspace, remember](const QString& missing) {
        remember();
        const QString done = "Saved " + pathText(workspace->document().path().filename()) + ".";
        Q_EMIT workspace->notice(missing.isEmpty() ? done : done + " Its weights are still missing: " + missing,
                                 !missing.isEmpty());
    });
    connect(&workspace->document(), &Document::saveFailed, this,
            [this](const QString& message) { tell("The model was not saved. Your edits are still here.", message); });
    connect(
        workspace, &Workspace::needsOpset, workspace,
        [this, workspace](const Words& words, int opset, const QString& message) {
            if (ask(window(), QMessageBox::Question, QString("Convert the model to opset %1?").arg(opset), message,
                    {"Convert and go on", "Cancel"}) == 0)
                workspace->startAtOpset(words, opset);
        },
        Qt::QueuedConnection);
    Q_EMIT canvasAdded(tab.canvas());
    updateTitles();
    if (&tab == current())
        Q_EMIT frontChanged();
    if (!warnings.isEmpty())
        tell("About the edits to " + tab.fileName(), warnings.join("\n\n"));
}

void ModelTabs::updateTitles() {
    for (int index = 0; index < count(); ++index) {
        setTabText(index, asLabel(at(index)->fileName()) + (at(index)->isModified() ? " •" : ""));
        setTabToolTip(index, asHtml(pathText(at(index)->path())));
    }
    Q_EMIT titlesChanged();
}

void ModelTabs::open(const fs::path& path) {
    if (path.empty())
        return;
    if (ModelTab* tab = find(path))
        setCurrentWidget(tab);
    else
        add(path).load([path](const Progress& progress) { return loadModel(path, progress); });
}

void ModelTabs::chooseAndOpen() {
    const QString folder = QFileInfo(Settings().recentFiles().value(0)).path();
    for (const QString& path : QFileDialog::getOpenFileNames(window(), "Open a model", folder, modelFilter))
        open(toPath(path));
}

void ModelTabs::openSample() {
    if (ModelTab* tab = find(sampleModelPath()))
        setCurrentWidget(tab);
    else
        add(sampleModelPath()).load([](const Progress& progress) { return loadModel(writeSampleModel(), progress); });
}

void ModelTabs::openNew() {
    int number = 1;
    while (find(emptyModelPath(number)))
        ++number;
    add(emptyModelPath(number)).load([number](const Progress& progress) {
        return loadModel(writeEmptyModel(number), progress);
    });
}

void ModelTabs::reload() {
    finishTyping();
    ModelTab& tab = *current();
    waitForWork(tab);
    const Document& document = tab.workspace()->document();
    if (!document.base().checkpoint.isEmpty() &&
        ask(window(), QMessageBox::Question, "Reload " + tab.fileName() + "?",
            "Edits that you undid after saving are in the file, and will come back.", {"Reload", "Cancel"}) != 0)
        return;
    replay(tab, document.unsavedCommands());
}

void ModelTabs::watchFile() {
    ModelTab* tab = current();
    if (!tab || !tab->canvas() || QApplication::activeModalWidget() || QApplication::activePopupWidget() ||
        QApplication::mouseButtons() != Qt::NoButton)
        return;
    Document& document = tab->workspace()->document();
    const std::optional<FileStamp> stamp = document.foreignStamp();
    if (std::exchange(m_lastSeen, stamp) != stamp || !stamp || document.saveJob().busy() ||
        document.commandJob().busy() || m_declined[tab->path()] == *stamp)
        return;
    m_declined[tab->path()] = *stamp;
    finishTyping();
    const std::vector<std::string> all = document.commands();
    const std::vector<std::string> unsaved = document.unsavedCommands();
    QStringList buttons{all.empty() ? "Reload" : shown(formatted("Reload and replay {}", counted(all.size(), "edit")))};
    if (unsaved.size() != all.size())
        buttons.append(unsaved.empty() ? "Just reload" : QString("Replay only the %1 unsaved").arg(unsaved.size()));
    const int choice =
        ask(window(), QMessageBox::Question, "Another program has replaced " + tab->fileName() + ".",
            all.empty() ? "Graft still shows the old one." : "Your edits can be made again on the new file.",
            buttons + QStringList("Not now"));
    if (choice < buttons.size())
        replay(*tab, choice == 0 ? all : unsaved);
}

void ModelTabs::replay(ModelTab& tab, std::vector<std::string> lines) {
    const Document& document = tab.workspace()->document();
    // The user knows that the file has changed.
    tab.load([base = JournalBase{document.path(), document.foreignStamp().value_or(document.base().stamp)},
              lines = std::move(lines)](const Progress& progress) { return loadAndReplay(base, lines, progress); });
    Q_EMIT frontChanged();
}

void ModelTabs::offerRecoveries() {
    for (const Recovery& recovery : findRecoveries()) {
        const QString edits = recovery.base.checkpoint.isEmpty() ? shown(counted(recovery.lines.size(), "unsaved edit"))
                                                                 : "unsaved edits";
        const int choice = ask(window(), QMessageBox::Question,
                               "Graft ended with " + edits + " to " + pathText(recovery.base.model.filename()) + ".",
                               pathText(recovery.base.model) +
                                   "\nLast edit: " + QLocale().toString(recovery.when, QLocale::ShortFormat),
                               {"Recover", "Discard", "Ask me later"});
        if (choice == 0)
            recover(recovery);
        else if (choice == 1)
            recovery.discard();
    }
}

void ModelTabs::recover(const Recovery& recovery) {
    // The same file may have been named on the command line.
    if (ModelTab* same = find(recovery.base.model);
        same && !same->property("isRecovery").toBool() && !same->isModified())
        remove(same);
    ModelTab& tab = add(recovery.base.model);
    tab.setProperty("isRecovery", true);
    // The old journal goes only when the new document has written its own.
    connect(
        &tab, &ModelTab::loaded, this,
        [&tab, recovery] {
            if (tab.workspace()->document().isJournalled())
                recovery.discard();
        },
        Qt::SingleShotConnection);
    tab.load([base = recovery.base, lines = recovery.lines](const Progress& progress) {
        return loadAndReplay(base, lines, progress);
    });
}

bool ModelTabs::save(ModelTab& tab, bool askForName) {
    finishTyping();
    fs::path target = tab.path();
    if (askForName || isNameless(target)) {
        QFileDialog dialog(window(), "Save the model as",
                           isNameless(target) ? QDir::home().filePath(tab.fileName()) : pathText(target), modelFilter);
        dialog.setAcceptMode(QFileDialog::AcceptSave);
        dialog.setDefaultSuffix("onnx");
        if (dialog.exec() != QDialog::Accepted)
            return false;
        target = toPath(dialog.selectedFiles().front());
    } else if (tab.workspace()->document().foreignStamp() &&
               ask(window(), QMessageBox::Warning, "Another program has changed " + tab.fileName() + ".",
                   "Saving replaces its version by yours. File > Reload makes your edits again on its version.",
                   {"Save anyway", "Cancel"}) != 0) {
        return false;
    }
    waitForWork(tab);
    tab.workspace()->document().save(target);
    return true;
}

void ModelTabs::waitForWork(ModelTab& tab) {
    Document& document = tab.workspace()->document();
    waitFor(document.commandJob(), "Editing…");
    waitFor(tab.workspace()->errandJob(), "Working…");
    waitFor(document.saveJob(), "Saving…");
}

void ModelTabs::waitFor(Job& job, const QString& text) {
    if (!job.busy())
        return;
    QProgressDialog dialog(text, "Cancel", 0, 101, window());
    connect(&job, &Job::progressed, &dialog,
            [&dialog](double fraction) { dialog.setValue(static_cast<int>(fraction * 100)); });
    connect(&dialog, &QProgressDialog::canceled, &job, &Job::cancel);
    dialog.setWindowModality(Qt::WindowModal);
    dialog.show();
    while (job.busy())
        QCoreApplication::processEvents(dialog.wasCanceled()
                                            ? QEventLoop::WaitForMoreEvents | QEventLoop::ExcludeUserInputEvents
                                            : QEventLoop::WaitForMoreEvents);
}

bool ModelTabs::mayClose(ModelTab& tab) {
    finishTyping();
    if (tab.workspace())
        waitForWork(tab);
    if (!tab.isModified())
        return true;
    setCurrentWidget(&tab);
    const int choice = ask(window(), QMessageBox::Question, "Save the edits to " + tab.fileName() + "?",
                           "If you discard them they are gone for good.", {"Save", "Discard", "Cancel"});
    if (choice == 0 && save(tab, false))
        waitForWork(tab);
    return choice == 1 || !tab.isModified();
}

bool ModelTabs::closeTab(ModelTab* tab) {
    if (!tab || !mayClose(*tab))
        return false;
    remove(tab);
    return true;
}

bool ModelTabs::closeAll() {
    // All are asked about before any goes, so that backing out keeps every edit.
    for (int index = 0; index < count(); ++index)
        if (!mayClose(*at(index)))
            return false;
    while (count() > 0)
        remove(at(0));
    return true;
}

void ModelTabs::remove(ModelTab* tab) {
    removeTab(indexOf(tab));
    tab->disconnect(this);
    tab->deleteLater();
}

} // namespace graft

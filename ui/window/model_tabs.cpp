#include "ui/window/model_tabs.h"

#include "core/base/text.h"
#include "core/document/journal/recovery.h"
#include "core/document/sample_model.h"
#include "core/io/state_folder.h"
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

/// What a reload does with the edits, for the user who is about to choose it.
QString editsOnReload(const Document& document) {
    const std::optional<std::vector<std::string>> unsaved = document.unsavedCommands();
    if (!unsaved)
        return "You have undone edits since you saved. The model comes back as its file holds it, and your edits are "
               "kept as a recipe.";
    QStringList sentences;
    if (!unsaved->empty())
        sentences.append("Your unsaved edits can be made again on the new file.");
    if (const std::size_t saved = document.commands().size() - unsaved->size(); saved > 0)
        sentences.append(
            toDisplayText(formatted("What you saved ({}) is not made again, since the new file may hold it. To "
                                    "take it along, first choose Save recipe in the File menu.",
                                    counted(saved, "edit"))));
    return sentences.isEmpty() ? "Graft still shows the old one." : sentences.join(' ');
}

/// The file's name, with as many of its folders as it takes to tell it from the other paths.
fs::path distinctEnding(const fs::path& path, const std::vector<fs::path>& all) {
    const std::vector<fs::path> parts(path.begin(), path.end());
    std::ptrdiff_t needed = 1;
    for (const fs::path& other : all) {
        const std::vector<fs::path> otherParts(other.begin(), other.end());
        const auto differing = std::ranges::mismatch(parts | std::views::reverse, otherParts | std::views::reverse).in1;
        if (other != path)
            needed = std::max(needed, differing - parts.rbegin() + 1);
    }
    fs::path ending;
    for (const fs::path& part : std::span(parts).last(std::min(needed, std::ssize(parts))))
        ending /= part;
    return ending;
}

} // namespace

void finishTyping() {
    if (auto* field = qobject_cast<QLineEdit*>(QApplication::focusWidget()))
        Q_EMIT field->editingFinished();
}

ModelTabs::ModelTabs(RuntimeFactory runtimes) : m_runtimes(std::move(runtimes)) {
    setDocumentMode(true);
    setTabsClosable(true);
    setMovable(true);
    setTabBarAutoHide(true);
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
    auto* tab = new ModelTab(fs::absolute(path), m_runtimes);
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
    connect(&workspace->document(), &Document::saved, this,
            [workspace, remember](const QString& missingWeights, const QString& unusedDataFiles) {
                remember();
                QString text = "Saved " + pathText(workspace->document().path().filename()) + ".";
                if (!missingWeights.isEmpty())
                    text += " Its weights are still missing: " + missingWeights;
                if (!unusedDataFiles.isEmpty())
                    text += " " + unusedDataFiles;
                Q_EMIT workspace->notice(text, !missingWeights.isEmpty());
            });
    connect(&workspace->document(), &Document::saveFailed, this,
            [this](const QString& message) { tell("The model was not saved. Your edits are still here.", message); });
    connect(
        &workspace->commands(), &CommandRunner::needsOpset, workspace,
        [this, workspace](const Words& words, int opset, const QString& message) {
            if (ask(window(), QMessageBox::Question, QString("Convert the model to opset %1?").arg(opset), message,
                    {"Convert and go on", "Cancel"}) == 0)
                workspace->commands().startAtOpset(words, opset);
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
    std::vector<fs::path> paths;
    paths.reserve(count());
    for (int index = 0; index < count(); ++index)
        paths.push_back(at(index)->path());
    for (int index = 0; index < count(); ++index) {
        setTabText(index,
                   asLabel(pathText(distinctEnding(at(index)->path(), paths))) + (at(index)->isModified() ? " •" : ""));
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
        add(path).load([path](const RuntimeFactory& runtimes, const Progress& progress) {
            return loadModel(path, runtimes, progress);
        });
}

ModelTab& ModelTabs::openShared(LoadedModel loaded) {
    m_shared = &add(loaded.file.path);
    m_shared->load([loaded = std::move(loaded)](const RuntimeFactory&, const Progress&) { return loaded; });
    return *m_shared;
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
        add(sampleModelPath()).load([](const RuntimeFactory& runtimes, const Progress& progress) {
            return loadModel(writeSampleModel(), runtimes, progress);
        });
}

void ModelTabs::openNew() {
    int number = 1;
    while (find(emptyModelPath(number)))
        ++number;
    add(emptyModelPath(number)).load([number](const RuntimeFactory& runtimes, const Progress& progress) {
        return loadModel(writeEmptyModel(number), runtimes, progress);
    });
}

void ModelTabs::reload() {
    finishTyping();
    ModelTab& tab = *current();
    if (&tab == m_shared) {
        Q_EMIT tab.workspace()->notice("Python holds this model, so open it again there.", true);
        return;
    }
    waitForWork(tab);
    const Document& document = tab.workspace()->document();
    if (!document.unsavedCommands() && ask(window(), QMessageBox::Question, "Reload " + tab.fileName() + "?",
                                           editsOnReload(document), {"Reload", "Cancel"}) != 0)
        return;
    replay(tab);
}

void ModelTabs::watchFile() {
    ModelTab* tab = current();
    if (!tab || tab == m_shared || !tab->canvas() || QApplication::activeModalWidget() ||
        QApplication::activePopupWidget() || QApplication::mouseButtons() != Qt::NoButton)
        return;
    Document& document = tab->workspace()->document();
    const std::optional<FileStamp> stamp = document.foreignStamp();
    if (std::exchange(m_lastSeen, stamp) != stamp || !stamp || document.saveJob().busy() ||
        document.commandJob().busy() || m_declined[tab->path()] == *stamp)
        return;
    m_declined[tab->path()] = *stamp;
    finishTyping();
    const std::size_t unsaved = document.unsavedCommands().value_or(std::vector<std::string>()).size();
    const QString reloading =
        unsaved == 0 ? "Reload" : toDisplayText(formatted("Reload and replay {}", counted(unsaved, "unsaved edit")));
    if (ask(window(), QMessageBox::Question, "Another program has replaced " + tab->fileName() + ".",
            editsOnReload(document), {reloading, "Not now"}) == 0)
        replay(*tab);
}

void ModelTabs::replay(ModelTab& tab) {
    const Document& document = tab.workspace()->document();
    tab.load([path = document.path(), unsaved = document.unsavedCommands(),
              all = document.commands()](const RuntimeFactory& runtimes, const Progress& progress) {
        LoadedModel loaded = loadAndReplay(path, unsaved.value_or(std::vector<std::string>()), runtimes, progress);
        if (!unsaved && !all.empty()) {
            const fs::path recipe = keepAsRecipe(path, QDateTime::currentDateTime(), all);
            loaded.warnings.push_back(formatted("The edits were not replayed, and are kept in {}.", recipe.string()));
        }
        return loaded;
    });
    Q_EMIT frontChanged();
}

void ModelTabs::offerRecoveries() {
    for (const Recovery& recovery : findRecoveries())
        offer(recovery);
}

void ModelTabs::offer(const Recovery& recovery) {
    const QString name = recovery.model().empty() ? "a model" : pathText(recovery.model().filename());
    const std::optional<std::size_t> count = recovery.unsavedEditCount();
    const QString edits =
        count && !recovery.isTooNew() ? toDisplayText(counted(*count, "unsaved edit")) : "unsaved edits";
    QStringList details{pathText(recovery.model()),
                        "Last edit: " + QLocale().toString(recovery.when, QLocale::ShortFormat)};
    QString rescue = "Recover";
    if (const std::string damage = recovery.damage(); !damage.empty()) {
        details.append("\n" + toDisplayText(damage));
        rescue = recovery.model().empty() ? "Keep the commands" : "Recover what can be read";
    }
    const QString headline = "Graft ended with " + edits + " to " + name + ".";
    if (recovery.isTooNew()) {
        details.append("\nA later version of Graft made them. Start that to recover them.");
        ask(window(), QMessageBox::Information, headline, details.join('\n').trimmed(), {"OK"});
        return;
    }

    const int choice = ask(window(), QMessageBox::Question, headline, details.join('\n').trimmed(),
                           {rescue, "Discard", "Ask me later"});
    if (choice == 1) {
        recovery.discard();
    } else if (choice == 0 && !recovery.model().empty()) {
        recover(recovery);
    } else if (choice == 0) {
        try {
            tell("The journal no longer says which model it is for.",
                 "Open the model, and apply this recipe to it: " + pathText(recovery.keepCommands()));
            recovery.discard();
        } catch (const Error& error) {
            tell("The commands could not be kept.", error.what());
        }
    }
}

void ModelTabs::recover(const Recovery& recovery) {
    // The same file may have been named on the command line.
    if (ModelTab* same = find(recovery.model()); same && !same->property("isRecovery").toBool() && !same->isModified())
        remove(same);
    ModelTab& tab = add(recovery.model());
    tab.setProperty("isRecovery", true);
    // The old journal goes only when the new document has written its own.
    connect(
        &tab, &ModelTab::loaded, this,
        [&tab, recovery] {
            if (tab.workspace()->document().isJournalled())
                recovery.discard();
        },
        Qt::SingleShotConnection);
    tab.load([recovery](const RuntimeFactory& runtimes, const Progress& progress) {
        return recovery.load(runtimes, progress);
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
    // An edit that is about to be refused must not reach the file.
    Verifier& verifier = tab.workspace()->verifier();
    while (verifier.job().busy())
        waitFor(verifier.job(), "Verifying…");
    tab.workspace()->document().save(target);
    return true;
}

void ModelTabs::waitForWork(ModelTab& tab) {
    Document& document = tab.workspace()->document();
    waitFor(document.commandJob(), "Editing…");
    waitFor(tab.workspace()->sideJob(), "Working…");
    waitFor(document.saveJob(), "Saving…");
}

void ModelTabs::waitFor(JobThread& job, const QString& text) {
    if (!job.busy())
        return;
    QProgressDialog dialog(text, "Cancel", 0, 101, window());
    connect(&job, &JobThread::progressed, &dialog,
            [&dialog](double fraction) { dialog.setValue(static_cast<int>(fraction * 100)); });
    connect(&dialog, &QProgressDialog::canceled, &job, &JobThread::cancel);
    dialog.setWindowModality(Qt::WindowModal);
    dialog.show();
    while (job.busy())
        QCoreApplication::processEvents(dialog.wasCanceled()
                                            ? QEventLoop::WaitForMoreEvents | QEventLoop::ExcludeUserInputEvents
                                            : QEventLoop::WaitForMoreEvents);
}

bool ModelTabs::mayClose(ModelTab& tab) {
    finishTyping();
    if (&tab == m_shared)
        return true;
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
    if (tab && tab == m_shared)
        return window()->close();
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
    for (int index = count() - 1; index >= 0; --index)
        if (at(index) != m_shared)
            remove(at(index));
    return true;
}

void ModelTabs::remove(ModelTab* tab) {
    removeTab(indexOf(tab));
    tab->disconnect(this);
    tab->deleteLater();
    updateTitles();
}

} // namespace graft

#pragma once

#include "core/check/analysis.h"
#include "core/document/job_thread.h"
#include "core/document/loading.h"
#include "core/io/output_guard.h"
#include "core/verify/verdicts.h"

namespace graft {

/// An open model as a window needs it: every edit is journalled at once, and shapes, problems and saves are worked out
/// in the background.
class Document : public QObject {
    Q_OBJECT

public:
    explicit Document(LoadedModel loaded, QObject* parent = nullptr);

    const std::filesystem::path& path() const { return m_file.path; }
    const Model& model() const { return m_editor.model(); }
    const Editor& editor() const { return m_editor; }
    const RuntimeFactory& runtimes() const { return m_editor.runtimes(); }
    bool isModified() const { return currentStep(m_editor) != m_file.step; }
    /// Whether the edits would survive a kill.
    bool isJournalled() const;
    /// That of the model file, if another program has written or replaced it since it was opened or saved.
    std::optional<FileStamp> foreignStamp() const;
    /// The commands that lead from the saved file to the model. None do after an undo past the save.
    std::optional<std::vector<std::string>> unsavedCommands() const;
    /// All that are applied, saved or not.
    std::vector<std::string> commands() const;
    /// The file from which commands() lead to the model. Empty if it has been written since, as by a save.
    std::filesystem::path startingFile() const;
    /// For the OutputGuard of work that writes something of this model.
    Sources sources() const;
    /// Gives the sizes and files that the user has chosen for runs.
    std::function<InputSpec()> chosenInputs;
    /// Those, for work in the background.
    TrialInputSource trialInputs() const;
    /// Running it takes so long that Graft does not do so unasked.
    bool isLarge() const;

    /// With the tried sizes in place of their names. They lag behind an edit until inferred() is emitted.
    const Shapes& shapes() const { return m_shapes; }
    /// These lag until analysed(). A problem's node may be gone by then.
    const Analysis& analysis() const { return m_analysed; }
    const Problems& problems() const { return m_analysed.problems; }
    const Summary& summary() const { return m_analysed.summary; }
    /// The tried sizes, and for each other name a size at which to tell costs.
    const DimValues& typicalSizes() const { return m_typicalSizes; }
    /// False until the first analysed().
    bool hasAnalysis() const { return m_hasAnalysis; }
    bool isAnalysing() const { return m_inference.busy() || m_analysis.busy(); }

    /// Changes what is shown, and not the model.
    void trySizes(DimValues dims);
    const DimValues& triedSizes() const { return m_triedSizes; }
    /// Null for none.
    void setTarget(Shared<Target> target);
    const Shared<Target>& target() const { return m_target; }
    /// For when ops have been declared.
    void analyse();

    /// None after each edit, until askForVerdicts() has ended in analysed().
    const std::optional<Verdicts>& verdicts() const { return m_verdicts; }
    void askForVerdicts();
    /// For when another runtime has been chosen.
    void forgetVerdicts();
    bool isAskingForVerdicts() const { return m_judging.busy(); }

    /// Throws, and changes nothing, if the command does not fit.
    CommandReport apply(const Words& words);
    /// Runs the script on a snapshot, and again if the model moves on meanwhile. If it fails, nothing is changed.
    void applyInBackground(const Editor::Script& script, const std::function<void(const CommandReport&)>& done,
                           const JobThread::Failure& failed);
    JobThread& commandJob() { return m_command; }
    void addViewStep(std::string label, std::function<void(bool)> changeView);
    /// Undoes or redoes until that many steps are applied.
    void goToStep(std::size_t applied);
    void undo();
    void redo();

    /// Ends in saved() or saveFailed(). Editing may go on meanwhile.
    void save(const std::filesystem::path& target);
    JobThread& saveJob() { return m_saving; }

Q_SIGNALS:
    void changed(const graft::ChangeSet& changes);
    void historyChanged();
    void inferred();
    void analysed();
    /// Each is empty or holds sentences for the user, as in SaveResult.
    void saved(const QString& missingWeights, const QString& unusedDataFiles);
    void saveFailed(const QString& message);
    /// Something in the background went wrong that the user should hear of.
    void backgroundWorkFailed(const QString& message);

private:
    void afterChange(const ChangeSet& changes);
    void analyseWith(const Shapes& named);
    void syncJournal();
    void writeJournal(const std::function<void()>& write);

    Editor m_editor;
    SavedFile m_file;
    SavedFile m_openedFile;
    std::shared_ptr<Journal> m_journal;

    Shapes m_shapes;
    DimValues m_triedSizes;
    /// What m_shapes have yet to follow.
    ChangeSet m_unfollowed;
    Shared<Target> m_target;
    Analysis m_analysed;
    DimValues m_typicalSizes;
    bool m_hasAnalysis = false;
    std::optional<Verdicts> m_verdicts;
    JobThread m_inference;
    JobThread m_analysis;
    JobThread m_judging;
    JobThread m_saving;
    JobThread m_command;
};

} // namespace graft

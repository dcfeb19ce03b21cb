#include "ui/panels/history_panel.h"

#include "core/base/text.h"
#include "core/edit/python_form.h"
#include "ui/commands/exporting.h"
#include "ui/look/widgets.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/two_sided_delegate.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QListWidget>
#include <QVBoxLayout>

namespace graft {

HistoryPanel::HistoryPanel()
    : m_list(new QListWidget),
      m_verdict(plainLabel({})),
      m_undo(linkButton("Undo that edit", [this] { workspace()->document().goToStep(m_beforeFailure); })),
      m_verify(linkButton({},
                          [this] {
                              if (workspace()->verifier().busy())
                                  workspace()->verifier().stop();
                              else
                                  workspace()->verifier().verifyAll();
                          })),
      m_save(linkButton("Save recipe…", [this] { saveRecipe(*workspace(), window()); })),
      m_copy(linkButton("Copy as Python", [this] { copyAsPython(); })) {
    m_verdict->setObjectName("verification");
    m_verdict->setContentsMargins(10, 0, 10, 0);
    m_undo->setObjectName("undoFailed");
    m_verify->setToolTip("Run the model as opened and as edited, and compare the outputs");
    m_save->setToolTip("Write the edits as commands, to replay them on the next export");
    m_copy->setObjectName("copyAsPython");
    m_copy->setToolTip("Copy a script that opens the model and makes these edits");
    m_list->setObjectName("history");
    m_list->setAccessibleName("History");
    m_list->setItemDelegate(new TwoSidedDelegate(this));
    m_list->setUniformItemSizes(true);
    m_list->setTextElideMode(Qt::ElideMiddle);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 4, 0, 0);
    column->addWidget(m_list, 1);
    column->addWidget(m_verdict);
    column->addWidget(m_undo, 0, Qt::AlignHCenter);
    auto* links = new QGridLayout;
    links->setContentsMargins(7, 0, 7, 6);
    links->setVerticalSpacing(0);
    links->addWidget(m_save, 0, 0, Qt::AlignLeft);
    links->addWidget(m_verify, 0, 1, Qt::AlignRight);
    links->addWidget(m_copy, 1, 0, 1, 2, Qt::AlignLeft);
    column->addLayout(links);
    const auto goTo = [this](const QModelIndex& index) {
        workspace()->document().goToStep(static_cast<std::size_t>(index.row()));
    };
    connect(m_list, &QListWidget::clicked, this, goTo);
    connect(m_list, &QListWidget::activated, this, goTo);
}

void HistoryPanel::attach(Workspace& workspace) {
    watch(workspace.document(), &Document::historyChanged, [this] { refresh(); });
    watch(workspace.verifier(), &Verifier::changed, [this] { refresh(); });
    watch(workspace.verifier(), &Verifier::refused, [this] { Q_EMIT wantsToBeSeen(); });
    watch(workspace.verifier(), &Verifier::finished,
          [this, &workspace](const Verification& verification, bool wasAskedFor) {
              const bool failed = verification.result == Verification::Result::Failed && !m_undo->isHidden();
              if (failed)
                  Q_EMIT workspace.notice(toDisplayText(formatted("\"{}\" fails the verification. {}",
                                                                  verification.line.substr(0, 100), verification.text)),
                                          true);
              if (failed || wasAskedFor)
                  Q_EMIT wantsToBeSeen();
          });
}

void HistoryPanel::copyAsPython() {
    const Document& document = workspace()->document();
    const std::vector<std::string> lines = document.commands();
    const std::string script = pythonScript(document.startingFile(), lines);
    QGuiApplication::clipboard()->setText(QString::fromStdString(script));
    Q_EMIT workspace()->notice(toDisplayText(formatted("Copied {} as Python.", counted(lines.size(), "edit"))), false);
}

void HistoryPanel::refresh() {
    const Editor* editor = workspace() ? &workspace()->document().editor() : nullptr;
    const int rows = editor ? static_cast<int>(editor->steps().size()) + 1 : 0;
    while (m_list->count() > rows)
        delete m_list->takeItem(m_list->count() - 1);
    for (int row = 0; row < rows; ++row) {
        QListWidgetItem* item = row < m_list->count() ? m_list->item(row) : new QListWidgetItem(m_list);
        item->setText(row == 0 ? "As opened" : toDisplayText(editor->steps()[static_cast<std::size_t>(row) - 1].line));
        const std::uint64_t serial = row == 0 ? 0 : editor->steps()[static_cast<std::size_t>(row) - 1].serial;
        const Verification* result = workspace()->verifier().resultOf(serial);
        constexpr std::array marks{"✓", "✕", "?", "runs"};
        const char* mark = result ? marks.at(std::to_underlying(result->result)) : "";
        item->setData(TwoSidedDelegate::Detail, workspace()->verifier().isWaitingOn(serial) ? "…" : mark);
        item->setToolTip(asHtml(item->text() + (result ? "\n" + toDisplayText(result->text) : "")));
        item->setData(Qt::ForegroundRole,
                      std::cmp_greater(row, editor->appliedSteps()) ? QVariant(Theme::current().dim) : QVariant());
    }
    if (editor)
        m_list->setCurrentRow(static_cast<int>(editor->appliedSteps()));
    showVerification(editor);
}

/// Of the first applied step that failed and was not mended, else of an undone one that failed, else of the last.
void HistoryPanel::showVerification(const Editor* editor) {
    const Verification* result = nullptr;
    const auto hasFailed = [&result] { return result && result->result == Verification::Result::Failed; };
    for (std::size_t step = 0; editor && step < editor->appliedSteps(); ++step) {
        const Verification* own = workspace()->verifier().resultOf(editor->steps()[step].serial);
        if (!hasFailed() || (result->isBroken && own && own->result == Verification::Result::Passed))
            std::tie(result, m_beforeFailure) = std::pair(own, step);
    }
    const bool canUndoFailure = hasFailed();
    if (editor && editor->canRedo() && !hasFailed()) {
        const Verification* undone = workspace()->verifier().resultOf(editor->steps()[editor->appliedSteps()].serial);
        if (undone && undone->result == Verification::Result::Failed)
            result = undone;
    }
    const bool busy = editor && workspace()->verifier().busy();
    constexpr std::size_t longestText = 500;
    if (hasFailed())
        m_verdict->setText(
            toDisplayText(formatted("\"{}\" fails{}. {}", result->line.substr(0, 100),
                                    canUndoFailure ? "" : ", and is undone", result->text.substr(0, longestText))));
    else if (busy)
        m_verdict->setText("Verifying…");
    else
        m_verdict->setText(result ? toDisplayText(result->text.substr(0, longestText)) : "");
    m_verdict->setVisible(!m_verdict->text().isEmpty());
    restyle(*m_verdict, "role", hasFailed() ? "error" : "dim");
    m_undo->setVisible(canUndoFailure);
    m_undo->setText(editor && m_beforeFailure + 1 < editor->appliedSteps() ? "Undo back to that edit"
                                                                           : "Undo that edit");
    m_verify->setText(busy ? "Stop" : "Verify all");
    m_verify->setEnabled(busy || (editor && editor->canUndo()));
    m_save->setEnabled(editor && editor->canUndo());
    m_copy->setEnabled(editor && editor->canUndo());
}

} // namespace graft

#include "ui/panels/verdict_bar.h"

#include "core/check/target.h"
#include "core/io/state_folder.h"
#include "ui/look/display_text.h"
#include "ui/look/settings.h"
#include "ui/look/widgets.h"
#include "ui/workspace/target_fixes.h"

#include <QFileDialog>
#include <QHBoxLayout>

namespace graft {
namespace {

void showVerdict(QLabel& label, const QString& judge, const Verdict* verdict, const QString& yes, const QString& no,
                 const std::string& text) {
    const bool isIn = verdict && verdict->accepts;
    if (!isIn)
        label.setText(judge + (verdict ? ": not asked" : ": …"));
    else if (verdict->accepts == true)
        label.setText("✓ " + judge + " " + yes);
    else
        label.setText("✕ " + judge + " " + no);
    label.setToolTip(verdict ? asHtml(toDisplayText(text)) : QString());
    restyle(label, "role", isIn && verdict->accepts == false ? "warning" : "dim");
}

} // namespace

VerdictBar::VerdictBar()
    : m_checker(new ElidedLabel({}, Qt::ElideRight)),
      m_runtime(new ElidedLabel({}, Qt::ElideRight)),
      m_ask(linkButton("Validate", [this] { ask(); })),
      m_fixAll(linkButton("Apply the fixes",
                          [this] { applyTargetFixes(*workspace(), workspace()->document().target()->reference()); })),
      m_target(new Choice) {
    m_checker->setObjectName("checkerVerdict");
    m_runtime->setObjectName("runtimeVerdict");
    m_ask->setToolTip("On a model this large that takes a while, so it is not done after each edit");
    m_fixAll->setObjectName("fixTarget");
    m_fixAll->setToolTip("All that mend the target's problems, as one step, which is verified by running the model");
    m_target->setObjectName("target");
    m_target->setAccessibleName("Target");
    m_target->setToolTip(
        "Will my target take it? Choose one, or a file that lists the ops, types and shapes that it takes");
    m_target->setMinimumWidth(150);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 4, 12, 4);
    row->setSpacing(16);
    row->addWidget(m_checker);
    row->addWidget(m_runtime);
    row->addWidget(m_ask);
    row->addStretch();
    row->addWidget(m_fixAll);
    row->addWidget(m_target);
    m_pause.setSingleShot(true);
    m_pause.setInterval(1000);
    connect(&m_pause, &QTimer::timeout, this, &VerdictBar::ask);
    connect(m_target, &QComboBox::activated, this, &VerdictBar::chooseTarget);
}

void VerdictBar::attach(Workspace& workspace) {
    watch(workspace.document(), &Document::analysed, [this] { refresh(); });
    listTargets();
}

void VerdictBar::showEvent(QShowEvent*) {
    refresh();
}

void VerdictBar::ask() {
    if (!workspace())
        return;
    workspace()->document().askForVerdicts();
    refresh();
}

void VerdictBar::refresh() {
    m_pause.stop();
    setEnabled(workspace() != nullptr);
    if (!workspace())
        return;
    const Document& document = workspace()->document();
    const Verdicts verdicts = document.verdicts().value_or(Verdicts());
    const bool isLarge = document.isLarge();
    const bool isOpen = !document.verdicts() && !document.isAskingForVerdicts();
    const bool isComing = !document.verdicts() && !(isOpen && isLarge);
    showVerdict(*m_checker, "ONNX's checker", isComing ? nullptr : &verdicts.checker, "accepts this", "refuses this",
                verdicts.checkerText());
    showVerdict(*m_runtime, "The runtime", isComing ? nullptr : &verdicts.runtime, "loads this", "cannot load this",
                verdicts.runtimeText());
    const auto hasTargetFix = [](const Problem& problem) {
        return problem.fix.command && problem.message.starts_with("The target ");
    };
    m_fixAll->setVisible(document.target() && std::ranges::any_of(document.problems(), hasTargetFix));
    m_ask->setVisible(isOpen && isLarge);
    if (isOpen && !isLarge && isVisible() && !document.isAnalysing())
        m_pause.start();
}

void VerdictBar::listTargets() {
    m_target->clear();
    m_target->addItem("No target");
    const Shared<Target>& chosen = workspace()->document().target();
    for (const QString& path : Settings().recent("recentTargets")) {
        m_target->addItem("Target: " + toDisplayText(toPath(path).stem().string()), path);
        if (chosen && chosen->file == toPath(path))
            m_target->setCurrentIndex(m_target->count() - 1);
    }
    for (const std::string& name : builtInTargetNames()) {
        const Target target = builtInTarget(name).value_or(Target());
        m_target->addItem("Target: " + toDisplayText(target.name), toDisplayText(name));
        m_target->setItemData(m_target->count() - 1, asHtml(toDisplayText(target.version)), Qt::ToolTipRole);
        if (chosen && chosen->reference() == target.name)
            m_target->setCurrentIndex(m_target->count() - 1);
    }
    m_target->addItem("Target from a file…");
}

void VerdictBar::chooseTarget(int index) {
    const QString path = index < m_target->count() - 1
                             ? m_target->itemData(index).toString()
                             : QFileDialog::getOpenFileName(this, "Choose a target",
                                                            pathText(workspace()->document().path().parent_path()),
                                                            "Targets (*.target *.txt);;All files (*)");
    try {
        const std::optional<Target> builtIn = builtInTarget(path.toStdString());
        if (index == 0) {
            workspace()->document().setTarget(nullptr);
        } else if (builtIn) {
            workspace()->document().setTarget(share(*builtIn));
        } else if (!path.isEmpty()) {
            workspace()->document().setTarget(share(readTarget(toPath(path))));
            Settings().addRecent("recentTargets", path);
        }
    } catch (const Error& error) {
        graft::ask(this, QMessageBox::Warning, "The target could not be read", error.what(), {"OK"});
    }
    listTargets();
}

} // namespace graft

#include "ui/window/status_line.h"

#include "core/base/text.h"
#include "core/model/topology.h"
#include "ui/canvas/canvas.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QHBoxLayout>
#include <QProgressBar>

namespace graft {
namespace {

/// With what to say of each, the most telling first.
std::vector<std::pair<JobThread*, const char*>> longJobs(Workspace& workspace) {
    return {{&workspace.document().saveJob(), "Saving…"},
            {&workspace.document().commandJob(), "Editing…"},
            {&workspace.sideJob(), "Working…"},
            {&workspace.comparer().job(), "Comparing…"},
            {&workspace.placing().job(), "Placing…"},
            {&workspace.profiling().job(), "Profiling…"},
            {&workspace.evaluating().job(), "Evaluating…"},
            {&workspace.optimizing().job(), "Quantizing…"},
            {&workspace.tryout().job(), "Running the sample…"},
            {&workspace.view().layoutJob(), "Laying out…"}};
}

std::pair<JobThread*, const char*> busyJob(Workspace* workspace) {
    if (!workspace)
        return {};
    for (const auto& entry : longJobs(*workspace))
        if (entry.first->busy())
            return entry;
    return {};
}

} // namespace

StatusLine::StatusLine()
    : m_problems(linkButton({}, [this] { Q_EMIT problemsRequested(); })),
      m_activity(new ElidedLabel({}, Qt::ElideRight)),
      m_progress(new QProgressBar),
      m_cancel(linkButton("Cancel",
                          [this] {
                              if (JobThread* job = busyJob(workspace()).first)
                                  job->cancel();
                          })),
      m_figures(new QLabel) {
    m_problems->setObjectName("problemCount");
    m_problems->setFocusPolicy(Qt::NoFocus);
    setProblemCount(0);
    m_activity->setObjectName("activity");
    m_progress->setFixedWidth(140);
    m_progress->setTextVisible(false);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(4, 1, 4, 1);
    row->addWidget(m_problems);
    row->addWidget(m_activity, 1);
    row->addWidget(m_progress);
    row->addWidget(m_cancel);
    row->addWidget(m_figures);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setFixedHeight(m_cancel->sizeHint().height());
}

void StatusLine::setCanvas(Canvas* canvas) {
    m_canvas = canvas;
    setWorkspace(canvas ? &canvas->workspace() : nullptr);
}

void StatusLine::setProblemCount(int count) {
    m_problems->setText(count == 0 ? "No problems"
                                   : toDisplayText("! " + counted(static_cast<std::size_t>(count), "problem")));
    restyle(*m_problems, "hasProblems", count == 0 ? "no" : "yes");
}

void StatusLine::attach(Workspace& workspace) {
    const auto update = [this] { refresh(); };
    watch(*m_canvas, &Canvas::cameraChanged, update);
    watch(workspace.document(), &Document::analysed, update);
    watch(workspace.run(), &RunController::changed, update);
    watch(workspace.run(), &RunController::progressed, update);
    for (JobThread* job : longJobs(workspace) | std::views::keys) {
        watch(*job, &JobThread::busyChanged, [this] {
            m_progress->setValue(0);
            refresh();
        });
        watch(*job, &JobThread::progressed,
              [this](double fraction) { m_progress->setValue(static_cast<int>(fraction * 100)); });
    }
}

void StatusLine::refresh() {
    const auto [job, activity] = busyJob(workspace());
    m_problems->setVisible(workspace() != nullptr);
    m_progress->setVisible(job != nullptr);
    m_cancel->setVisible(job != nullptr);
    if (!workspace() || !m_canvas) {
        m_activity->clear();
        m_figures->clear();
        return;
    }
    QString text = job ? activity : workspace()->run().status();
    if (text.isEmpty())
        text = "Drag to pan · Ctrl+wheel to zoom · Shift+drag to select · double-click to add an op";
    m_activity->setText(text);
    const Model& model = workspace()->model();
    m_figures->setText(
        toDisplayText(formatted("{} · {} parameters · opset {} · {:.3g} %", counted(model.nodeCount(), "node"),
                                roundedCount(workspace()->document().summary().parameters),
                                opsetOf(model, workspace()->graph(), ""), m_canvas->camera().zoom * 100)));
}

} // namespace graft

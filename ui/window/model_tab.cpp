#include "ui/window/model_tab.h"

#include "core/io/state_folder.h"
#include "ui/look/widgets.h"

#include <QProgressBar>
#include <QVBoxLayout>

namespace graft {

ModelTab::ModelTab(std::filesystem::path path, RuntimeFactory runtimes)
    : m_path(std::move(path)), m_runtimes(std::move(runtimes)), m_waiting(new QWidget) {
    auto* bar = new QProgressBar;
    bar->setFixedWidth(280);
    bar->setRange(0, 0);
    bar->setTextVisible(false);
    QLabel* label = plainLabel("Opening " + fileName() + "…", "dim");
    label->setAlignment(Qt::AlignCenter);
    auto* cancel = new QPushButton("Cancel");
    auto* column = new QVBoxLayout(m_waiting);
    column->setSpacing(12);
    column->addStretch();
    column->addWidget(label);
    column->addWidget(bar, 0, Qt::AlignHCenter);
    column->addWidget(cancel, 0, Qt::AlignHCenter);
    column->addStretch();
    addWidget(m_waiting);
    connect(&m_loading, &JobThread::progressed, bar, [bar](double fraction) {
        bar->setRange(0, 100);
        bar->setValue(static_cast<int>(fraction * 100));
    });
    connect(cancel, &QPushButton::clicked, &m_loading, &JobThread::cancel);
}

ModelTab::~ModelTab() = default;

QString ModelTab::fileName() const {
    return pathText(path().filename());
}

void ModelTab::load(Loader loader) {
    setCurrentWidget(m_waiting);
    m_loading.start(
        [loader = std::move(loader), runtimes = m_runtimes](const Progress& progress) {
            LoadedModel model = loader(runtimes, progress.part(0, 0.6));
            const GraphId main = model.editor.model().main();
            ViewState view = readViewState(model.file.path, model.editor.model());
            // Lets a benchmark time the whole graph.
            if (qEnvironmentVariableIsSet("GRAFT_UNFOLD_ALL"))
                view[main] = {.allFolded = false};
            Scene scene(model.editor.model(), model.editor.shapes(), main, view[main], progress.part(0.6, 1));
            return std::tuple(std::move(model), std::move(scene), std::move(view));
        },
        [this](std::tuple<LoadedModel, Scene, ViewState> result) {
            auto& [model, scene, view] = result;
            QStringList warnings;
            for (const std::string& warning : model.warnings)
                warnings.append(QString::fromStdString(warning));
            // The old workspace lives until the panels have let go of it, and the old journal until the new is written.
            const auto oldWorkspace = std::exchange(
                m_workspace, std::make_unique<Workspace>(std::move(model), std::move(scene), std::move(view)));
            const auto oldCanvas = std::exchange(m_canvas, std::make_unique<Canvas>(*m_workspace));
            addWidget(m_canvas.get());
            setCurrentWidget(m_canvas.get());
            setFocusProxy(m_canvas.get());
            Q_EMIT loaded(warnings);
        },
        [this](const std::exception& error) {
            if (m_canvas)
                setCurrentWidget(m_canvas.get());
            Q_EMIT failed(dynamic_cast<const Cancelled*>(&error) ? "" : error.what());
        });
}

} // namespace graft

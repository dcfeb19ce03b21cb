#include "ui/tensor/values_panel.h"

#include "core/model/naming.h"

#include "core/model/tensor_proto.h"
#include "core/model/text.h"
#include "core/run/run_session.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/tensor/tensor_table.h"

#include <QHeaderView>
#include <QTableView>
#include <QVBoxLayout>
#include <onnx/onnx_pb.h>

namespace graft {

ValuesPanel::ValuesPanel()
    : m_choice(new Choice),
      m_summary(new ElidedLabel({}, Qt::ElideRight)),
      m_empty(plainLabel({}, "dim")),
      m_view(new QTableView),
      m_table(new TensorTable(this)) {
    m_choice->setObjectName("valueChoice");
    m_choice->setAccessibleName("Value to show");
    m_choice->setMinimumContentsLength(22);
    m_summary->setObjectName("valueSummary");
    m_empty->setAlignment(Qt::AlignCenter);
    m_view->setObjectName("valueTable");
    m_view->setAccessibleName("Elements");
    m_view->setModel(m_table);
    m_view->setWordWrap(false);
    m_view->horizontalHeader()->setDefaultSectionSize(92);
    m_view->verticalHeader()->setMinimumSectionSize(10);
    m_view->verticalHeader()->setDefaultSectionSize(21);

    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    row->setSpacing(12);
    row->addWidget(m_choice);
    row->addWidget(m_summary, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(2);
    column->addLayout(row);
    column->addWidget(m_view, 1);
    column->addWidget(m_empty, 1);
    connect(m_choice, &QComboBox::activated, this, &ValuesPanel::showCurrent);
}

void ValuesPanel::attach(Workspace& workspace) {
    watch(workspace, &Workspace::selectionChanged, [this] { refresh(); });
    watch(workspace.document(), &Document::changed, [this] {
        listValues(m_choice->currentIndex() < 0 ? ValueId{}
                                                : m_listed[static_cast<std::size_t>(m_choice->currentIndex())]);
    });
    watch(workspace.run(), &RunController::changed, [this] { showCurrent(); });
    watch(workspace, &Workspace::valueRequested, [this](ValueId id) {
        Q_EMIT wantsToBeSeen();
        listValues(id);
    });
}

void ValuesPanel::showEvent(QShowEvent*) {
    showCurrent();
}

void ValuesPanel::refresh() {
    listValues({});
}

/// The selected node's outputs and then its inputs; with nothing selected, the model's.
std::vector<ValueId> ValuesPanel::candidates() const {
    const Model& model = workspace()->model();
    const Selection& selection = workspace()->selection();
    if (selection.value())
        return {selection.value()};
    const bool isNode = model.has(selection.node());
    std::vector<ValueId> values = isNode ? model.node(selection.node()).outputs : modelOutputs(model);
    values.append_range(isNode ? model.node(selection.node()).inputs : requiredInputs(model));
    return values;
}

void ValuesPanel::listValues(ValueId wanted) {
    m_choice->clear();
    m_listed = workspace() ? candidates() : std::vector<ValueId>();
    if (wanted && !std::ranges::contains(m_listed, wanted)) {
        const std::vector<ValueId> outputs = modelOutputs(workspace()->model());
        m_listed.insert_range(m_listed.begin(), std::ranges::contains(outputs, wanted) ? outputs : std::vector{wanted});
    }
    std::erase_if(m_listed, [this](ValueId id) { return !workspace()->model().has(id); });
    for (const ValueId id : m_listed)
        m_choice->addItem(shown(workspace()->model().value(id).name));
    if (const auto found = std::ranges::find(m_listed, wanted); found != m_listed.end())
        m_choice->setCurrentIndex(static_cast<int>(found - m_listed.begin()));
    m_choice->setVisible(!m_listed.empty());
    showCurrent();
}

void ValuesPanel::showCurrent() {
    m_loading.abandon();
    const ValueId id =
        m_choice->currentIndex() < 0 ? ValueId{} : m_listed[static_cast<std::size_t>(m_choice->currentIndex())];
    if (!workspace() || !workspace()->model().has(id)) {
        display(nullptr, "Select a node or an edge to see its values.");
        return;
    }
    const RunController& run = workspace()->run();
    if (const RunController::Result* result = run.result(id))
        display(result);
    else if (isConstant(workspace()->model(), id))
        loadConstant(id);
    else if (run.state() == RunController::State::Failed)
        display(nullptr, run.status());
    else if (workspace()->model().value(id).graph != workspace()->model().main())
        display(nullptr, "A body or function runs as one step, so its inner values are not shown.");
    else
        display(nullptr, run.state() == RunController::State::Idle
                             ? "Run (F5) for the model's outputs, or Step (F10) for each node's."
                         : run.state() == RunController::State::Paused
                             ? "The run has not come this far. Step on, or Continue."
                             : "Run keeps only the outputs. To keep every value, Step once and then Continue.");
}

void ValuesPanel::loadConstant(ValueId id) {
    display(nullptr, "Reading…");
    // Selecting a node must not read a weight that nobody looks at.
    if (!isVisible())
        return;
    m_loading.start(
        [model = workspace()->model(), id](const Progress&) {
            constexpr std::uint64_t largestShown = std::uint64_t{1} << 30;
            const std::optional<onnx::TensorProto> proto = constantTensor(model, id);
            if (!proto)
                fail("This constant is sparse, or is set by the function's caller, so there is no table of it.");
            if (byteCount(proto->data_type(), dimsOf(*proto)) > largestShown)
                fail("This weight is larger than the {} that the table takes.", byteSize(largestShown));
            const Tensor tensor = loadTensor(model, *proto);
            return RunController::Result{{.tensor = tensor}, statisticsOf(tensor)};
        },
        [this, id](const RunController::Result& result) { display(&result, {}, id); },
        [this](const std::exception& error) { display(nullptr, shown(error.what())); });
}

void ValuesPanel::display(const RunController::Result* result, const QString& instead, ValueId weight) {
    const auto setCell = [this, weight](const std::string& index, const std::string& text) {
        const Model& model = workspace()->model();
        m_editedCell = QPoint(m_view->currentIndex().column(), m_view->currentIndex().row());
        workspace()->start(
            commandWords(model, model.value(weight).graph, "set-cell", {valueReference(model, weight), index, text}));
    };
    m_table->show(result ? std::optional(result->datum) : std::nullopt,
                  weight ? TensorTable::CellEditor(setCell) : nullptr);
    m_view->horizontalHeader()->setStretchLastSection(result && result->datum.kind == Datum::Kind::Sequence);
    m_view->horizontalHeader()->setDefaultSectionSize(
        result && result->statistics.min.size() + result->statistics.max.size() > 24 ? 180 : 92);
    const QString summary =
        result ? shown(describe(result->datum) + "    " + statisticsText(result->statistics)).replace("  m", "   m")
               : QString();
    m_summary->setText(m_table->isCut() ? summary + "    (the table shows only its start)" : summary);
    m_summary->setToolTip(result ? asHtml(m_summary->text()) : QString());
    m_empty->setText(instead);
    m_empty->setVisible(!result);
    m_view->setVisible(result != nullptr);
    if (const std::optional<QPoint> cell = weight ? std::exchange(m_editedCell, {}) : std::nullopt) {
        m_view->setCurrentIndex(m_table->index(cell->y(), cell->x()));
        m_view->setFocus();
    }
}

} // namespace graft

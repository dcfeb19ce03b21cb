#include "ui/tensor/values_panel.h"

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "core/tensor/tensor_math.h"
#include "ui/commands/exporting.h"
#include "ui/debug/value_actions.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/tensor/element_grid.h"

#include <QFileDialog>
#include <QStylePainter>

namespace graft {
namespace {

/// Exporters' names are paths that start alike, and a combo box would clip their ends.
class NameChoice : public Choice {
    void paintEvent(QPaintEvent*) override {
        QStyleOptionComboBox option;
        initStyleOption(&option);
        const int room =
            style()->subControlRect(QStyle::CC_ComboBox, &option, QStyle::SC_ComboBoxEditField, this).width();
        option.currentText = fontMetrics().elidedText(option.currentText, Qt::ElideLeft, room - 4);
        QStylePainter painter(this);
        painter.drawComplexControl(QStyle::CC_ComboBox, option);
        painter.drawControl(QStyle::CE_ComboBoxLabel, option);
    }
};

} // namespace

ValuesPanel::ValuesPanel(bool isNarrow)
    : m_isNarrow(isNarrow),
      m_choice(new NameChoice),
      m_summary(new ElidedLabel({}, Qt::ElideRight)),
      m_more(new QPushButton("⋯")),
      m_absence(new QWidget),
      m_instead(plainLabel({}, "dim")),
      m_compute(linkButton("Compute it",
                           [this] {
                               ShownValue& value = workspace()->shownValue();
                               value.show(value.choices(), value.id(), true);
                           })),
      m_view(new TensorView(isNarrow, m_more)) {
    setObjectName(isNarrow ? "glance" : "values");
    setProperty("wantedHeight", 300);
    m_choice->setObjectName("valueChoice");
    m_choice->setAccessibleName("Value to show");
    m_choice->setMinimumContentsLength(isNarrow ? 11 : 26);
    m_summary->setObjectName("valueSummary");
    m_instead->setObjectName("valueAbsence");
    m_instead->setAlignment(Qt::AlignCenter);
    m_more->setObjectName("valueMenu");
    m_more->setAccessibleName("More for this value");
    m_more->setToolTip("Copy, export, watch, overwrite, labels");
    connect(m_more, &QPushButton::clicked, this, [this] {
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        fillMenu(*menu);
        menu->popup(m_more->mapToGlobal(QPoint(0, m_more->height())));
    });
    m_view->onPartChosen = [this](const TensorView::Part& part) { m_parts[workspace()][m_id] = part; };
    m_view->grid().onRefusal = [this](const QString& text) { Q_EMIT workspace()->notice(text, true); };

    auto* absence = new QVBoxLayout(m_absence);
    absence->addStretch();
    absence->addWidget(m_instead);
    absence->addWidget(m_compute, 0, Qt::AlignHCenter);
    absence->addStretch();
    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    row->setSpacing(8);
    row->addWidget(m_choice);
    row->addWidget(m_summary, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(4);
    column->addLayout(row);
    column->addWidget(m_view, 1);
    column->addWidget(m_absence, 1);
    connect(m_choice, &QComboBox::activated, this, [this](int index) {
        ShownValue& value = workspace()->shownValue();
        value.show(value.choices(), value.choices()[static_cast<std::size_t>(index)], workspace()->run().isActive());
    });
}

void ValuesPanel::attach(Workspace& workspace) {
    watch(workspace.shownValue(), &ShownValue::choicesChanged, [this] { listChoices(); });
    watch(workspace.document(), &Document::changed, [this] { listChoices(); });
    watch(workspace.shownValue(), &ShownValue::changed, [this] { showValue(); });
    watch(workspace.runSetup(), &RunSetup::changed, [this] { m_view->setLabels(labelFiles()); });
    if (m_parts.try_emplace(&workspace).second)
        connect(&workspace, &QObject::destroyed, this, [this, closed = &workspace] { m_parts.erase(closed); });
    if (!m_isNarrow)
        watch(workspace.runFollower(), &RunFollower::valueRequested, [this] { Q_EMIT wantsToBeSeen(); });
}

void ValuesPanel::showEvent(QShowEvent*) {
    refresh();
}

void ValuesPanel::hideEvent(QHideEvent*) {
    if (m_viewed && !m_isNarrow)
        m_viewed->setViewed(this, false);
}

void ValuesPanel::refresh() {
    if (m_viewed && (!workspace() || m_viewed != &workspace()->shownValue()))
        m_viewed->setViewed(this, false);
    m_viewed = workspace() ? &workspace()->shownValue() : nullptr;
    // The narrow one is hidden until there is data, so it cannot wait to be seen.
    if (m_viewed)
        m_viewed->setViewed(this, m_isNarrow || isVisible());
    m_key = {};
    m_id = {};
    m_view->clear();
    listChoices();
    showValue();
}

void ValuesPanel::listChoices() {
    m_choice->clear();
    if (!m_viewed)
        return;
    for (const ValueId id : m_viewed->choices()) {
        const Model& model = workspace()->model();
        const QString name = model.has(id) ? toDisplayText(model.value(id).name) : QString();
        const int room = m_choice->minimumContentsLength() * (m_isNarrow ? 2 : 1);
        m_choice->addItem(name.size() > room ? "…" + name.right(room - 1) : name);
        m_choice->setItemData(m_choice->count() - 1, asHtml(name), Qt::ToolTipRole);
        if (id == m_viewed->id())
            m_choice->setCurrentIndex(m_choice->count() - 1);
    }
    m_choice->setToolTip(m_choice->currentData(Qt::ToolTipRole).toString());
    m_choice->setVisible(m_choice->count() > 0);
}

void ValuesPanel::showValue() {
    const StoredValue value = m_viewed ? m_viewed->value() : StoredValue();
    if (m_isNarrow)
        setVisible(m_viewed && workspace()->model().has(m_viewed->id()) &&
                   (value.summary || !m_viewed->canCompute() || workspace()->run().hasBegun()));
    m_view->setVisible(value.summary != nullptr);
    m_absence->setVisible(!value.summary);
    m_instead->setText(m_viewed ? m_viewed->instead() : QString());
    m_compute->setVisible(m_viewed && m_viewed->canCompute());
    if (!value.summary || !isVisible()) {
        m_summary->clear();
        if (std::exchange(m_key, {}) != Hash())
            m_view->clear();
        return;
    }
    const bool isOverwritten = workspace()->run().seen()[m_viewed->id()].isOverwritten;
    QString state;
    if (m_viewed->isStale())
        state = "stale · ";
    else if (isOverwritten)
        state = "overwritten · ";
    else if (m_viewed->showsReals())
        state = "as reals · ";
    m_summary->setText(state + toDisplayText(value.summary->type));
    m_summary->setToolTip(asHtml(m_summary->text()));
    if (const char* role = m_viewed->isStale() || isOverwritten ? "warning" : "dim";
        m_summary->property("role") != role)
        restyle(*m_summary, "role", role);
    m_view->grid().onEdit = nullptr;
    if (value.datum.kind == Datum::Kind::Tensor && !m_viewed->showsReals())
        m_view->grid().onEdit = std::bind_front(&ValuesPanel::editElement, this);
    // Two values that are computed alike have the same key.
    if (m_key == value.key && m_id == m_viewed->id())
        return;
    m_key = value.key;
    m_id = m_viewed->id();
    m_view->show(value, m_parts[workspace()][m_id], labelFiles(), tokenFinder(value.datum.tensor.dims));
}

std::function<AxisNames()> ValuesPanel::tokenFinder(const Dims& dims) const {
    const InputChoices& choices = workspace()->runSetup().settings().inputs();
    if ((choices.texts.empty() && !choices.pass) || m_viewed->isWeight() || m_viewed->isStale())
        return {};
    return [model = workspace()->model(), shapes = workspace()->shapes(), id = m_id, dims,
            spec = workspace()->runSetup().inputSpec()] { return tokenAxesOf(model, shapes.type(id), dims, spec); };
}

LabelFiles ValuesPanel::labelFiles() const {
    return labelFilesOf(workspace()->model(), workspace()->document().path(), workspace()->runSetup().settings(), m_id);
}

void ValuesPanel::setLabels(ValueId id, const std::filesystem::path& path) {
    // The same file may be chosen again after it was mended. Letting go of it first has both panels read it anew.
    for (const std::filesystem::path& file : {std::filesystem::path(), path})
        workspace()->runSetup().changeSettings([&](RunSettings& settings) { settings.valueLabels[id] = file; });
}

void ValuesPanel::editElement(const Dims& index, const std::string& text) {
    const Model& model = workspace()->model();
    const ValueId id = m_viewed->id();
    if (!model.has(id))
        return;
    if (m_viewed->isWeight()) {
        const std::string place = joined(index, ",", [](std::int64_t at) { return std::to_string(at); });
        workspace()->commands().start(
            commandWords(model, model.value(id).graph, "set-cell", {valueReference(model, id), place, text}));
        return;
    }
    workspace()->run().overwrite(id, [index, text](const Datum& datum) {
        const Dims& dims = datum.tensor.dims;
        if (!std::ranges::equal(index, dims, std::less()))
            fail("The value has another shape by now.");
        TensorBuilder element(datum.tensor.type);
        element.addText(text);
        const std::int64_t at =
            std::transform_reduce(index.begin(), index.end(), stridesOf(dims).begin(), std::int64_t{0});
        return Datum{.tensor = withElement(datum.tensor, static_cast<std::size_t>(at), element.finish({}))};
    });
}

void ValuesPanel::fillMenu(QMenu& menu) {
    Workspace* work = workspace();
    const ValueId id = m_viewed->id();
    if (!work->model().has(id))
        return;
    menu.addAction("&Copy", this, [this] { m_view->grid().copy(true); });
    menu.addAction("&Export…", this, [=, this] { exportDatum(*work, id, m_view->shownPart(), window()); });
    menu.addSeparator();
    QAction* reals = menu.addAction("Show as &reals", m_viewed, &ShownValue::setShowsReals);
    reals->setCheckable(true);
    reals->setChecked(m_viewed->showsReals());
    reals->setEnabled(m_viewed->isQuantised());
    menu.addAction("&Labels from a file…", this, [=, this] {
        const QString path =
            QFileDialog::getOpenFileName(this, "Labels: one a line, or a config.json", pathText(work->userFolder()),
                                         "Labels (*.txt *.labels *.names *.json);;All files (*)");
        if (!path.isEmpty())
            setLabels(id, toPath(path));
    });
    menu.addAction("&No labels", this, [=, this] { setLabels(id, {}); })->setEnabled(labelFiles() != LabelFiles());
    menu.addSeparator();
    menu.addAction(isWatched(*work, id) ? "Stop &watching" : "&Watch", this, [=] { toggleWatch(*work, id); });
    menu.addAction("&Overwrite for this run…", this, [=, this] { askToOverwrite(*work, id, window()); });
    if (m_isNarrow)
        menu.addAction("Open in &Values", this, [=] { work->runFollower().requestValue(id); });
}

} // namespace graft

#include "ui/panels/outline_panel.h"

#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/two_sided_delegate.h"

#include <QListView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QVBoxLayout>
#include <onnx/onnx_pb.h>

namespace graft {

class OutlineModel : public QAbstractListModel {
public:
    /// One of the three is set.
    struct Row {
        const char* heading = nullptr;
        BoxKey box;
        GraphId function;
    };

    using QAbstractListModel::QAbstractListModel;

    void show(Workspace* workspace) {
        beginResetModel();
        m_workspace = workspace;
        rows.clear();
        if (const Scene* scene = workspace ? workspace->scene() : nullptr)
            fill(workspace->model(), *scene);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows.size());
    }
    Qt::ItemFlags flags(const QModelIndex& index) const override {
        return !index.isValid() || at(index).heading ? Qt::NoItemFlags : QAbstractListModel::flags(index);
    }
    const Row& at(const QModelIndex& index) const { return rows[static_cast<std::size_t>(index.row())]; }

    QVariant data(const QModelIndex& index, int role) const override {
        const Row& row = at(index);
        if (!m_workspace || (row.box.node() && !m_workspace->model().has(row.box.node())) ||
            (row.box.value() && !m_workspace->model().has(row.box.value())))
            return {};
        switch (role) {
        case Qt::DisplayRole:
            return name(row);
        case Qt::ToolTipRole:
            return row.heading ? QVariant() : asHtml(name(row));
        case TwoSidedDelegate::IsHeading:
            return row.heading != nullptr;
        case TwoSidedDelegate::Detail:
            return detail(row);
        case TwoSidedDelegate::Accent:
            return accent(row);
        default:
            return {};
        }
    }

    std::vector<Row> rows;

private:
    void fill(const Model& model, const Scene& scene) {
        const auto section = [&](const char* heading, const auto& items, auto keyOf) {
            rows.push_back({heading});
            for (const auto& item : items)
                if (scene.box(keyOf(item)))
                    rows.push_back({.box = keyOf(item)});
            if (rows.back().heading)
                rows.pop_back();
        };
        section("INPUTS", model.graph(scene.graph()).inputs,
                [](const Port& port) { return BoxKey::source(port.value); });
        section("OUTPUTS", model.graph(scene.graph()).outputs,
                [](const Port& port) { return BoxKey::sink(port.value); });
        if (!model.root().functions.empty())
            rows.push_back({"FUNCTIONS"});
        for (const GraphId function : model.root().functions)
            rows.push_back({.function = function});
        section("GRAPH", model.nodes(scene.graph()), BoxKey::of);
    }

    QString name(const Row& row) const {
        const Model& model = m_workspace->model();
        if (const NodeId id = row.box.node())
            return shown(model.node(id).name().empty() ? nodeReference(model, id) : model.node(id).name());
        return row.heading ? row.heading
                           : shown(row.function ? model.graph(row.function).function->name()
                                                : model.value(row.box.value()).name);
    }

    QVariant detail(const Row& row) const {
        if (row.box.value())
            return QVariant::fromValue(shapePieces(m_workspace->shapes().type(row.box.value())));
        if (row.function)
            return QString("%1 nodes").arg(m_workspace->model().nodes(row.function).size());
        if (!row.box)
            return {};
        const std::string& op = m_workspace->model().node(row.box.node()).opType();
        return m_workspace->model().node(row.box.node()).name().contains(op) ? QVariant() : shown(op);
    }

    QVariant accent(const Row& row) const {
        const Box* box = row.box.node() && m_workspace->scene() ? m_workspace->scene()->box(row.box) : nullptr;
        return box ? QVariant(Theme::current().colourOf(box->kind)) : QVariant();
    }

    QPointer<Workspace> m_workspace;
};

OutlinePanel::OutlinePanel() : m_rows(new OutlineModel(this)), m_list(new QListView) {
    m_list->setObjectName("outline");
    m_list->setAccessibleName("Outline");
    m_list->setModel(m_rows);
    m_list->setItemDelegate(new TwoSidedDelegate(this));
    m_list->setUniformItemSizes(true);
    m_list->setTextElideMode(Qt::ElideLeft);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(m_list);
    connect(m_list, &QListView::clicked, this, &OutlinePanel::goTo);
    connect(m_list, &QListView::activated, this, &OutlinePanel::goTo);
    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& selected) {
                if (!m_following && !selected.isEmpty() && m_rows->at(selected.front().topLeft()).box)
                    goTo(selected.front().topLeft());
            });
}

void OutlinePanel::attach(Workspace& workspace) {
    watch(workspace, &Workspace::graphChanged, [this] { refresh(); });
    watch(workspace.document(), &Document::changed, [this] {
        const int scrolled = m_list->verticalScrollBar()->value();
        m_rows->show(this->workspace());
        m_list->doItemsLayout();
        m_list->verticalScrollBar()->setValue(scrolled);
        followSelection();
    });
    watch(workspace.document(), &Document::analysed, [this] { m_list->viewport()->update(); });
    watch(workspace, &Workspace::selectionChanged, [this] { followSelection(); });
}

void OutlinePanel::refresh() {
    m_rows->show(workspace());
    followSelection();
}

void OutlinePanel::followSelection() {
    const QScopedValueRollback following(m_following, true);
    const BoxKey key = workspace() ? workspace()->selection().single() : BoxKey();
    const auto found = key ? std::ranges::find(m_rows->rows, key, &OutlineModel::Row::box) : m_rows->rows.end();
    if (found == m_rows->rows.end())
        m_list->clearSelection();
    else
        m_list->setCurrentIndex(m_rows->index(static_cast<int>(found - m_rows->rows.begin())));
}

void OutlinePanel::goTo(const QModelIndex& index) {
    if (!workspace() || !index.isValid() || std::cmp_greater_equal(index.row(), m_rows->rows.size()))
        return;
    const OutlineModel::Row row = m_rows->at(index);
    if (row.function) {
        workspace()->enter(row.function);
    } else if (row.box) {
        workspace()->select({.boxes = {row.box}});
        Q_EMIT workspace()->revealed(row.box);
    }
}

} // namespace graft

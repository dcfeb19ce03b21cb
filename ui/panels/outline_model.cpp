#include "ui/panels/outline_model.h"

#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/two_sided_delegate.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

BoxKey keyOf(const Member& member) {
    return member.group ? BoxKey::of(member.group) : BoxKey::of(member.node);
}

/// An index holds the group that its row lies in.
GroupId holderOf(const QModelIndex& index) {
    return {static_cast<std::uint32_t>(index.internalId())};
}

} // namespace

const Group* OutlineModel::group(GroupId id) const {
    const Scene* scene = m_workspace ? m_workspace->scene() : nullptr;
    return scene && scene->lens().grouping().has(id) ? &scene->lens().grouping().group(id) : nullptr;
}

void OutlineModel::show(Workspace* workspace) {
    beginResetModel();
    m_workspace = workspace;
    m_top.clear();
    m_groupRows.clear();
    const auto section = [this](const char* heading, auto&& rows) {
        if (!std::ranges::empty(rows))
            m_top.push_back({heading});
        m_top.append_range(rows);
    };
    if (const Group* whole = group({})) {
        const Model& model = workspace->model();
        const Graph& graph = model.graph(workspace->graph());
        std::vector<Row> inputs;
        for (const Port& port : graph.inputs)
            if (!model.value(port.value).isWeight())
                inputs.push_back({.box = BoxKey::source(port.value)});
        const auto addGraph = [&] {
            section("GRAPH", whole->members |
                                 std::views::transform([](const Member& member) { return Row{.box = keyOf(member)}; }));
        };
        // The inputs of a cache would push it out of sight.
        const bool graphGoesFirst = inputs.size() + graph.outputs.size() > 14;
        if (graphGoesFirst)
            addGraph();
        section("INPUTS", inputs);
        section("OUTPUTS", graph.outputs | std::views::transform(
                                               [](const Port& port) { return Row{.box = BoxKey::sink(port.value)}; }));
        section("FUNCTIONS",
                model.root().functions | std::views::transform([](GraphId id) { return Row{.function = id}; }));
        if (!graphGoesFirst)
            addGraph();
    }
    endResetModel();
}

OutlineModel::Row OutlineModel::at(const QModelIndex& index) const {
    const auto row = static_cast<std::size_t>(index.row());
    if (!index.isValid() || !holderOf(index))
        return index.isValid() && row < m_top.size() ? m_top[row] : Row();
    const Group* holder = group(holderOf(index));
    return holder && row < holder->members.size() ? Row{.box = keyOf(holder->members[row])} : Row();
}

QModelIndex OutlineModel::indexOf(BoxKey key) const {
    if (!key || !group({}) || (key.group() && !group(key.group())))
        return {};
    const GroupId holder =
        key.group() ? group(key.group())->parent : m_workspace->scene()->lens().grouping().groupOf(key.node());
    if (const auto known = m_groupRows.find(key.group()); known != m_groupRows.end())
        return createIndex(known->second, 0, holder.index);
    const std::vector<Member>& members = group(holder)->members;
    const auto row = static_cast<int>(holder ? std::ranges::find(members, key, keyOf) - members.begin()
                                             : std::ranges::find(m_top, key, &Row::box) - m_top.begin());
    if (row == (holder ? std::ssize(members) : std::ssize(m_top)))
        return {};
    if (key.group())
        m_groupRows[key.group()] = row;
    return createIndex(row, 0, holder.index);
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
    return row >= 0 && row < rowCount(parent) && column == 0 ? createIndex(row, 0, at(parent).box.group().index)
                                                             : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& index) const {
    return index.isValid() ? indexOf(BoxKey::of(holderOf(index))) : QModelIndex();
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
    if (!parent.isValid())
        return static_cast<int>(m_top.size());
    const GroupId id = at(parent).box.group();
    return id && group(id) ? static_cast<int>(group(id)->members.size()) : 0;
}

Qt::ItemFlags OutlineModel::flags(const QModelIndex& index) const {
    return !index.isValid() || at(index).heading ? Qt::NoItemFlags : QAbstractItemModel::flags(index);
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    const Row row = at(index);
    if (!m_workspace ||
        !(row.heading || m_workspace->model().has(row.function) || m_workspace->model().has(row.box.node()) ||
          m_workspace->model().has(row.box.value()) || (row.box.group() && group(row.box.group()))))
        return {};
    switch (role) {
    case Qt::DisplayRole:
        // The groups around a node say the rest of its name.
        if (!row.box.node() || !holderOf(index))
            return name(row);
        return name(row).section(
            '/',
            name(row).section('/', -2, -2) == toDisplayText(group(holderOf(index))->name).section('/', -1) ? -1 : -2);
    case Qt::ToolTipRole:
        return row.heading ? QVariant() : asHtml(name(row));
    case TwoSidedDelegate::IsHeading:
        return row.heading != nullptr;
    case TwoSidedDelegate::Detail:
        return detail(row);
    case TwoSidedDelegate::Accent:
        return row.box.node()
                   ? QVariant(Theme::current().colourOf(opKind(m_workspace->model().node(row.box.node()).opType())))
                   : QVariant();
    default:
        return {};
    }
}

QString OutlineModel::name(const Row& row) const {
    const Model& model = m_workspace->model();
    if (const NodeId id = row.box.node())
        return toDisplayText(model.node(id).name().empty() ? nodeReference(model, id) : model.node(id).name());
    if (row.box.group())
        return toDisplayText(group(row.box.group())->name);
    if (row.heading)
        return row.heading;
    return toDisplayText(row.function ? model.graph(row.function).function->name() : model.value(row.box.value()).name);
}

QVariant OutlineModel::detail(const Row& row) const {
    if (row.box.value())
        return QVariant::fromValue(shapePieces(m_workspace->shapes().type(row.box.value())));
    if (row.function)
        return QString("%1 nodes").arg(m_workspace->model().nodes(row.function).size());
    if (const GroupId id = row.box.group()) {
        const Group& shown = *group(id);
        if (shown.idiom && shown.name != lookOf(shown.idiom->kind).title)
            return toDisplayText(lookOf(shown.idiom->kind).title);
        return shown.repeats > 0 ? QString("× %1").arg(shown.repeats) : QString::number(shown.nodeCount);
    }
    if (!row.box)
        return {};
    const Node& node = m_workspace->model().node(row.box.node());
    return node.name().contains(node.opType()) ? QVariant() : toDisplayText(node.opType());
}

} // namespace graft

#include "ui/panels/outline_model.h"

#include "core/base/text.h"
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

// The id of an index is that of the group which its row lies in. For a row in a bundle, it is this mark and the row of
// the bundle.
constexpr quintptr inBundle = quintptr{1} << 32;

GroupId holderOf(const QModelIndex& index) {
    return index.internalId() < inBundle ? GroupId{static_cast<std::uint32_t>(index.internalId())} : GroupId{};
}

std::optional<int> bundleOf(const QModelIndex& index) {
    return index.internalId() < inBundle ? std::nullopt
                                         : std::optional(static_cast<int>(index.internalId() - inBundle));
}

/// A row for each, but one for all of a bundle, in the place of its first.
std::vector<OutlineModel::Row> portRows(const Model& model, const std::vector<BoxKey>& ports) {
    constexpr std::size_t minAlike = 4;
    const auto stemOf = [&model](BoxKey port) { return bundleName(model.value(port.value()).name); };
    std::map<std::string_view, std::vector<BoxKey>> bundles;
    for (const BoxKey port : ports)
        bundles[stemOf(port)].push_back(port);
    std::vector<OutlineModel::Row> rows;
    for (const BoxKey port : ports) {
        const std::vector<BoxKey>& alike = bundles[stemOf(port)];
        if (alike.size() < minAlike || stemOf(port).empty())
            rows.push_back({.box = port});
        else if (alike.front() == port)
            rows.push_back({.bundle = alike});
    }
    return rows;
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
        std::vector<BoxKey> inputs;
        for (const Port& port : graph.inputs)
            if (!model.value(port.value).isWeight())
                inputs.push_back(BoxKey::source(port.value));
        std::vector<BoxKey> outputs;
        for (const Port& port : graph.outputs)
            outputs.push_back(BoxKey::sink(port.value));
        section("INPUTS", portRows(model, inputs));
        section("OUTPUTS", portRows(model, outputs));
        section("FUNCTIONS",
                model.root().functions | std::views::transform([](GraphId id) { return Row{.function = id}; }));
        section("GRAPH",
                whole->members | std::views::transform([](const Member& member) { return Row{.box = keyOf(member)}; }));
    }
    endResetModel();
}

OutlineModel::Row OutlineModel::at(const QModelIndex& index) const {
    if (!index.isValid())
        return {};
    const auto row = static_cast<std::size_t>(index.row());
    if (const std::optional<int> bundle = bundleOf(index))
        return {.box = m_top.at(*bundle).bundle.at(row)};
    if (!holderOf(index))
        return row < m_top.size() ? m_top[row] : Row();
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
    if (row < 0 || row >= rowCount(parent) || column != 0)
        return {};
    const Row holder = at(parent);
    return createIndex(row, 0, holder.bundle.empty() ? holder.box.group().index : inBundle + parent.row());
}

QModelIndex OutlineModel::parent(const QModelIndex& index) const {
    if (!index.isValid())
        return {};
    const std::optional<int> bundle = bundleOf(index);
    return bundle ? createIndex(*bundle, 0, GroupId::none) : indexOf(BoxKey::of(holderOf(index)));
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
    if (!parent.isValid())
        return static_cast<int>(m_top.size());
    const Row row = at(parent);
    const GroupId id = row.box.group();
    return static_cast<int>(id && group(id) ? group(id)->members.size() : row.bundle.size());
}

Qt::ItemFlags OutlineModel::flags(const QModelIndex& index) const {
    return !index.isValid() || at(index).heading ? Qt::NoItemFlags : QAbstractItemModel::flags(index);
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    const Row row = at(index);
    if (!m_workspace || !isPresent(row))
        return {};
    switch (role) {
    case Qt::DisplayRole:
        return row.box.node() ? shortName(row.box.node()) : name(row);
    case Qt::ToolTipRole:
        if (const ValueId id = row.box.value())
            return asHtml(name(row) + '\n' + toDisplayText(typeText(m_workspace->shapes().type(id))));
        return row.heading ? QVariant() : asHtml(name(row));
    case TwoSidedDelegate::IsNameFirst:
        return true;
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

bool OutlineModel::isPresent(const Row& row) const {
    const Model& model = m_workspace->model();
    if (!row.bundle.empty())
        return model.has(row.bundle.front().value());
    if (row.box.group())
        return group(row.box.group()) != nullptr;
    return row.heading || model.has(row.function) || model.has(row.box.node()) || model.has(row.box.value());
}

QString OutlineModel::name(const Row& row) const {
    const Model& model = m_workspace->model();
    if (const NodeId id = row.box.node())
        return toDisplayText(model.node(id).name().empty() ? nodeReference(model, id) : model.node(id).name());
    if (row.box.group())
        return toDisplayText(group(row.box.group())->name);
    if (row.heading)
        return row.heading;
    if (!row.bundle.empty())
        return toDisplayText(bundleName(model.value(row.bundle.front().value()).name)) + "*";
    return toDisplayText(row.function ? model.graph(row.function).function->name() : model.value(row.box.value()).name);
}

/// The groups around a node say the start of its name, and exporters end it with the op. So of
/// "/layers.0/attention/q_proj/MatMul", "q_proj" is left.
QString OutlineModel::shortName(NodeId id) const {
    const QString whole = name({.box = BoxKey::of(id)});
    const Scene* scene = m_workspace->scene();
    const GroupId holder = scene ? scene->lens().grouping().groupOf(id) : GroupId{};
    QString last = whole.section('/', -1);
    QString scope = whole.section('/', -2, -2);
    if (holder && (scope.isEmpty() || toDisplayText(group(holder)->key).split('/').contains(scope)))
        return last;
    if (!scope.isEmpty() && last == toDisplayText(m_workspace->model().node(id).opType()))
        return scope;
    return holder ? whole.section('/', -2) : whole;
}

QVariant OutlineModel::detail(const Row& row) const {
    if (!row.bundle.empty())
        return QString("× %1").arg(row.bundle.size());
    if (row.box.value())
        return QVariant::fromValue(shortShapePieces(m_workspace->shapes().type(row.box.value())));
    if (row.function)
        return toDisplayText(counted(m_workspace->model().nodes(row.function).size(), "node"));
    if (const GroupId id = row.box.group()) {
        const Group& shown = *group(id);
        if (shown.idiom && shown.name != lookOf(shown.idiom->kind).title)
            return toDisplayText(lookOf(shown.idiom->kind).title);
        return shown.repeats > 0 ? QString("× %1").arg(shown.repeats) : QString::number(shown.nodeCount);
    }
    if (!row.box)
        return {};
    const QString op = toDisplayText(m_workspace->model().node(row.box.node()).opType());
    return shortName(row.box.node()).contains(op) ? QVariant() : op;
}

} // namespace graft

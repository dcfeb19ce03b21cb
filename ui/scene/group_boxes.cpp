// The part of BoxMaker that makes the boxes of groups.

#include "core/base/text.h"
#include "core/groups/content_names.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/scene/box_maker.h"

namespace graft {
namespace {

/// An idiom goes by what it computes, even where the exporter named its scope.
QString titleOf(const Group& group) {
    return toDisplayText(group.idiom ? lookOf(group.idiom->kind).title : group.name);
}

/// How often a run repeats, or the scope's name if the title is not that. Empty if there is neither.
QString remarkOn(const Group& group) {
    if (group.repeats > 0)
        return QString("× %1").arg(group.repeats);
    const QString name = toDisplayText(group.name);
    return name == titleOf(group) ? QString() : name.right(40);
}

/// Adds the titles of the idioms in the group that tell how it is built, each once, in their order.
void addMainIdioms(const Grouping& grouping, const Group& group, std::vector<std::string_view>& titles) {
    using enum IdiomKind;
    constexpr std::array minor{SplitHeads, RepeatHeads, MergeHeads, Rotary, AttentionMask, PositionBias, QuantizedOp};
    for (const Member& member : group.members) {
        if (!member.group)
            continue;
        const Group& inner = grouping.group(member.group);
        if (!inner.idiom)
            addMainIdioms(grouping, inner, titles);
        else if (!std::ranges::contains(minor, inner.idiom->kind) &&
                 !std::ranges::contains(titles, lookOf(inner.idiom->kind).title))
            titles.push_back(lookOf(inner.idiom->kind).title);
        // The blocks of a run are alike.
        if (group.repeats > 0)
            break;
    }
}

/// "RMSNorm, Attention, Gated MLP". `ops` serve for a group whose idioms say too little.
std::string contentsOf(const Grouping& grouping, const Group& group, std::span<const std::string_view> ops) {
    constexpr std::size_t maxNamed = 3;
    if (group.idiom)
        return group.idiom->details;
    std::vector<std::string_view> idioms;
    addMainIdioms(grouping, group, idioms);
    if (idioms.size() < 2 && !ops.empty())
        idioms.insert(idioms.begin(), ops.front());
    return idioms.size() < 2 ? joined(ops, ", ") : joined(idioms | std::views::take(maxNamed), ", ");
}

} // namespace

Box BoxMaker::makeFrame(GroupId id) const {
    const Group& group = m_lens.grouping().group(id);
    return {.key = BoxKey::of(id),
            .role = Box::Role::Frame,
            .title = "▾ " + titleOf(group).left(60),
            .subtitle = remarkOn(group)};
}

double BoxMaker::titleWidth(const Box& frame) const {
    return widthOf(m_textWidths, frame.title, m_fonts.text) + widthOf(m_textWidths, frame.subtitle, m_fonts.text) + 32;
}

Box BoxMaker::makeGroup(GroupId id, const std::set<ValueId>* candidates) const {
    constexpr std::size_t sampled = 400;
    const Group& group = m_lens.grouping().group(id);
    const std::vector<std::string_view> ops = tellingOps(m_model, m_lens.grouping().nodesIn(id, sampled));
    Box box{.key = BoxKey::of(id),
            .role = Box::Role::Group,
            .kind = ops.empty() ? OpKind::Other : opKind(ops.front()),
            .title = "▸ " + titleOf(group),
            .subtitle = remarkOn(group)};
    if (box.subtitle.isEmpty())
        box.subtitle = toDisplayText(counted(group.nodeCount, "node"));
    if (group.idiom)
        box.kind = lookOf(group.idiom->kind).opKind;
    const std::string summary = contentsOf(m_lens.grouping(), group, ops);
    if (!summary.empty() && summary != group.name)
        box.rows.push_back({toDisplayText(summary)});

    const auto isInside = [&](NodeId node) { return m_lens.boxOf(ancestorIn(m_model, node, m_graph)) == box.key; };
    Table<ValueId, bool> seen;
    const auto consider = [&](ValueId value, bool isRead) {
        if (!value || !m_model.has(value) || std::exchange(seen.edit(value), true) || m_lens.isBundled(value))
            return;
        if (sourceOf(value) == box.key) {
            const bool leaves =
                !m_model.returnedBy(value).empty() || std::ranges::any_of(m_model.uses(value), [&](const Use& use) {
                    return !isInside(use.node) && !m_lens.isShapeArithmetic(use.node);
                });
            if (leaves && !isInlined(value))
                box.outputs.push_back({value, -1});
        } else if (!isInlined(value) && (isRead || std::ranges::contains(usersOf(value), box.key))) {
            if (m_lens.isStub(value))
                box.rows.push_back(stubRow({}, value, -1));
            else
                box.inputs.push_back({value, -1});
        }
    };
    if (candidates) {
        for (const ValueId value : *candidates)
            consider(value, false);
    } else {
        for (const NodeId node : m_lens.grouping().nodesIn(id)) {
            if (m_lens.isShapeArithmetic(node))
                continue;
            for (const ValueId value : dependencies(m_model, node))
                consider(value, true);
            for (const ValueId value : m_model.node(node).outputs)
                consider(value, false);
        }
    }

    std::map<std::pair<bool, std::string_view>, int> bundles;
    for (const ValueId value : m_lens.bundledIn(id))
        if (m_model.has(value))
            ++bundles[{!m_model.isInput(value), bundleName(m_model.value(value).name)}];
    for (const auto& [kind, count] : bundles)
        box.rows.push_back(
            {kind.first ? "outputs" : "inputs", toDisplayText(formatted("{}… × {}", kind.second, count))});
    return box;
}

} // namespace graft

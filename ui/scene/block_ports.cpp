// The part of BoxMaker that finds and names the ports of a block that is shown alone.

#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/scene/box_maker.h"

namespace graft {

NodeId BoxMaker::firstUserOutside(ValueId id) const {
    for (const Use& use : m_model.uses(id)) {
        const NodeId user = ancestorIn(m_model, use.node, m_graph);
        if (user && !m_lens.isInFocus(user) && !m_lens.isShapeArithmetic(user))
            return user;
    }
    return {};
}

bool BoxMaker::leavesBlock(ValueId id) const {
    return m_lens.block() && m_lens.boxOf(m_model.producer(id)) && !isInlined(id) && firstUserOutside(id);
}

QString BoxMaker::placeOutside(NodeId id) const {
    const Grouping& grouping = m_lens.grouping();
    const GroupId shared = grouping.common(grouping.groupOf(id), m_lens.block());
    std::string name = m_model.node(id).opType();
    for (GroupId group = grouping.groupOf(id); group != shared; group = grouping.group(group).parent)
        if (grouping.group(group).repeats == 0)
            name = grouping.group(group).name;
    return toDisplayText(name);
}

} // namespace graft

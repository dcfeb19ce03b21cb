// The canvas's viewpoints: kept across layouts, between graphs, and for going back and forward.

#include "core/groups/counterparts_in_runs.h"
#include "ui/canvas/canvas.h"
#include "ui/workspace/arranging.h"

namespace graft {

Viewpoint Canvas::viewpoint(BoxKey preferred) const {
    const Scene* scene = m_workspace.scene();
    if (!scene)
        return {};
    const QRectF view = visibleArea();
    const auto isInView = [&](BoxKey key) { return scene->box(key) && view.contains(scene->box(key)->anchor()); };
    BoxKey anchor = preferred;
    if (!isInView(anchor))
        anchor = m_workspace.selection().single();
    if (!isInView(anchor))
        anchor = scene->boxNear(view.center());
    const Box* box = scene->box(anchor);
    return box ? Viewpoint{box->key, view.center() - box->anchor(), m_camera.zoom} : Viewpoint();
}

bool Canvas::goTo(const Viewpoint& viewpoint) {
    const Scene* scene = m_workspace.scene();
    const Box* box = scene ? scene->box(scene->standInFor(viewpoint.box)) : nullptr;
    if (!box)
        return false;
    m_camera.zoom = viewpoint.zoom;
    // What lay around a box that is now folded away is not there any more.
    centreOn(box->anchor() + (box->key == viewpoint.box ? viewpoint.offset : QPointF()));
    return true;
}

void Canvas::findPlaceAfterLayout() {
    const Lens& lens = m_workspace.scene()->lens();
    const bool isInOtherBlock = lens.block() && lens.block() != m_blockBeforeLayout;
    if (isInOtherBlock && areCounterparts(lens.grouping(), m_blockBeforeLayout, lens.block())) {
        // Layers that are alike are laid out alike.
        moveCamera(m_camera);
    } else if (isInOtherBlock) {
        fit();
    } else {
        const bool hasLeftBlock = m_blockBeforeLayout && !lens.isFocused();
        if (!goTo(hasLeftBlock ? m_workspace.view().choices().viewpoint : m_beforeLayout))
            goToStart();
    }
}

void Canvas::keepViewpoint() {
    m_viewpointKeeper.stop();
    if (m_workspace.scene() && !m_atStart && !m_workspace.scene()->lens().isFocused())
        arranging::rememberViewpoint(m_workspace, viewpoint());
}

void Canvas::noteDeparture() {
    constexpr std::size_t maxKept = 200;
    // One jump may both change the graph and move within it.
    if (!m_workspace.scene() || std::exchange(m_isTravelling, true))
        return;
    m_ahead.clear();
    m_behind.push_back({m_workspace.graph(), viewpoint()});
    if (m_behind.size() > maxKept)
        m_behind.erase(m_behind.begin());
    Q_EMIT placesChanged();
}

void Canvas::travel(bool backwards) {
    std::vector<Place>& from = backwards ? m_behind : m_ahead;
    std::erase_if(from, [this](const Place& place) { return !m_workspace.model().has(place.graph); });
    if (from.empty())
        return;
    const Place place = from.back();
    from.pop_back();
    (backwards ? m_ahead : m_behind).push_back({m_workspace.graph(), viewpoint()});
    m_isTravelling = true;
    m_workspace.view().enter(place.graph);
    arranging::rememberViewpoint(m_workspace, place.viewpoint);
    goTo(place.viewpoint);
    Q_EMIT placesChanged();
}

} // namespace graft

#include "ui/canvas/navigation.h"

namespace graft {
namespace {

template <class Keys>
BoxKey nearest(const Scene& scene, const Keys& keys, QPointF point) {
    const auto found = std::ranges::min_element(keys, {}, [&](BoxKey key) {
        const QRectF& rect = scene.box(key)->rect;
        const double vertical = std::max({rect.top() - point.y(), point.y() - rect.bottom(), 0.0});
        return std::pair(std::abs(rect.center().x() - point.x()) / 2 + vertical, key);
    });
    return found == std::ranges::end(keys) ? BoxKey() : *found;
}

void addEnds(const Wire* wire, bool upwards, std::vector<BoxKey>& keys) {
    if (wire && upwards)
        keys.push_back(wire->source);
    else if (wire)
        keys.append_range(wire->branches | std::views::transform(&Wire::Branch::sink));
}

} // namespace

BoxKey neighbour(const Scene& scene, const Selection& selection, Qt::Key arrow, QPointF centre) {
    std::vector<BoxKey> keys;
    if (selection.edge) {
        addEnds(scene.wire(selection.edge.value), arrow == Qt::Key_Up, keys);
        return arrow == Qt::Key_Down && selection.edge.sink ? selection.edge.sink : nearest(scene, keys, centre);
    }
    const Box* box = scene.box(selection.single());
    if (!box)
        return scene.boxNear(centre);
    if (box->role == Box::Role::Frame)
        return scene.boxNear(box->anchor() + QPointF(0, arrow == Qt::Key_Up ? -metrics::rankGap : metrics::rankGap));
    if (arrow == Qt::Key_Up || arrow == Qt::Key_Down) {
        const std::vector<BoxPort>& ports = arrow == Qt::Key_Up ? box->inputs : box->outputs;
        for (const BoxPort& port : ports)
            addEnds(scene.wire(port.value), arrow == Qt::Key_Up, keys);
        return nearest(scene, keys, box->rect.center());
    }
    const QRectF bounds = scene.bounds();
    const double side = arrow == Qt::Key_Left ? -1 : 1;
    for (const SceneItem& item :
         scene.itemsWithin({bounds.left(), box->rect.top() - 150, bounds.width(), box->rect.height() + 300}))
        if (item.box && scene.box(item.box)->role != Box::Role::Frame &&
            (scene.box(item.box)->rect.center().x() - box->rect.center().x()) * side > box->rect.width() / 2)
            keys.push_back(item.box);
    return nearest(scene, keys, box->rect.center());
}

} // namespace graft

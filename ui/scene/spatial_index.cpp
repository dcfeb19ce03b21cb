#include "ui/scene/spatial_index.h"

#include <boost/geometry/algorithms/comparable_distance.hpp>
#include <boost/geometry/algorithms/covered_by.hpp>
#include <boost/geometry/algorithms/equals.hpp>
#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/cartesian.hpp>

namespace graft {
namespace {

namespace bg = boost::geometry;
using Corner = bg::model::point<double, 2, bg::cs::cartesian>;
using Area = bg::model::box<Corner>;
using Leaf = std::pair<Area, SceneItem>;

Area toArea(const QRectF& rect) {
    return {{rect.left(), rect.top()}, {rect.right(), rect.bottom()}};
}

} // namespace

struct SpatialIndex::Tree {
    /// An item is in the tree once, so its area need not be compared.
    struct SameItem {
        bool operator()(const Leaf& a, const Leaf& b) const { return a.second == b.second; }
    };

    bg::index::rtree<Leaf, bg::index::quadratic<16>, bg::index::indexable<Leaf>, SameItem> leaves;
};

SpatialIndex::SpatialIndex(const std::vector<Entry>& entries) : m_tree(std::make_unique<Tree>()) {
    std::vector<Leaf> leaves;
    leaves.reserve(entries.size());
    for (const auto& [rect, item] : entries)
        leaves.emplace_back(toArea(rect), item);
    m_tree->leaves = decltype(Tree::leaves)(leaves);
}

SpatialIndex::SpatialIndex(const SpatialIndex& other) : m_tree(std::make_unique<Tree>(*other.m_tree)) {}
SpatialIndex::~SpatialIndex() = default;
SpatialIndex::SpatialIndex(SpatialIndex&&) noexcept = default;
SpatialIndex& SpatialIndex::operator=(SpatialIndex&&) noexcept = default;

void SpatialIndex::insert(const Entry& entry) {
    m_tree->leaves.insert({toArea(entry.first), entry.second});
}

void SpatialIndex::remove(const Entry& entry) {
    m_tree->leaves.remove(Leaf(toArea(entry.first), entry.second));
}

std::vector<SceneItem> SpatialIndex::within(const QRectF& area) const {
    std::vector<Leaf> found;
    m_tree->leaves.query(bg::index::intersects(toArea(area)), std::back_inserter(found));
    return found | std::views::values | std::ranges::to<std::vector>();
}

QRectF SpatialIndex::bounds() const {
    if (m_tree->leaves.empty())
        return {};
    const auto area = m_tree->leaves.bounds();
    return {QPointF(area.min_corner().get<0>(), area.min_corner().get<1>()),
            QPointF(area.max_corner().get<0>(), area.max_corner().get<1>())};
}

} // namespace graft

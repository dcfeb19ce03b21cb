#include "core/layout/local_layout.h"

#include <algorithm>
#include <cmath>

namespace graft {
namespace {

double costOf(const Polyline& line, const std::vector<QRectF>& obstacles) {
    constexpr double perBend = 20;
    constexpr double perSharedLine = 400;
    constexpr double perBox = 1e5;
    double cost = perBend * static_cast<double>(line.size());
    for (std::size_t i = 1; i < line.size(); ++i) {
        const QRectF run = QRectF(line[i - 1], line[i]).normalized();
        cost += run.width() + run.height();
        for (const QRectF& other : obstacles) {
            if (other.height() == 0) {
                const bool isAlong = run.height() == 0 && std::abs(run.top() - other.top()) < 4;
                cost += isAlong && run.right() > other.left() && run.left() < other.right() ? perSharedLine : 0;
                continue;
            }
            if (run.bottom() <= other.top() + 0.5 || run.top() >= other.bottom() - 0.5)
                continue;
            if (other.width() > 0)
                cost += run.right() > other.left() - 4 && run.left() < other.right() + 4 ? perBox : 0;
            else if (run.width() == 0 && std::abs(run.left() - other.left()) < 6)
                cost += perSharedLine;
        }
    }
    return cost;
}

/// Beside each obstacle, nearest first.
std::vector<double> laneCandidates(QPointF from, QPointF to, const std::vector<QRectF>& obstacles) {
    constexpr double clearance = 14;
    constexpr std::size_t maxTried = 24;
    const double middle = (from.x() + to.x()) / 2;
    std::vector<double> lanes{middle};
    for (const QRectF& other : obstacles)
        if (other.height() > 0)
            lanes.append_range(std::array{other.left() - clearance, other.right() + clearance});
    std::ranges::sort(lanes, {}, [middle](double x) { return std::pair(std::abs(x - middle), -x); });
    lanes.erase(std::ranges::unique(lanes).begin(), lanes.end());
    if (lanes.size() > maxTried) {
        // The outermost two are always free.
        const auto [leftmost, rightmost] = std::ranges::minmax(lanes);
        lanes.resize(maxTried);
        lanes.append_range(std::array{leftmost, rightmost});
    }
    return lanes;
}

} // namespace

Polyline routeWire(QPointF from, QPointF to, const Obstacles& obstacles) {
    constexpr double reach = 400;
    const std::vector<QRectF> near = obstacles(QRectF(from, to).normalized().adjusted(-reach, -30, reach, 30));
    Polyline best;
    double lowest = INFINITY;
    const auto consider = [&](Polyline line) {
        if (const double cost = costOf(line, near); cost < lowest)
            std::tie(lowest, best) = std::pair(cost, std::move(line));
    };
    const double drop = to.y() - from.y();
    if (drop > 0 && std::abs(from.x() - to.x()) < 1) {
        consider({from, {from.x(), to.y()}});
    } else if (drop > 4) {
        for (const double y : {to.y() - std::min(18.0, drop / 2), from.y() + std::min(24.0, drop / 2),
                               from.y() + drop / 2, to.y() - std::min(10.0, drop / 3), from.y() + drop * 2 / 5})
            consider({from, {from.x(), y}, {to.x(), y}, to});
    }
    for (const double lane : laneCandidates(from, to, near)) {
        for (const auto& [below, above] : {std::pair(24.0, 18.0), std::pair(30.0, 13.0), std::pair(8.0, 8.0)}) {
            const double upper = from.y() + below;
            const double lower = to.y() - above;
            consider({from, {from.x(), upper}, {lane, upper}, {lane, lower}, {to.x(), lower}, to});
        }
    }
    return best;
}

QRectF freePlace(const QRectF& wanted, const Obstacles& obstacles) {
    const auto isFree = [&](const QRectF& place) {
        const QRectF padded = place.adjusted(-12, -6, 12, 6);
        return std::ranges::none_of(obstacles(padded),
                                    [&](const QRectF& other) { return other.width() > 0 && other.intersects(padded); });
    };
    // Sideways, mostly, so that the box keeps its place in the flow. Any picture ends somewhere.
    for (int step = 0;; ++step) {
        for (const double dy : {0.0, 8.0, -8.0, 16.0, -16.0})
            for (const double dx : {step * 16.0, step * -16.0})
                if (isFree(wanted.translated(dx, dy)))
                    return wanted.translated(dx, dy);
    }
}

} // namespace graft

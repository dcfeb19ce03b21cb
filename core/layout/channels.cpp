// Gives each rank its y, and routes the nets through the channel below it, each on a horizontal track.

#include "core/layout/layers.h"

#include <cmath>
#include <map>
#include <set>

namespace graft::layered {
namespace {

constexpr double trackPitch = 9;
constexpr double sameX = 0.75;
/// Two lines that are closer than this look like one.
constexpr double sameLineDistance = 3;

/// What one net does in one channel.
struct Fork {
    int net = 0;
    double source = 0;
    /// Each segment with the x at which it goes on down.
    std::vector<std::pair<int, double>> ends;
    double left = 0;
    double right = 0;
    int track = 0;
    /// The x to which it steps aside above all tracks, because another net comes down its line.
    std::optional<double> sidestep;

    bool isStraight() const { return right - left < sameX; }
    bool goesRight() const { return right - source > source - left; }
    bool spans(double x) const { return x > left - sameX && x < right + sameX; }
};

std::vector<Fork> forksBelow(const Layers& layers, const std::vector<int>& rank) {
    std::vector<Fork> forks;
    for (const int vertex : rank) {
        for (const int index : layers.vertices[vertex].down) {
            const Segment& segment = layers.segments[index];
            if (forks.empty() || forks.back().net != segment.net) {
                const double source = layers.vertices[vertex].x + layers.fromOffset(segment);
                forks.push_back({segment.net, source, {}, source, source});
            }
            Fork& fork = forks.back();
            const double x = layers.vertices[segment.to].x + layers.toOffset(segment);
            fork.ends.emplace_back(index, std::abs(x - fork.source) < sameX ? fork.source : x);
            fork.left = std::min(fork.left, x);
            fork.right = std::max(fork.right, x);
        }
    }
    return forks;
}

/// Crossings, and far worse, two nets running down one line.
int costIfAbove(const Fork& upper, const Fork& lower) {
    constexpr int sameLineCost = 100;
    int cost = upper.spans(lower.source) ? 1 : 0;
    for (const auto& [segment, x] : upper.ends) {
        if (std::abs(x - lower.source) < sameLineDistance)
            cost += sameLineCost;
        else if (lower.spans(x))
            ++cost;
    }
    return cost;
}

std::vector<Fork*> topToBottom(std::vector<Fork>& forks) {
    std::vector<Fork*> bent;
    for (Fork& fork : forks)
        if (!fork.isStraight())
            bent.push_back(&fork);
    // Right for nets that run side by side: the one on the inside of the bend turns first.
    std::ranges::stable_sort(bent, {}, [](const Fork* fork) {
        return std::pair(fork->goesRight(), fork->goesRight() ? -fork->source : fork->source);
    });
    constexpr std::size_t maxCompared = 64;
    if (bent.size() > maxCompared)
        return bent;
    std::vector<Fork*> ordered;
    for (Fork* fork : bent) {
        auto best = ordered.end();
        int cost = 0;
        int lowest = 0;
        for (auto place = ordered.end(); place != ordered.begin();) {
            --place;
            cost += costIfAbove(*fork, **place) - costIfAbove(**place, *fork);
            if (cost < lowest)
                std::tie(lowest, best) = std::pair(cost, place);
        }
        ordered.insert(best, fork);
    }
    return ordered;
}

bool hasLineNear(const std::set<double>& lines, double x) {
    const auto next = lines.upper_bound(x - sameLineDistance);
    return next != lines.end() && *next < x + sameLineDistance;
}

/// The x nearest to the fork's source at which no line runs, on the side that it turns to.
double freeLineBeside(const Fork& fork, const std::set<double>& lines) {
    constexpr double shortestStep = 7;
    const double direction = fork.goesRight() ? 1 : -1;
    double x = fork.source + direction * shortestStep;
    while (hasLineNear(lines, x))
        x += direction;
    return x;
}

/// Two nets that swap places cannot both turn before the other comes down its line. The lower one then steps aside
/// first. Returns whether any does.
bool addSidesteps(const std::vector<Fork>& forks, const std::vector<Fork*>& ordered) {
    std::set<double> endsAbove;
    std::vector<Fork*> inTheWay;
    for (Fork* fork : ordered) {
        if (hasLineNear(endsAbove, fork->source))
            inTheWay.push_back(fork);
        endsAbove.insert_range(fork->ends | std::views::values);
    }
    if (inTheWay.empty())
        return false;

    std::set<double> lines = std::move(endsAbove);
    for (const Fork& fork : forks)
        lines.insert(fork.source);
    for (Fork* fork : inTheWay) {
        const double x = freeLineBeside(*fork, lines);
        lines.insert(x);
        fork->sidestep = x;
        fork->left = std::min(fork->left, x);
        fork->right = std::max(fork->right, x);
    }
    return true;
}

/// Each fork takes the first track below all earlier ones that it overlaps. Returns the number of tracks.
int assignTracks(std::vector<Fork>& forks) {
    constexpr double clearance = 5;
    const std::vector<Fork*> ordered = topToBottom(forks);
    // The sidesteps have the first track to themselves.
    const int firstFree = addSidesteps(forks, ordered) ? 1 : 0;
    std::map<double, int> usedFrom{{-INFINITY, firstFree}};
    int tracks = 0;
    for (Fork* fork : ordered) {
        const auto first = usedFrom.upper_bound(fork->left - clearance);
        const auto last = usedFrom.upper_bound(fork->right + clearance);
        for (auto step = std::prev(first); step != last; ++step)
            fork->track = std::max(fork->track, step->second);
        const int beyond = std::prev(last)->second;
        usedFrom.erase(first, last);
        usedFrom[fork->left - clearance] = fork->track + 1;
        usedFrom[fork->right + clearance] = beyond;
        tracks = std::max(tracks, fork->track + 1);
    }
    return tracks;
}

void draw(Layers& layers, const Fork& fork, double firstTrack, double nextTop) {
    Route& route = layers.layout.routes[fork.net];
    if (route.trunk.empty())
        route.trunk.emplace_back(fork.source,
                                 layers.layout.boxes[layers.graph.nets[fork.net].source.box].rect.bottom());
    const double start = fork.sidestep.value_or(fork.source);
    if (fork.sidestep) {
        extend(route.trunk, {fork.source, firstTrack});
        route.trunk.emplace_back(start, firstTrack);
    }
    const double y = firstTrack + fork.track * trackPitch;
    // Branches start above the track, so that their corners can be rounded.
    const QPointF junction(start, y - metrics::cornerRadius);
    extend(route.trunk, junction);
    for (const auto& [index, x] : fork.ends) {
        const int sink = layers.segments[index].sink;
        Polyline& line = sink < 0 ? route.trunk : route.branches[sink];
        if (sink >= 0)
            line.push_back(junction);
        if (x != start) {
            extend(line, {start, y});
            line.emplace_back(x, y);
        }
        extend(line, {x, nextTop});
    }
}

} // namespace

void extend(Polyline& line, QPointF point) {
    const bool goesOn = line.size() > 1 && line[line.size() - 2].x() == point.x() && line.back().x() == point.x();
    if (goesOn)
        line.back() = point;
    else
        line.push_back(point);
}

void routeChannels(Layers& layers) {
    const bool isCompact = layers.graph.isCompact;
    const double belowLabels = isCompact ? 2 : 10;
    const double aboveBoxes = isCompact ? 16 : 24;
    const double rankGap = isCompact ? 0 : metrics::rankGap;
    const auto hasRole = [&layers](const std::vector<int>& rank, LayoutBox::Role role) {
        return !rank.empty() && !layers.vertices[rank.front()].isTrunk() &&
               layers.graph.boxes[layers.vertices[rank.front()].box].role == role;
    };
    double top = 0;
    for (const std::vector<int>& rank : layers.ranks) {
        double boxesEnd = top;
        double labelsEnd = top;
        for (const int vertex : rank) {
            const int index = layers.vertices[vertex].box;
            if (index < 0)
                continue;
            const LayoutBox& box = layers.graph.boxes[index];
            layers.layout.boxes[index].rect = {layers.vertices[vertex].x - box.width / 2, top, box.width, box.height};
            boxesEnd = std::max(boxesEnd, top + box.height);
            labelsEnd = std::max(labelsEnd, top + box.height + box.labelHeight);
        }
        std::vector<Fork> forks = forksBelow(layers, rank);
        const double tracksHeight = std::max(0, assignTracks(forks) - 1) * trackPitch;
        const bool isTop = hasRole(rank, LayoutBox::Role::TopPin);
        const bool isLast = &rank != &layers.ranks.back() && hasRole(*std::next(&rank), LayoutBox::Role::BottomPin);
        const bool isStraight = std::ranges::all_of(forks, &Fork::isStraight);
        // A frame's border needs no room for a node to be inserted, and its title none for wires that do not bend.
        if (isTop)
            labelsEnd += isStraight ? 6 : metrics::frameHeader - 6;
        double clearance = aboveBoxes;
        if (isLast)
            clearance = isStraight ? 0 : 12;
        const double nextTop =
            std::max(isTop || isLast ? 0 : boxesEnd + rankGap, labelsEnd + belowLabels + tracksHeight + clearance);
        const double firstTrack = std::round((labelsEnd + belowLabels + nextTop - clearance - tracksHeight) / 2);
        for (const Fork& fork : forks)
            draw(layers, fork, firstTrack, nextTop);
        top = nextTop;
    }
}

} // namespace graft::layered

// Gives each vertex its x. Vertices joined by straight segments form a column, which moves as one.

#include "core/layout/layers.h"

#include <cmath>

namespace graft::layered {
namespace {

/// Another column, and a distance to it.
struct Tie {
    int column = 0;
    double distance = 0;
};

struct Column {
    /// The least distances to its neighbours.
    std::vector<Tie> left;
    std::vector<Tie> right;
    /// The distances at which its bent segments would be straight.
    std::vector<Tie> wishes;
    double x = 0;
};

class ColumnPlacer {
public:
    explicit ColumnPlacer(Layers& layers)
        : m_layers(layers), m_columnOf(layers.vertices.size(), -1), m_shifts(layers.vertices.size()) {}

    void run() {
        formColumns();
        tieColumns();
        packLeft();
        packAgainstSpine();
        for (int round = 0; round < 3; ++round) {
            for (const int column : m_order)
                relax(column);
            std::ranges::reverse(m_order);
        }
        for (std::size_t vertex = 0; vertex < m_columnOf.size(); ++vertex)
            if (m_columnOf[vertex] >= 0)
                m_layers.vertices[vertex].x = m_columns[m_columnOf[vertex]].x + m_shifts[vertex];
    }

private:
    void formColumns() {
        for (const std::vector<int>& rank : m_layers.ranks) {
            for (const int vertex : rank) {
                if (m_columnOf[vertex] < 0) {
                    m_columnOf[vertex] = static_cast<int>(m_columns.size());
                    m_columns.emplace_back();
                }
                for (const int index : m_layers.vertices[vertex].down) {
                    const Segment& segment = m_layers.segments[index];
                    if (segment.aligned) {
                        m_columnOf[segment.to] = m_columnOf[vertex];
                        m_shifts[segment.to] =
                            m_shifts[vertex] + m_layers.fromOffset(segment) - m_layers.toOffset(segment);
                    }
                    if (segment.onSpine)
                        m_spine = m_columnOf[vertex];
                }
            }
        }
    }

    double separation(const Vertex& left, const Vertex& right) const {
        const auto isThin = [this](const Vertex& vertex) {
            return vertex.isTrunk() || m_layers.graph.boxes[vertex.box].isPin();
        };
        // By how many of the two are thin.
        constexpr std::array<double, 3> gaps{24, 18, 12};
        double distance = gaps[static_cast<std::size_t>(isThin(left)) + static_cast<std::size_t>(isThin(right))];
        if (!isThin(left)) {
            const LayoutBox& box = m_layers.graph.boxes[left.box];
            const std::vector<double>& ports = m_layers.layout.boxes[left.box].outputX;
            const double labelEnd =
                (ports.empty() ? 0 : std::ranges::max(ports)) + metrics::labelIndent + box.labelWidth;
            distance += std::max(box.width / 2, labelEnd - 6);
        }
        return std::ceil(distance + (right.isTrunk() ? 0 : m_layers.graph.boxes[right.box].width / 2));
    }

    void tieColumns() {
        const auto tie = [](std::vector<Tie>& ties, int column, double distance) {
            if (!ties.empty() && ties.back().column == column)
                ties.back().distance = std::max(ties.back().distance, distance);
            else
                ties.push_back({column, distance});
        };
        for (const std::vector<int>& rank : m_layers.ranks) {
            for (std::size_t i = 1; i < rank.size(); ++i) {
                const double distance = separation(m_layers.vertices[rank[i - 1]], m_layers.vertices[rank[i]]) +
                                        m_shifts[rank[i - 1]] - m_shifts[rank[i]];
                tie(m_columns[m_columnOf[rank[i - 1]]].right, m_columnOf[rank[i]], distance);
            }
        }
        for (int column = 0; column < std::ssize(m_columns); ++column)
            for (const Tie& neighbour : m_columns[column].right)
                m_columns[neighbour.column].left.push_back({column, neighbour.distance});
        for (const Segment& segment : m_layers.segments) {
            const int from = m_columnOf[segment.from];
            const int to = m_columnOf[segment.to];
            const double distance = m_layers.toOffset(segment) + m_shifts[segment.to] - m_layers.fromOffset(segment) -
                                    m_shifts[segment.from];
            if (from != to) {
                m_columns[from].wishes.push_back({to, distance});
                m_columns[to].wishes.push_back({from, -distance});
            }
        }
    }

    double leftmost(const Column& column) const {
        double x = -INFINITY;
        for (const Tie& tie : column.left)
            x = std::max(x, m_columns[tie.column].x + tie.distance);
        return x;
    }

    double rightmost(const Column& column) const {
        double x = INFINITY;
        for (const Tie& tie : column.right)
            x = std::min(x, m_columns[tie.column].x - tie.distance);
        return x;
    }

    /// Straight segments never cross, so the columns can be taken from left to right.
    void packLeft() {
        std::vector<std::size_t> waiting;
        for (int column = 0; column < std::ssize(m_columns); ++column)
            if (waiting.emplace_back(m_columns[column].left.size()) == 0)
                m_order.push_back(column);
        for (std::size_t next = 0; next < m_order.size(); ++next) {
            Column& column = m_columns[m_order[next]];
            column.x = std::max(0.0, leftmost(column));
            for (const Tie& tie : column.right)
                if (--waiting[tie.column] == 0)
                    m_order.push_back(tie.column);
        }
    }

    /// Columns to the right of the spine are tight against it already. The others close up from the left.
    void packAgainstSpine() {
        std::vector<bool> rightOfSpine(m_columns.size(), false);
        for (const int column : m_order)
            rightOfSpine[column] =
                column == m_spine ||
                std::ranges::any_of(m_columns[column].left, [&](const Tie& tie) { return rightOfSpine[tie.column]; });
        for (const int column : std::views::reverse(m_order))
            if (!rightOfSpine[column] && !m_columns[column].right.empty())
                m_columns[column].x = rightmost(m_columns[column]);
    }

    /// Moves a column as near to the median of its wishes as its neighbours allow.
    void relax(int index) {
        Column& column = m_columns[index];
        if (index == m_spine || column.wishes.empty())
            return;
        std::vector<double> wanted;
        wanted.reserve(column.wishes.size());
        for (const Tie& wish : column.wishes)
            wanted.push_back(std::round(m_columns[wish.column].x + wish.distance));
        std::ranges::sort(wanted);
        const double x = std::clamp(column.x, wanted[(wanted.size() - 1) / 2], wanted[wanted.size() / 2]);
        column.x = std::min(std::max(x, leftmost(column)), rightmost(column));
    }

    Layers& m_layers;
    std::vector<int> m_columnOf;
    /// From its column's x, as the ports of a frame are not in its middle.
    std::vector<double> m_shifts;
    std::vector<Column> m_columns;
    std::vector<int> m_order;
    int m_spine = -1;
};

} // namespace

void placeColumns(Layers& layers) {
    ColumnPlacer(layers).run();
}

} // namespace graft::layered

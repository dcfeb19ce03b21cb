// Which name scope each node is in.

#include "core/base/text.h"
#include "core/groups/flow.h"

#include <onnx/onnx_pb.h>

#include <map>

namespace graft::grouping {
namespace {

constexpr int deepest = 16;
constexpr int unscoped = -1;

/// The text before a name's last slash. tf2onnx joins the names of fused nodes with ";".
std::optional<std::string_view> scopeText(std::string_view name) {
    name = name.substr(0, name.find(';'));
    const std::size_t slash = name.rfind('/');
    return slash == std::string_view::npos ? std::nullopt : std::optional(name.substr(0, slash));
}

class ScopeReader {
public:
    ScopeReader(const Model& model, const Flow& flow, Scopes& result)
        : m_model(model), m_flow(flow), m_scopes(result.scopes), m_scopeOf(result.scopeOf) {}

    /// Returns whether most nodes have a scope.
    bool readNames() {
        for (const NodeId id : m_flow.nodes)
            m_scopeOf.push_back(ownScope(m_model.node(id)));
        const bool areNamed = std::ranges::count_if(m_scopeOf, [](int scope) { return scope > 0; }) * 4 > m_flow.size();
        if (areNamed)
            joinNeighbours();
        else
            std::ranges::fill(m_scopeOf, 0);
        return areNamed;
    }

    /// It comes in under the scope that all its nodes share, and they keep the rest of their paths.
    void addUserGroup(const UserGroup& group, std::size_t index) {
        std::vector<int> positions;
        int shared = unscoped;
        for (const NodeId id : group.nodes)
            if (m_flow.numbers[id] > 0)
                shared = common(shared, m_scopeOf[positions.emplace_back(m_flow.numbers[id] - 1)]);
        if (positions.empty())
            return;
        std::map<int, int> moved{{shared, add({shared, m_scopes[shared].depth + 1, group.name, index})}};
        const std::function<int(int)> movedScope = [&](int scope) {
            if (!moved.contains(scope)) {
                Scopes::Scope copy = m_scopes[scope];
                copy.parent = movedScope(copy.parent);
                ++copy.depth;
                moved[scope] = add(std::move(copy));
            }
            return moved[scope];
        };
        std::ranges::sort(positions);
        positions.erase(std::ranges::unique(positions).begin(), positions.end());
        for (const int position : positions)
            m_scopeOf[position] = movedScope(m_scopeOf[position]);
    }

private:
    int add(Scopes::Scope scope) {
        m_scopes.push_back(std::move(scope));
        return static_cast<int>(m_scopes.size()) - 1;
    }

    int child(int parent, std::string_view name) {
        if (name.empty() || m_scopes[parent].depth >= deepest)
            return parent;
        // "3" alone says nothing, where "features.3" does.
        const bool isNumber = parent > 0 && parseNumber<unsigned>(name);
        const auto [known, isNew] = m_children.try_emplace({parent, std::string(name)});
        if (isNew) {
            const std::string prefix = isNumber ? m_scopes[parent].name + "." : "";
            known->second = add({parent, m_scopes[parent].depth + 1, prefix + std::string(name)});
        }
        return known->second;
    }

    /// The dynamo exporter writes "full.name: Class" for each module.
    int scopeFrom(std::string_view text, bool isNamespace) {
        const auto [known, isNew] = m_byText.try_emplace(text, 0);
        if (!isNew)
            return known->second;
        std::string_view outer;
        for (std::string_view part : splitList(text, '/')) {
            if (isNamespace) {
                const std::string_view full = part.substr(0, part.find(':'));
                part = full.size() > outer.size() && full.starts_with(outer) && full[outer.size()] == '.'
                           ? full.substr(outer.size() + 1)
                           : full;
                outer = full;
            }
            known->second = child(known->second, part);
        }
        return known->second;
    }

    int ownScope(const Node& node) {
        for (const onnx::StringStringEntryProto& entry : node.proto->metadata_props())
            if (const auto text = entry.key() == "namespace" ? scopeText(entry.value()) : std::nullopt)
                return scopeFrom(*text, true);
        std::optional<std::string_view> text = scopeText(node.name());
        if (!text && !node.outputs.empty() && node.outputs.front())
            text = scopeText(m_model.value(node.outputs.front()).name);
        return text ? scopeFrom(*text, false) : unscoped;
    }

    int common(int a, int b) const {
        if (a == unscoped || b == unscoped)
            return std::max(a, b);
        while (a != b)
            m_scopes[a].depth > m_scopes[b].depth ? a = m_scopes[a].parent : b = m_scopes[b].parent;
        return a;
    }

    /// What all its users share, else what all its feeders do.
    void joinNeighbours() {
        std::vector<int> ofUsers(m_scopeOf.size(), unscoped);
        for (int position = m_flow.size(); position-- > 0;) {
            if (m_scopeOf[position] == unscoped)
                m_scopeOf[position] = ofUsers[position];
            for (const int feeder : m_flow.feeders[position])
                if (m_scopeOf[feeder] == unscoped)
                    ofUsers[feeder] = common(ofUsers[feeder], m_scopeOf[position]);
        }
        for (int position = 0; position < m_flow.size(); ++position)
            if (m_scopeOf[position] == unscoped)
                m_scopeOf[position] = std::max(
                    0, std::ranges::fold_left(m_flow.feeders[position], unscoped, [this](int scope, int feeder) {
                        return common(scope, m_scopeOf[feeder]);
                    }));
    }

    const Model& m_model;
    const Flow& m_flow;
    std::vector<Scopes::Scope>& m_scopes;
    std::vector<int>& m_scopeOf;
    std::map<std::pair<int, std::string>, int> m_children;
    std::unordered_map<std::string_view, int> m_byText;
};

} // namespace

Scopes::Scopes(const Model& model, const Flow& flow, std::span<const UserGroup> userGroups) {
    ScopeReader reader(model, flow, *this);
    areNamed = reader.readNames();
    for (std::size_t index = 0; index < userGroups.size(); ++index)
        reader.addUserGroup(userGroups[index], index);
}

int Scopes::enclosing(int position, int depth) const {
    int scope = scopeOf[position];
    while (scopes[scope].depth > depth)
        scope = scopes[scope].parent;
    return scopes[scope].depth == depth ? scope : -1;
}

} // namespace graft::grouping

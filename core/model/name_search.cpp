#include "core/model/name_search.h"

#include "core/base/text.h"

#include <unordered_map>

namespace graft {

NameSearch::NameSearch(const Model& model) {
    std::unordered_map<std::string_view, std::size_t> opNumbers;
    for (const GraphId graph : model.graphs()) {
        for (const NodeId id : model.nodes(graph)) {
            const auto [op, isNew] = opNumbers.try_emplace(model.node(id).opType(), m_ops.size());
            if (isNew)
                m_ops.emplace_back(op->first);
            m_entries.push_back({(m_text += model.node(id).name()).size(), id, {}, op->second});
        }
    }
    for (const ValueId id : model.values())
        if (model.isDefined(id) || model.isUsed(id))
            m_entries.push_back({(m_text += model.value(id).name).size(), {}, id});
    m_text = lowerCase(m_text);
}

int NameSearch::rankOf(std::string_view name, std::string_view wanted) {
    const std::size_t at = name.find(wanted);
    if (at == std::string_view::npos)
        return noMatch;
    // The whole name is best, then its start, then any other part.
    if (at > 0)
        return 2;
    return name.size() > wanted.size() ? 1 : 0;
}

NameSearch::Result NameSearch::find(std::string_view wanted) const {
    std::vector<int> opRanks;
    opRanks.reserve(m_ops.size());
    for (const std::string& op : m_ops)
        opRanks.push_back(rankOf(lowerCase(op), wanted));
    std::vector<std::size_t> opCounts(m_ops.size());
    Result result;
    std::size_t start = 0;
    for (const Entry& entry : m_entries) {
        const std::string_view name = std::string_view(m_text).substr(start, entry.end - start);
        if (const int rank = std::min(rankOf(name, wanted), entry.node ? opRanks[entry.op] : noMatch); rank != noMatch)
            result.hits.push_back({rank, entry.node, entry.value});
        if (entry.node)
            ++opCounts[entry.op];
        start = entry.end;
    }
    for (std::size_t op = 0; op < m_ops.size(); ++op)
        if (opRanks[op] != noMatch)
            result.ops[m_ops[op]] = opCounts[op];
    return result;
}

} // namespace graft

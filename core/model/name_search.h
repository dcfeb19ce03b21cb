#pragma once

#include "core/model/model.h"

#include <map>

namespace graft {

/// All names and op types of a model, side by side in memory, to be searched at each key that is typed.
class NameSearch {
public:
    static constexpr int noMatch = 3;

    /// One of the two ids is set.
    struct Hit {
        int rank = 0;
        NodeId node;
        ValueId value;
    };
    struct Result {
        /// Nodes in file order, by name or op type, then values.
        std::vector<Hit> hits;
        /// The op types that match, and how many nodes have each.
        std::map<std::string, std::size_t> ops;
    };

    explicit NameSearch(const Model& model);
    /// `wanted` is in lower case.
    Result find(std::string_view wanted) const;
    /// Lower is better: the whole name, its start, any part. Both are in lower case.
    static int rankOf(std::string_view name, std::string_view wanted);

private:
    struct Entry {
        /// In m_text, where the next one starts.
        std::size_t end = 0;
        NodeId node;
        ValueId value;
        std::size_t op = 0;
    };

    std::string m_text;
    std::vector<Entry> m_entries;
    std::vector<std::string> m_ops;
};

} // namespace graft

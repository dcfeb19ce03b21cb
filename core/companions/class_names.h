#pragma once

#include "core/companions/companions.h"

namespace graft {

/// The names of a model's classes, by their numbers. A class may have none.
struct ClassNames {
    std::map<std::int64_t, std::string> names;

    /// From the user's file of labels, Ultralytics' metadata, or the `id2label` of `config.json`. Empty if none has
    /// any. Throws if the user's file does not name `expected` classes, unless that is 0.
    static ClassNames of(const Companions& companions, std::int64_t expected = 0);

    std::int64_t count() const { return names.empty() ? 0 : names.rbegin()->first + 1; }
    /// Empty if it has none.
    std::string nameOf(std::int64_t index) const;
};

} // namespace graft

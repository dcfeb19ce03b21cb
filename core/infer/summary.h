#pragma once

#include "core/model/model.h"

namespace graft {

/// The figures of a model that need no inference.
struct Summary {
    /// In bodies too, and each function's once.
    std::size_t nodes = 0;
    std::size_t bodies = 0;
    /// Elements of initializers and Constant nodes.
    std::uint64_t parameters = 0;
    std::uint64_t weightBytes = 0;
    std::vector<std::string> dataFiles;
    /// Most frequent first. An op outside the default domain is `DOMAIN::NAME`.
    std::vector<std::pair<std::string, std::size_t>> ops;
};

Summary summarise(const Model& model);

} // namespace graft

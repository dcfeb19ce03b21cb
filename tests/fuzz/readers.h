#pragma once

#include "tests/support/models.h"

#include <functional>
#include <map>

namespace graft::testing {

/// One of Graft's readers, with what follows it. Whatever the bytes, it may only return or throw an Error.
struct Reader {
    std::function<void(const std::string& bytes, const Folder& scratch)> read;
    /// Good input to start from.
    std::function<std::vector<std::string>(const Folder& scratch)> seeds;
};

const std::map<std::string, Reader>& readers();

} // namespace graft::testing

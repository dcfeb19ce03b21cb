#pragma once

#include "core/base/error.h"

#include <gmock/gmock.h>

namespace graft::testing {

/// For a callable that must throw an Error which says `text`.
inline auto failsWith(const std::string& text) {
    return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(text));
}

} // namespace graft::testing

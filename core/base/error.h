#pragma once

#include "core/base/format.h"

#include <stdexcept>

namespace graft {

/// A failure that the user can act on. Its message is a whole sentence that names the thing and the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The user stopped the work.
class Cancelled : public Error {
public:
    Cancelled() : Error("Cancelled.") {}
};

template <class... Args>
[[noreturn]] void fail(std::format_string<Args...> format, Args&&... args) {
    throw Error(formattedFrom(format.get(), std::make_format_args(args...)));
}

} // namespace graft

#pragma once

#include "core/model/error.h"

#include <functional>
#include <stop_token>

namespace graft {

/// How long work hears of cancellation and tells how far it is. Both parts are optional.
struct Progress {
    std::stop_token stop;
    std::function<void(double)> onFraction;

    void check() const {
        if (stop.stop_requested())
            throw Cancelled();
    }

    void report(double fraction) const {
        check();
        if (onFraction)
            onFraction(fraction);
    }
};

} // namespace graft

#pragma once

#include "core/base/error.h"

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

    /// For a step that takes the work from one fraction to another.
    Progress part(double from, double to) const {
        return {stop, onFraction ? std::function([whole = onFraction, from, to](double fraction) {
                    whole(from + (to - from) * fraction);
                })
                                 : nullptr};
    }

    void report(double fraction) const {
        check();
        if (onFraction)
            onFraction(fraction);
    }
};

} // namespace graft

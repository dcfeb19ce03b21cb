#pragma once

#include <rapidcheck.h>

namespace graft::testing {

/// Any whole number from 0 up to the limit, which is left out, however small rapidcheck's cases are so far.
template <class Number>
Number anyBelow(Number limit) {
    return *rc::gen::resize(100, rc::gen::inRange<Number>(0, limit));
}

} // namespace graft::testing

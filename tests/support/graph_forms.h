#pragma once

#include <span>
#include <string_view>

namespace graft::testing {

/// A few nodes in ONNX's text form that take a map of floats, of shape B×C×H×W, and give another.
///
/// `$x` is the input, `$y` the output, `$z` an earlier map of the input's shape, and other letters are inner values.
/// `{a|b}` is one of the two. `#[C*2,H]` stands for those numbers, `ints[…]` and `floats[…]` for a constant list,
/// `int[…]` and `float[…]` for a constant scalar, and `weight[…]` and `positive[…]` for random weights of that shape.
struct GraphForm {
    std::string_view text;
    int firstOpset = 7;
    int lastOpset = 23;
    enum Trait : unsigned char {
        Plain,
        /// A rounding error in its input can change its result by much.
        Jumps,
        /// Built at another size it computes something else, in a way that the first model does not tell.
        DependsOnSize,
    } trait = Plain;
};

std::span<const GraphForm> graphForms();

} // namespace graft::testing

#pragma once

#include "core/model/tensor.h"

namespace graft {

// Work on pixels, which are tensors of height×width×3 in uint8, uint16 or float32.

struct PictureSize {
    std::int64_t height = 0;
    std::int64_t width = 0;

    bool operator==(const PictureSize&) const = default;
};

enum class PictureFilter : std::uint8_t { Nearest, Bilinear, Bicubic, Lanczos };

/// As Pillow resizes: with a filter that widens when shrinking, and with integers rounded after each direction.
Tensor resizedPixels(const Tensor& pixels, PictureSize size, PictureFilter filter);

/// The part that starts at that row and column, which may be negative. What lies outside is filled with `filler`, where
/// 1 is white.
Tensor croppedPixels(const Tensor& pixels, std::int64_t top, std::int64_t left, PictureSize size, double filler);

/// The largest sample of such pixels.
double whiteOf(const Tensor& pixels);

} // namespace graft

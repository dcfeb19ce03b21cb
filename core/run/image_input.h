#pragma once

#include "core/model/tensor.h"

#include <functional>

namespace graft {

/// How a picture becomes a tensor: `(pixel × top / 255 - mean) / deviation`.
struct ImageOptions {
    /// What is done where the picture's sides have another ratio than the input's.
    enum class Fit : std::uint8_t { Stretch, Crop, Pad };
    enum class Layout : std::uint8_t { Auto, Nchw, Nhwc };
    static constexpr std::array<std::string_view, 3> fitNames{"stretch", "crop", "pad"};
    static constexpr std::array<std::string_view, 3> layoutNames{"auto", "nchw", "nhwc"};

    Fit fit = Fit::Stretch;
    Layout layout = Layout::Auto;
    bool isBgr = false;
    /// What white is. 0 means 1 for an input of floats and 255 for one of integers.
    double top = 0;
    /// None, one, or one for each channel in the input's order.
    std::vector<double> mean;
    std::vector<double> deviation;

    /// Sets the option `fit`, `layout`, `channels`, `range`, `mean` or `std`. Throws if there is none, or the text does
    /// not fit it.
    void set(std::string_view name, std::string_view text);
    /// All six as set() takes them.
    std::vector<std::pair<std::string, std::string>> texts() const;
};

struct PictureSize {
    std::int64_t height = 0;
    std::int64_t width = 0;
};

/// Gives the pixels of a file as uint8 height×width×3, at the size that `sizeFor` chooses for the picture's own.
/// Decoding needs Qt Gui, so the caller of `core` brings it.
using ImageReader = std::function<Tensor(const std::filesystem::path&, ImageOptions::Fit,
                                         const std::function<PictureSize(PictureSize)>& sizeFor)>;

bool isImageFile(const std::filesystem::path& path);

/// Where an image lies in an input of rank 2 to 4.
struct ImageAxes {
    /// Sizes that are not fixed are negative. Throws if they are not those of an image.
    ImageAxes(const Dims& dims, ImageOptions::Layout layout);

    std::size_t height = 0;
    std::size_t width = 0;
    std::optional<std::size_t> channels;
};

/// Each sample of the batch gets the same picture, and one channel gets it in grey.
Tensor imageTensor(const Tensor& pixels, int type, const Dims& dims, const ImageAxes& axes,
                   const ImageOptions& options);

} // namespace graft

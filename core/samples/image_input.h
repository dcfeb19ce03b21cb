#pragma once

#include "core/tensor/pictures.h"

#include <functional>

namespace graft {

/// How a picture becomes a tensor: `(pixel × top / white - mean) / deviation`. What is left open here is as the
/// companions say. With none, the picture is stretched and in RGB.
struct ImageOptions {
    /// What is done where the picture's sides have another ratio than the input's.
    enum class Fit : std::uint8_t { Auto, Stretch, Crop, Pad };
    enum class Channels : std::uint8_t { Auto, Rgb, Bgr };
    enum class Layout : std::uint8_t { Auto, Nchw, Nhwc };
    /// What shows through transparent parts. Auto is white, unless all that is drawn is white too.
    enum class Background : std::uint8_t { Auto, White, Black };
    static constexpr std::array<std::string_view, 4> fitNames{"auto", "stretch", "crop", "pad"};
    static constexpr std::array<std::string_view, 3> channelNames{"auto", "rgb", "bgr"};
    static constexpr std::array<std::string_view, 3> layoutNames{"auto", "nchw", "nhwc"};
    static constexpr std::array<std::string_view, 3> backgroundNames{"auto", "white", "black"};

    Fit fit = Fit::Auto;
    Layout layout = Layout::Auto;
    Background background = Background::Auto;
    Channels channels = Channels::Auto;
    /// What white is. 0 means 1 for an input of floats, and the picture's own 255 or 65535 for one of integers.
    double top = 0;
    /// None, one, or one for each channel in the input's order.
    std::vector<double> mean;
    std::vector<double> deviation;

    /// Sets the option `fit`, `layout`, `background`, `channels`, `range`, `mean` or `std`. Throws if there is none, or
    /// the text does not fit it.
    void set(std::string_view name, std::string_view text);
    /// All of them as set() takes them.
    std::vector<std::pair<std::string, std::string>> texts() const;
};

struct Picture {
    /// Height×width×3, as deep as the file: uint8, uint16, or float32 with 1 for white.
    Tensor pixels;
    /// What was decided about it, each to follow the name of its file: "holds 3 pictures, and the first is used".
    std::vector<std::string> notes;
};

/// Gives the pixels of a file, at the size that `sizeFor` chooses for the picture's own. Decoding needs Qt Gui, so the
/// caller of `core` brings it.
using ImageReader = std::function<Picture(const std::filesystem::path&, const ImageOptions&,
                                          const std::function<PictureSize(PictureSize)>& sizeFor)>;

bool isImageFile(const std::filesystem::path& path);

/// Where an image lies in an input of rank 2 to 4.
struct ImageAxes {
    /// Sizes that are not fixed are negative, and have `names`. Throws if they are not those of an image.
    ImageAxes(const Dims& dims, const std::vector<std::string>& names, ImageOptions::Layout layout);

    std::size_t height = 0;
    std::size_t width = 0;
    std::optional<std::size_t> channels;
};

/// For an input that takes each picture as one row, as [batch, 784] does: the side of that square. Throws if the input
/// takes rows of a length that is no square.
std::optional<std::int64_t> flattenedSide(const Dims& dims, const std::vector<std::string>& names);

/// Each sample of the batch gets the same picture, and one channel gets it in grey. Adds to the picture's notes. Throws
/// if the type cannot hold what the options make of a pixel.
Tensor imageTensor(Picture& picture, int type, const Dims& dims, const ImageAxes& axes, const ImageOptions& options);

} // namespace graft

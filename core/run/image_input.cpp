#include "core/run/image_input.h"

#include "core/io/datum_files.h"
#include "core/model/error.h"
#include "core/model/text.h"
#include "core/tensor/tensor_math.h"

namespace graft {
namespace {

constexpr std::array<std::string_view, 2> channelNames{"rgb", "bgr"};

std::size_t choice(std::string_view option, std::span<const std::string_view> names, std::string_view text) {
    const auto found = std::ranges::find(names, lowerCase(trimmed(text)));
    if (found == names.end())
        fail("An image's {} is one of {}, and not \"{}\".", option, joined(names, ", "), text);
    return found - names.begin();
}

std::vector<double> numbers(std::string_view option, std::string_view text) {
    std::vector<double> list;
    for (const std::string_view item : splitList(text)) {
        const std::optional<double> number = parseNumber<double>(item);
        if (!number || !std::isfinite(*number) || (option != "mean" && *number <= 0))
            fail("An image's {} takes {}numbers, and \"{}\" is none.", option, option == "mean" ? "" : "positive ",
                 item);
        list.push_back(*number);
    }
    if (list.size() > 1 && (list.size() != 3 || option == "range"))
        fail("An image's {} is one number{}, and \"{}\" has {}.", option, option == "range" ? "" : " or three", text,
             list.size());
    return list;
}

double ofChannel(const std::vector<double>& list, std::size_t channel, double otherwise) {
    return list.empty() ? otherwise : list[std::min(channel, list.size() - 1)];
}

} // namespace

void ImageOptions::set(std::string_view name, std::string_view text) {
    if (name == "fit")
        fit = static_cast<Fit>(choice(name, fitNames, text));
    else if (name == "layout")
        layout = static_cast<Layout>(choice(name, layoutNames, text));
    else if (name == "channels")
        isBgr = choice(name, channelNames, text) == 1;
    else if (name == "range")
        top = ofChannel(numbers(name, text), 0, 0);
    else if (name == "mean" || name == "std")
        (name == "mean" ? mean : deviation) = numbers(name, text);
    else
        fail("Images have no option \"{}\". There are: {}.", name, joined(texts() | std::views::keys, ", "));
}

std::vector<std::pair<std::string, std::string>> ImageOptions::texts() const {
    const auto number = [](double each) { return formatted("{}", each); };
    return {{"fit", std::string(fitNames[std::to_underlying(fit)])},
            {"layout", std::string(layoutNames[std::to_underlying(layout)])},
            {"channels", std::string(channelNames[isBgr ? 1 : 0])},
            {"range", top > 0 ? number(top) : ""},
            {"mean", joined(mean, ", ", number)},
            {"std", joined(deviation, ", ", number)}};
}

bool isImageFile(const std::filesystem::path& path) {
    return std::ranges::any_of(std::array{".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".ppm", ".pgm"},
                               [&path](const char* extension) { return hasExtension(path, extension); });
}

ImageAxes::ImageAxes(const Dims& dims, ImageOptions::Layout layout) {
    using enum ImageOptions::Layout;
    const std::size_t rank = dims.size();
    if (rank < 2 || rank > 4)
        fail("An image has rank 2, 3 or 4.");
    const auto isChannels = [&dims](std::size_t axis) { return dims[axis] == 1 || dims[axis] == 3; };
    const bool isLast = rank > 2 && (layout == Auto ? isChannels(rank - 1) && dims[rank - 3] != 3 : layout == Nhwc);
    height = rank - (isLast ? 3 : 2);
    width = height + 1;
    if (rank == 2)
        return;
    channels = isLast ? rank - 1 : rank - 3;
    if (dims[*channels] >= 0 && !isChannels(*channels))
        fail("An image has 1 or 3 channels, and axis {} has size {}.", *channels, dims[*channels]);
}

Tensor imageTensor(const Tensor& pixels, int type, const Dims& dims, const ImageAxes& axes,
                   const ImageOptions& options) {
    const ElementType& element = elementType(type);
    if (element.kind != ElementType::Kind::Float && !element.isInteger())
        fail("An image is made of numbers.");
    const auto channels = static_cast<std::size_t>(axes.channels ? dims[*axes.channels] : 1);
    const double top = options.top > 0 ? options.top : element.isInteger() ? 255 : 1;
    const auto* rgb = reinterpret_cast<const std::uint8_t*>(pixels.bytes.view().data());
    TensorBuilder builder(dtype::float32);
    for (std::size_t at = 0; at < pixels.bytes.view().size(); at += 3) {
        for (std::size_t channel = 0; channel < channels; ++channel) {
            const double pixel = channels == 1 ? 0.299 * rgb[at] + 0.587 * rgb[at + 1] + 0.114 * rgb[at + 2]
                                               : rgb[at + (options.isBgr ? 2 - channel : channel)];
            builder.addNumber((pixel * top / 255 - ofChannel(options.mean, channel, 0)) /
                              ofChannel(options.deviation, channel, 1));
        }
    }
    Dims strides(dims.size(), 0);
    strides[axes.width] = static_cast<std::int64_t>(channels);
    strides[axes.height] = dims[axes.width] * strides[axes.width];
    if (axes.channels)
        strides[*axes.channels] = 1;
    std::size_t clamped = 0;
    const Tensor reals = builder.finish({dims[axes.height] * strides[axes.height]});
    return stridedTensor(castTensor(reals, type, clamped), 0, dims, strides);
}

} // namespace graft

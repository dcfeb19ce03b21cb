#include "core/samples/image_input.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/io/datum_files.h"
#include "core/samples/input_conventions.h"
#include "core/samples/own_scaling.h"
#include "core/tensor/floats.h"
#include "core/tensor/tensor_math.h"

#include <cmath>

namespace graft {
namespace {

std::size_t choice(std::string_view option, std::span<const std::string_view> names, std::string_view text) {
    const auto found = std::ranges::find(names, lowerCase(trimmed(text)));
    if (found == names.end())
        fail("An image's {} is one of {}, and not \"{}\".", option, joined(names, ", "), text);
    return found - names.begin();
}

std::vector<double> numbers(std::string_view option, std::string_view text) {
    std::vector<double> list;
    std::string plain = withPlainPunctuation(trimmed(text));
    // Python's lists come in brackets.
    if (plain.starts_with('[') && plain.ends_with(']'))
        plain = plain.substr(1, plain.size() - 2);
    for (const std::string_view item : splitList(plain)) {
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

bool isChannelsName(const std::string& sizeName) {
    const std::string name = lowerCase(sizeName);
    return name == "c" || name == "ch" || name.contains("channel");
}

bool isHeightName(const std::string& sizeName) {
    const std::string name = lowerCase(sizeName);
    return name == "h" || name == "rows" || name.contains("height");
}

/// Whether the first of three axes, whose size is free, counts grey pictures and not the channels of one.
bool startsWithBatch(const Dims& dims, const std::vector<std::string>& names) {
    if (dims.size() != 3 || dims[0] >= 0 || isChannelsName(names[0]))
        return false;
    // A model that fixes the sides of its pictures fixes their channels too.
    return isBatchName(names[0]) || (dims[1] >= 0 && dims[2] >= 0);
}

double defaultTop(const ElementType& input, const Tensor& pixels) {
    if (!input.isInteger())
        return 1;
    const bool keepsDepth = input.bits > 8 && elementType(pixels.type).isInteger();
    return keepsDepth ? whiteOf(pixels) : UINT8_MAX;
}

/// Less than 1 beyond the range is rounding, as in 255 - 127.5 for int8.
void requireInRange(double lowest, double highest, const ElementType& input) {
    std::size_t clamped = 0;
    for (const double extreme : {lowest, highest})
        castTensor(scalarTensor(dtype::float64, std::trunc(extreme)), input.number, clamped);
    if (clamped > 0)
        fail("Its pixels come to {:g} to {:g}, which {} cannot hold. Set the image's range, mean or std so that they "
             "fit.",
             lowest, highest, input.name);
}

} // namespace

void ImageOptions::set(std::string_view name, std::string_view text) {
    if (name == "fit")
        fit = static_cast<Fit>(choice(name, fitNames, text));
    else if (name == "layout")
        layout = static_cast<Layout>(choice(name, layoutNames, text));
    else if (name == "background")
        background = static_cast<Background>(choice(name, backgroundNames, text));
    else if (name == "channels")
        channels = static_cast<Channels>(choice(name, channelNames, text));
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
            {"background", std::string(backgroundNames[std::to_underlying(background)])},
            {"channels", std::string(channelNames[std::to_underlying(channels)])},
            {"range", top > 0 ? number(top) : ""},
            {"mean", joined(mean, ", ", number)},
            {"std", joined(deviation, ", ", number)}};
}

bool isImageFile(const std::filesystem::path& path) {
    // The last three are not decoded, but their owners should hear that and not that they are no tensors.
    static const auto extensions =
        splitList(".png .jpg .jpeg .jpe .jfif .tif .tiff .bmp .gif .webp .ppm .pgm .pbm .pnm .heic .heif .avif", ' ');
    return std::ranges::any_of(extensions,
                               [&path](std::string_view extension) { return hasExtension(path, extension); });
}

ImageAxes::ImageAxes(const Dims& dims, const std::vector<std::string>& names, ImageOptions::Layout layout) {
    using enum ImageOptions::Layout;
    const std::size_t rank = dims.size();
    if (rank < 2 || rank > 4)
        fail("An image has rank 2, 3 or 4.");
    const auto isChannels = [&dims](std::size_t axis) { return dims[axis] == 1 || dims[axis] == 3; };
    const bool looksLast = rank > 2 && (isChannels(rank - 1) || isChannelsName(names[rank - 1])) && dims[rank - 3] != 3;
    const bool isLast = rank > 2 && (layout == Auto ? looksLast : layout == Nhwc);
    height = rank - (isLast ? 3 : 2);
    width = height + 1;
    if (rank == 2 || (layout == Auto && !isLast && startsWithBatch(dims, names)))
        return;
    channels = isLast ? rank - 1 : rank - 3;
    if (dims[*channels] >= 0 && !isChannels(*channels))
        fail("An image has 1 or 3 channels, and axis {} has size {}.", *channels, dims[*channels]);
}

std::optional<std::int64_t> flattenedSide(const Dims& dims, const std::vector<std::string>& names) {
    if (dims.size() != 2 || dims[0] > 1 || dims[1] < 0 || isHeightName(names[0]))
        return std::nullopt;
    const std::int64_t side = std::llround(std::sqrt(static_cast<double>(dims[1])));
    if (side * side != dims[1])
        fail("The input takes rows of {}, which make no square picture.", counted(dims[1], "number"));
    return side;
}

Tensor imageTensor(Picture& picture, int type, const Dims& dims, const ImageAxes& axes, const ImageOptions& options) {
    const ElementType& element = elementType(type);
    if (element.kind != ElementType::Kind::Float && !element.isInteger())
        fail("An image is made of numbers.");
    const Tensor& pixels = picture.pixels;
    const auto channels = static_cast<std::size_t>(axes.channels ? dims[*axes.channels] : 1);
    const double white = whiteOf(pixels);
    const double top = options.top > 0 ? options.top : defaultTop(element, pixels);
    const bool hasOwnScale = options.top > 0 || !options.mean.empty() || !options.deviation.empty();
    if (!hasOwnScale && element.isInteger() && top < white)
        picture.notes.emplace_back("has 16 bits, which are scaled to the input's 8");

    // A quantizer maps the range 0 to 255 of an input onto int8 with a zero point of -128.
    constexpr double middleByte = 128;
    const bool isCentred = !hasOwnScale && element.name == "int8";
    if (isCentred)
        picture.notes.emplace_back("is given as int8, with -128 for black and 127 for white");

    std::vector<float> numbers;
    numbers.reserve(pixels.count() / 3 * channels);
    double lowest = INFINITY;
    double highest = -INFINITY;
    const std::vector<float> samples = floatsIn(pixels, 0, pixels.count());
    for (const auto rgb : samples | std::views::chunk(3)) {
        const double grey = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
        for (std::size_t channel = 0; channel < channels; ++channel) {
            const std::size_t colour = options.channels == ImageOptions::Channels::Bgr ? 2 - channel : channel;
            const double scaled = (channels == 1 ? grey : rgb[colour]) * top / white;
            const double mean = ofChannel(options.mean, channel, isCentred ? middleByte : 0);
            const double number = (scaled - mean) / ofChannel(options.deviation, channel, 1);
            lowest = std::min(lowest, number);
            highest = std::max(highest, number);
            numbers.push_back(static_cast<float>(number));
        }
    }
    requireInRange(lowest, highest, element);
    Dims strides(dims.size(), 0);
    strides[axes.width] = static_cast<std::int64_t>(channels);
    strides[axes.height] = dims[axes.width] * strides[axes.width];
    if (axes.channels)
        strides[*axes.channels] = 1;
    std::size_t clamped = 0;
    const Tensor reals = floatsTensor(numbers, {std::ssize(numbers)});
    return stridedTensor(castTensor(reals, type, clamped), 0, dims, strides);
}

} // namespace graft

#include "core/tensor/pictures.h"

#include "core/base/error.h"
#include "core/tensor/tensor_math.h"

#include <zimg++.hpp>

#include <cmath>
#include <cstring>

namespace graft {
namespace {

constexpr std::int64_t colourCount = 3;

/// zimg needs each row to start at such a boundary.
struct alignas(64) AlignedBlock {
    std::array<char, 64> bytes;
};

std::size_t blocksFor(std::size_t bytes) {
    return (bytes + sizeof(AlignedBlock) - 1) / sizeof(AlignedBlock);
}

/// One colour of a picture.
class Plane {
public:
    Plane(PictureSize size, std::size_t sampleBytes)
        : m_size(size), m_rowBlocks(blocksFor(size.width * sampleBytes)), m_blocks(m_rowBlocks * size.height) {}

    PictureSize size() const { return m_size; }
    std::ptrdiff_t stride() const { return m_rowBlocks * sizeof(AlignedBlock); }
    char* row(std::int64_t index) { return reinterpret_cast<char*>(m_blocks.data()) + index * stride(); }

private:
    PictureSize m_size;
    std::size_t m_rowBlocks;
    std::vector<AlignedBlock> m_blocks;
};

zimgxx::zimage_format formatOf(PictureSize size, std::size_t sampleBytes) {
    zimgxx::zimage_format format;
    format.width = size.width;
    format.height = size.height;
    format.pixel_type = ZIMG_PIXEL_FLOAT;
    if (sampleBytes < sizeof(float))
        format.pixel_type = sampleBytes == 1 ? ZIMG_PIXEL_BYTE : ZIMG_PIXEL_WORD;
    format.color_family = ZIMG_COLOR_GREY;
    format.pixel_range = ZIMG_RANGE_FULL;
    return format;
}

Plane resizedPlane(Plane source, PictureSize size, std::size_t sampleBytes, PictureFilter filter) {
    if (source.size() == size)
        return source;
    constexpr std::array filters{ZIMG_RESIZE_POINT, ZIMG_RESIZE_BILINEAR, ZIMG_RESIZE_BICUBIC, ZIMG_RESIZE_LANCZOS};
    zimgxx::zfilter_graph_builder_params parameters;
    parameters.resample_filter = filters.at(std::to_underlying(filter));
    if (filter == PictureFilter::Bicubic) {
        // The Catmull-Rom spline.
        parameters.filter_param_a = 0;
        parameters.filter_param_b = 0.5;
    }
    Plane result(size, sampleBytes);
    zimgxx::zimage_buffer from;
    zimgxx::zimage_buffer to;
    from.plane[0] = {source.row(0), source.stride(), ZIMG_BUFFER_MAX};
    to.plane[0] = {result.row(0), result.stride(), ZIMG_BUFFER_MAX};
    try {
        const zimgxx::FilterGraph graph =
            zimgxx::FilterGraph::build(formatOf(source.size(), sampleBytes), formatOf(size, sampleBytes), &parameters);
        std::vector<AlignedBlock> work(blocksFor(graph.get_tmp_size()));
        graph.process(from.as_const(), to, work.data());
    } catch (const zimgxx::zerror& error) {
        fail("It cannot be resized to {}×{}: {}.", size.width, size.height, std::string(error.msg));
    }
    return result;
}

template <std::size_t SampleBytes>
std::string resizedSamples(const Tensor& pixels, PictureSize size, PictureFilter filter) {
    constexpr std::size_t pixelBytes = colourCount * SampleBytes;
    const PictureSize own{pixels.dims[0], pixels.dims[1]};
    std::string result(size.height * size.width * pixelBytes, '\0');
    for (std::int64_t colour = 0; colour < colourCount; ++colour) {
        Plane plane(own, SampleBytes);
        const char* from = pixels.bytes.view().data() + colour * SampleBytes;
        for (std::int64_t row = 0; row < own.height; ++row)
            for (std::int64_t column = 0; column < own.width; ++column, from += pixelBytes)
                std::memcpy(plane.row(row) + column * SampleBytes, from, SampleBytes);
        plane = resizedPlane(std::move(plane), {own.height, size.width}, SampleBytes, filter);
        plane = resizedPlane(std::move(plane), size, SampleBytes, filter);
        char* to = result.data() + colour * SampleBytes;
        for (std::int64_t row = 0; row < size.height; ++row)
            for (std::int64_t column = 0; column < size.width; ++column, to += pixelBytes)
                std::memcpy(to, plane.row(row) + column * SampleBytes, SampleBytes);
    }
    return result;
}

} // namespace

double whiteOf(const Tensor& pixels) {
    const ElementType& element = elementType(pixels.type);
    return element.isInteger() ? std::ldexp(1, element.bits) - 1 : 1;
}

Tensor resizedPixels(const Tensor& pixels, PictureSize size, PictureFilter filter) {
    const auto resize = [&] {
        if (pixels.type == dtype::uint8)
            return resizedSamples<1>(pixels, size, filter);
        return pixels.type == dtype::float32 ? resizedSamples<4>(pixels, size, filter)
                                             : resizedSamples<2>(pixels, size, filter);
    };
    return {pixels.type, {size.height, size.width, colourCount}, Bytes(resize())};
}

Tensor croppedPixels(const Tensor& pixels, std::int64_t top, std::int64_t left, PictureSize size, double filler) {
    const Dims dims{size.height, size.width, colourCount};
    if (dims == pixels.dims && top == 0 && left == 0)
        return pixels;
    const double level = filler * whiteOf(pixels);
    const Tensor fill = scalarTensor(pixels.type, pixels.type == dtype::float32 ? level : std::round(level));
    std::string result(filledTensor(fill, dims).bytes.view());
    const std::int64_t pixelBytes = colourCount * elementType(pixels.type).bits / 8;
    const std::int64_t firstColumn = std::max<std::int64_t>(left, 0);
    const std::int64_t columns = std::min(left + size.width, pixels.dims[1]) - firstColumn;
    const std::int64_t endRow = columns > 0 ? std::min(top + size.height, pixels.dims[0]) : 0;
    for (std::int64_t row = std::max<std::int64_t>(top, 0); row < endRow; ++row)
        std::memcpy(&result[((row - top) * size.width + firstColumn - left) * pixelBytes],
                    &pixels.bytes.view()[(row * pixels.dims[1] + firstColumn) * pixelBytes], columns * pixelBytes);
    return {pixels.type, dims, Bytes(std::move(result))};
}

} // namespace graft

#include "core/quantize/layer_inputs.h"

#include "core/model/tensor_proto.h"
#include "core/tensor/floats.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// One from each of so many equal stretches, so that none comes twice and all parts are seen.
std::vector<std::size_t> spreadPicks(std::size_t count, std::size_t maxPicks, std::mt19937_64& random) {
    const std::size_t picks = std::min(count, maxPicks);
    std::vector<std::size_t> places;
    for (std::size_t pick = 0; pick < picks; ++pick) {
        const std::size_t first = count * pick / picks;
        places.push_back(first + random() % (count * (pick + 1) / picks - first));
    }
    return places;
}

/// How a convolution's window moves along one axis of its input.
struct WindowAxis {
    std::int64_t size = 0;
    std::int64_t taps = 0;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t padBefore = 0;
    std::int64_t places = 0;
};

std::vector<WindowAxis> windowAxes(const Node& node, const Dims& kernelDims, const Dims& inputDims) {
    const auto entryOf = [&node](std::string_view name, std::size_t place, std::int64_t otherwise) {
        const onnx::AttributeProto* list = node.attribute(name);
        return list && std::cmp_less(place, list->ints_size()) ? list->ints(static_cast<int>(place)) : otherwise;
    };
    const std::string padding = node.attribute("auto_pad") ? node.attribute("auto_pad")->s() : "";
    const std::size_t rank = kernelDims.size() - 2;
    std::vector<WindowAxis> axes;
    for (std::size_t index = 0; index < rank; ++index) {
        WindowAxis axis{inputDims.at(index + 2), kernelDims[index + 2], entryOf("strides", index, 1),
                        entryOf("dilations", index, 1), entryOf("pads", index, 0)};
        const std::int64_t extent = (axis.taps - 1) * axis.dilation + 1;
        axis.places = (axis.size + axis.padBefore + entryOf("pads", rank + index, 0) - extent) / axis.stride + 1;
        if (padding.starts_with("SAME")) {
            axis.places = (axis.size + axis.stride - 1) / axis.stride;
            const std::int64_t padded = std::max<std::int64_t>((axis.places - 1) * axis.stride + extent - axis.size, 0);
            axis.padBefore = padding == "SAME_UPPER" ? padded / 2 : (padded + 1) / 2;
        }
        axes.push_back(axis);
    }
    return axes;
}

/// Where each tap of the window at that place lies within a channel. It is negative in the padding.
Dims tapOffsets(std::span<const WindowAxis> axes, std::int64_t place) {
    Dims offsets{0};
    for (const WindowAxis& axis : axes) {
        const std::int64_t start = place % axis.places * axis.stride - axis.padBefore;
        place /= axis.places;
        Dims longer;
        for (const std::int64_t offset : offsets) {
            for (std::int64_t tap = 0; tap < axis.taps; ++tap) {
                const std::int64_t at = start + tap * axis.dilation;
                const bool isInside = offset >= 0 && at >= 0 && at < axis.size;
                longer.push_back(isInside ? offset * axis.size + at : -1);
            }
        }
        offsets = std::move(longer);
    }
    return offsets;
}

LayerInputs sampleWindows(const Model& model, const Layer& layer, const Tensor& input, std::size_t maxRows,
                          std::mt19937_64& random) {
    const std::vector<WindowAxis> axes =
        windowAxes(model.node(layer.node), dimsOf(*storedTensor(model, layer.weight)), input.dims);
    std::size_t places = 1;
    std::size_t channelSize = 1;
    for (const WindowAxis& axis : axes) {
        places *= std::max<std::int64_t>(axis.places, 0);
        channelSize *= axis.size;
    }
    std::vector<float> spare;
    const std::span<const float> numbers = viewAsFloats(input, spare);
    const std::size_t channels = input.dims[1];
    LayerInputs inputs{.count = places * input.dims[0]};
    for (const std::size_t pick : spreadPicks(inputs.count, maxRows, random)) {
        const Dims offsets = tapOffsets(axes, static_cast<std::int64_t>(pick % places));
        for (std::size_t channel = 0; channel < channels; ++channel) {
            const std::size_t start = (pick / places * channels + channel) * channelSize;
            for (const std::int64_t offset : offsets)
                inputs.rows.push_back(offset < 0 ? 0 : numbers[start + offset]);
        }
    }
    return inputs;
}

} // namespace

std::span<const float> viewAsFloats(const Tensor& tensor, std::vector<float>& spare) {
    const char* bytes = tensor.bytes.view().begin();
    if (tensor.type == dtype::float32 && reinterpret_cast<std::uintptr_t>(bytes) % alignof(float) == 0)
        return {reinterpret_cast<const float*>(bytes), tensor.count()};
    spare = floatsIn(tensor, 0, tensor.count());
    return spare;
}

LayerInputs sampleLayerInputs(const Model& model, const Layer& layer, const Tensor& input, std::size_t maxRows,
                              std::mt19937_64& random) {
    if (layer.kind == Layer::Kind::Convolution)
        return sampleWindows(model, layer, input, maxRows, random);
    LayerInputs inputs{.count = input.count() / layer.columns};
    for (const std::size_t row : spreadPicks(inputs.count, maxRows, random))
        inputs.rows.append_range(floatsIn(input, row * layer.columns, layer.columns));
    return inputs;
}

} // namespace graft

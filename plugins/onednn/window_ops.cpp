// Convolution and pooling. Their images have the channels last, which oneDNN's fastest kernels take as they are.

#include "plugins/onednn/ops.h"
#include "plugins/onednn/program.h"

#include <ranges>

namespace graft::onednn {

namespace {

constexpr auto inference = dnnl::prop_kind::forward_inference;

/// In oneDNN's order of axes: batch, channels, space.
Dims channelsFirst(Dims shape) {
    require(shape.size() >= 3 && shape.size() <= 5, "oneDNN takes images of one to three dimensions.");
    std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
    return shape;
}

Dims channelsLast(Dims dims) {
    std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
    return dims;
}

Layout imageLayout(const Dims& dims, Type type = Type::f32) {
    using enum dnnl::memory::format_tag;
    return {dims, type, std::array{nwc, nhwc, ndhwc}.at(dims.size() - 3)};
}

/// How a window moves over an image, in oneDNN's terms.
struct Sweep {
    Dims output;
    Dims strides;
    Dims gaps;
    Dims before;
    Dims after;
};

class Window {
public:
    explicit Window(const plugin::Attributes& attributes)
        : m_strides(attributes.integers("strides")),
          m_dilations(attributes.integers("dilations")),
          m_pads(attributes.integers("pads")),
          m_autoPad(attributes.text("auto_pad")),
          m_roundsUp(attributes.integer("ceil_mode") != 0) {}

    static plugin::OpDefBuilder op(const std::string& name) {
        return engineOp(name)
            .Attr("strides: list(int) = []")
            .Attr("dilations: list(int) = []")
            .Attr("pads: list(int) = []")
            .Attr("auto_pad: {'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER'} = 'NOTSET'")
            .Attr("ceil_mode: bool = 0")
            .Input("x: float");
    }

    /// With `mayOverhang`, as in the runtime's pools, an image that is smaller than the window may still give one
    /// element.
    Sweep over(const Dims& image, std::int64_t channels, const Dims& kernel, bool mayOverhang = false) const {
        const std::size_t rank = kernel.size();
        require(image.size() == rank + 2, "The window and the image differ in their number of dimensions.");
        const auto at = [](const Dims& list, std::size_t index, std::int64_t usual) {
            return index < list.size() ? list[index] : usual;
        };
        Sweep sweep{.output = {image[0], channels}};
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const std::int64_t size = image[axis + 2];
            const std::int64_t stride = at(m_strides, axis, 1);
            const std::int64_t dilation = at(m_dilations, axis, 1);
            require(stride > 0 && dilation > 0, "Strides and dilations must be positive.");
            const std::int64_t span = (kernel[axis] - 1) * dilation + 1;
            std::int64_t before = at(m_pads, axis, 0);
            std::int64_t after = at(m_pads, axis + rank, 0);
            if (m_autoPad.starts_with("SAME")) {
                const std::int64_t both = std::max<std::int64_t>(0, (size - 1) / stride * stride + span - size);
                before = m_autoPad == "SAME_UPPER" ? both / 2 : both - both / 2;
                after = both - before;
            } else if (m_autoPad == "VALID") {
                before = after = 0;
            }
            require(size + before + after + (mayOverhang ? stride - 1 : 0) >= span,
                    "The window of a oneDNN kernel is larger than the padded image.");
            std::int64_t count = (size + before + after - span + (m_roundsUp ? stride - 1 : 0)) / stride + 1;
            if (m_roundsUp && (count - 1) * stride >= size + before)
                --count;
            sweep.output.push_back(count);
            sweep.strides.push_back(stride);
            sweep.gaps.push_back(dilation - 1);
            sweep.before.push_back(before);
            sweep.after.push_back(std::max(m_roundsUp ? 0 : after, (count - 1) * stride + span - size - before));
        }
        return sweep;
    }

private:
    Dims m_strides;
    Dims m_dilations;
    Dims m_pads;
    std::string m_autoPad;
    bool m_roundsUp;
};

class Conv : public CachingKernel {
public:
    explicit Conv(const plugin::Attributes& attributes)
        : CachingKernel(attributes), m_window(attributes), m_groups(attributes.integer("group")) {}

private:
    void plan(const Shapes& shapes, Program& program) const override {
        const Dims image = channelsFirst(required(shapes, 0));
        Dims weights = required(shapes, 1);
        require(weights.size() == image.size() && m_groups > 0 && weights[0] % m_groups == 0 &&
                    weights[1] * m_groups == image[1],
                "The weights do not fit the image's channels and the groups.");
        require(!has(shapes, 2) || shapes[2] == Dims{weights[0]}, "The bias needs one element for each filter.");
        const Sweep sweep = m_window.over(image, weights[0], {weights.begin() + 2, weights.end()});
        program.shape = channelsLast(sweep.output);
        if (productOf(sweep.output) == 0)
            return;
        const Layout bias = has(shapes, 2) ? plain({weights[0]}) : Layout();
        if (m_groups > 1) {
            weights[0] /= m_groups;
            weights.insert(weights.begin(), m_groups);
        }
        const dnnl::convolution_forward::primitive_desc primitive(
            cpu(), inference, dnnl::algorithm::convolution_direct, imageLayout(image, type()),
            anyLayout(weights, type()), bias, imageLayout(sweep.output), sweep.strides, sweep.gaps, sweep.before,
            sweep.after, settings());
        std::unordered_map<int, dnnl::memory> arguments{
            {DNNL_ARG_SRC, program.input(0, imageLayout(image), primitive.src_desc())},
            {DNNL_ARG_WEIGHTS, program.input(1, plain(weights), primitive.weights_desc())}};
        if (has(shapes, 2))
            arguments[DNNL_ARG_BIAS] = program.input(2, bias, bias);
        program.compute(primitive, std::move(arguments), imageLayout(sweep.output));
    }

    Window m_window;
    std::int64_t m_groups;
};

class Pool : public CachingKernel {
public:
    explicit Pool(const plugin::Attributes& attributes)
        : CachingKernel(attributes), m_window(attributes), m_kernel(attributes.integers("kernel_shape")) {
        if (attributes.text("mode") == "average")
            m_algorithm = attributes.integer("count_include_pad") != 0 ? dnnl::algorithm::pooling_avg_include_padding
                                                                       : dnnl::algorithm::pooling_avg_exclude_padding;
    }

private:
    void plan(const Shapes& shapes, Program& program) const override {
        const Dims image = channelsFirst(required(shapes, 0));
        const Dims kernel = m_kernel.empty() ? Dims(image.begin() + 2, image.end()) : m_kernel;
        const Sweep sweep =
            m_window.over(image, image[1], kernel, m_algorithm != dnnl::algorithm::pooling_avg_include_padding);
        program.shape = channelsLast(sweep.output);
        if (productOf(sweep.output) == 0)
            return;
        const dnnl::pooling_forward::primitive_desc primitive(cpu(), inference, m_algorithm, imageLayout(image, type()),
                                                              imageLayout(sweep.output, type()), sweep.strides, kernel,
                                                              sweep.gaps, sweep.before, sweep.after, settings());
        program.compute(primitive, {{DNNL_ARG_SRC, program.input(0, imageLayout(image), primitive.src_desc())}},
                        imageLayout(sweep.output));
    }

    Window m_window;
    Dims m_kernel;
    dnnl::algorithm m_algorithm = dnnl::algorithm::pooling_max;
};

} // namespace

void addWindowOps(plugin::Plugin& plugin) {
    plugin.add<Conv>(Window::op("Conv")
                         .Doc("As ONNX's, on images with the channels last.")
                         .Attr("group: int >= 1 = 1")
                         .Input("w: float")
                         .Input("bias: optional float"));
    plugin.add<Pool>(Window::op("Pool")
                         .Doc("As ONNX's pools, on images with the channels last. With no kernel_shape it is global.")
                         .Attr("mode: {'max', 'average'} = 'max'")
                         .Attr("kernel_shape: list(int) = []")
                         .Attr("count_include_pad: bool = 0"));
}

} // namespace graft::onednn

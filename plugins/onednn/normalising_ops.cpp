#include "plugins/onednn/ops.h"
#include "plugins/onednn/program.h"

namespace graft::onednn {

namespace {

std::size_t axisIn(const Dims& shape, std::int64_t axis) {
    require(axis >= -std::ssize(shape) && axis < std::ssize(shape), "The input has no such axis.");
    return static_cast<std::size_t>(axis < 0 ? axis + std::ssize(shape) : axis);
}

class Softmax : public CachingKernel {
public:
    explicit Softmax(const plugin::Attributes& attributes)
        : CachingKernel(attributes),
          m_axis(attributes.integer("axis")),
          m_flattens(attributes.integer("flatten") != 0) {}

private:
    void plan(const Shapes& shapes, Program& program) const override {
        const Dims& shape = program.shape = required(shapes, 0);
        const std::size_t axis = axisIn(shape, m_axis);
        if (productOf(shape) == 0)
            return;
        const std::size_t end = m_flattens ? shape.size() : axis + 1;
        Dims dims{productOf(shape, 0, axis), productOf(shape, axis, end)};
        if (productOf(shape, end) > 1)
            dims.push_back(productOf(shape, end));
        const dnnl::softmax_forward::primitive_desc primitive(cpu(), dnnl::prop_kind::forward_inference,
                                                              dnnl::algorithm::softmax_accurate, plain(dims, type()),
                                                              plain(dims), 1, settings());
        program.compute(primitive, {{DNNL_ARG_SRC, program.input(0, plain(dims), primitive.src_desc())}}, plain(dims));
    }

    std::int64_t m_axis;
    bool m_flattens;
};

class LayerNormalization : public CachingKernel {
public:
    explicit LayerNormalization(const plugin::Attributes& attributes)
        : CachingKernel(attributes), m_axis(attributes.integer("axis")), m_epsilon(attributes.number("epsilon")) {}

private:
    void plan(const Shapes& shapes, Program& program) const override {
        using Flags = dnnl::normalization_flags;
        const Dims& shape = program.shape = required(shapes, 0);
        const std::size_t axis = axisIn(shape, m_axis);
        if (productOf(shape) == 0)
            return;
        const Dims dims{productOf(shape, 0, axis), productOf(shape, axis)};
        require(productOf(required(shapes, 1)) == dims[1] &&
                    (!has(shapes, 2) || productOf(required(shapes, 2)) == dims[1]),
                "The scale and the bias need the shape that is normalised.");
        const dnnl::layer_normalization_forward::primitive_desc primitive(
            cpu(), dnnl::prop_kind::forward_inference, plain(dims, type()), plain(dims), m_epsilon,
            has(shapes, 2) ? Flags::use_scale | Flags::use_shift : Flags::use_scale, settings());
        const Layout row = plain({dims[1]});
        std::unordered_map<int, dnnl::memory> arguments{
            {DNNL_ARG_SRC, program.input(0, plain(dims), primitive.src_desc())},
            {DNNL_ARG_SCALE, program.input(1, row, row)}};
        if (has(shapes, 2))
            arguments[DNNL_ARG_SHIFT] = program.input(2, row, row);
        program.compute(primitive, std::move(arguments), plain(dims));
    }

    std::int64_t m_axis;
    float m_epsilon;
};

} // namespace

void addNormalisingOps(plugin::Plugin& plugin) {
    plugin.add<Softmax>(engineOp("Softmax")
                            .Doc("As ONNX's. With flatten, over all axes from that one on, as before opset 13.")
                            .Attr("axis: int = -1")
                            .Attr("flatten: bool = 0")
                            .Input("x: float"));
    plugin.add<LayerNormalization>(engineOp("LayerNormalization")
                                       .Doc("As ONNX's, with no broadcasting and no statistics.")
                                       .Attr("axis: int = -1")
                                       .Attr("epsilon: float = 0.00001")
                                       .Input("x: float")
                                       .Input("scale: float")
                                       .Input("bias: optional float"));
}

} // namespace graft::onednn

#include "plugins/onednn/ops.h"
#include "plugins/onednn/program.h"

namespace graft::onednn {

namespace {

/// MatMul and Gemm both: `alpha * a @ b + beta * c`.
class MatMul : public CachingKernel {
public:
    explicit MatMul(const plugin::Attributes& attributes)
        : CachingKernel(attributes),
          m_alpha(attributes.number("alpha")),
          m_beta(attributes.number("beta")),
          m_turnsA(attributes.integer("transA") != 0),
          m_turnsB(attributes.integer("transB") != 0) {}

private:
    static Layout matrices(const Dims& dims, bool isTurned, Type type = Type::f32) {
        return isTurned ? Layout(dims, type, dnnl::memory::format_tag::ba) : plain(dims, type);
    }

    /// Gives the three one rank, and returns the result's shape as ONNX has it.
    Dims align(Dims& a, Dims& b, Dims& result) const {
        require(!a.empty() && !b.empty(), "A scalar is no matrix.");
        require((!m_turnsA && !m_turnsB) || (a.size() == 2 && b.size() == 2), "Gemm takes two matrices.");
        if (m_turnsA)
            std::swap(a[0], a[1]);
        if (m_turnsB)
            std::swap(b[0], b[1]);
        const bool isRow = a.size() == 1;
        const bool isColumn = b.size() == 1;
        if (isColumn)
            b.push_back(1);
        const std::size_t rank = std::max(a.size(), b.size());
        a.insert(a.begin(), rank - a.size(), 1);
        b.insert(b.begin(), rank - b.size(), 1);
        require(a[rank - 1] == b[rank - 2], "The inner sizes of the matrices differ.");
        result = a;
        result.back() = b.back();
        for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
            require(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, "The batches of matrices do not broadcast.");
            result[axis] = a[axis] == 1 ? b[axis] : a[axis];
        }
        Dims shape = result;
        shape.erase(shape.end() - (isRow ? 2 : 1), shape.end() - (isColumn ? 0 : 1));
        // One matrix for the whole batch makes a single, larger product.
        if (productOf(b, 0, rank - 2) == 1) {
            a = {productOf(a, 0, rank - 1), a.back()};
            b = {a.back(), b.back()};
            result = {a.front(), b.back()};
        }
        return shape;
    }

    void prefillWith(Dims addend, const Dims& result, Program& program) const {
        require(addend.size() <= 2, "The addend has more dimensions than a matrix.");
        addend.insert(addend.begin(), 2 - addend.size(), 1);
        const std::int64_t rows = productOf(result, 0, result.size() - 1);
        const std::int64_t columns = result.back();
        require((addend[0] == 1 || addend[0] == rows) && (addend[1] == 1 || addend[1] == columns),
                "The addend does not broadcast to the product.");
        program.prefill = [=, beta = m_beta](const Ort::KernelContext& context, float* output) {
            const auto* data = context.GetInput(2).GetTensorData<float>();
            for (std::int64_t row = 0; row < rows; ++row)
                for (std::int64_t column = 0; column < columns; ++column)
                    *output++ = beta * data[(addend[0] == 1 ? 0 : row) * addend[1] + (addend[1] == 1 ? 0 : column)];
        };
    }

    void plan(const Shapes& shapes, Program& program) const override {
        Dims a = required(shapes, 0);
        Dims b = required(shapes, 1);
        Dims result;
        program.shape = align(a, b, result);
        if (productOf(result) == 0)
            return;
        dnnl::post_ops afterwards;
        if (m_alpha != 1)
            afterwards.append_eltwise(dnnl::algorithm::eltwise_linear, m_alpha, 0);
        Layout bias;
        if (has(shapes, 2) && m_alpha == 1 && m_beta == 1 && shapes[2] == Dims{result.back()} && a.back() > 0) {
            Dims dims(result.size(), 1);
            dims.back() = result.back();
            bias = plain(dims);
        } else if (has(shapes, 2) && m_beta != 0) {
            prefillWith(required(shapes, 2), result, program);
            afterwards.append_sum();
        }
        if (a.back() == 0)
            return;
        const dnnl::matmul::primitive_desc primitive(cpu(), matrices(a, m_turnsA, type()),
                                                     program.isConstant(1) ? anyLayout(b, type())
                                                                           : matrices(b, m_turnsB, type()),
                                                     bias, plain(result), settings(afterwards));
        std::unordered_map<int, dnnl::memory> arguments{
            {DNNL_ARG_SRC, program.input(0, matrices(a, m_turnsA), primitive.src_desc())},
            {DNNL_ARG_WEIGHTS, program.input(1, matrices(b, m_turnsB), primitive.weights_desc())}};
        if (!bias.is_zero())
            arguments[DNNL_ARG_BIAS] = program.input(2, bias, bias);
        program.compute(primitive, std::move(arguments), plain(result));
    }

    float m_alpha;
    float m_beta;
    bool m_turnsA;
    bool m_turnsB;
};

} // namespace

void addMatrixOps(plugin::Plugin& plugin) {
    plugin.add<MatMul>(engineOp("MatMul")
                           .Doc("As ONNX's MatMul, with the attributes and the addend of its Gemm.")
                           .Attr("alpha: float = 1")
                           .Attr("beta: float = 1")
                           .Attr("transA: bool = 0")
                           .Attr("transB: bool = 0")
                           .Input("a: float")
                           .Input("b: float")
                           .Input("c: optional float"));
}

} // namespace graft::onednn

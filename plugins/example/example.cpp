// A plugin with one op: the distance of each row of one matrix from each row of another.

#include <Eigen/Core>
#include <graft/plugin.h>

namespace {

using graft::plugin::Attributes;
using graft::plugin::OpDefBuilder;

// The declaration. Graft checks nodes against it, and works out shapes and costs from it without running anything.
OpDefBuilder distanceOp() {
    return OpDefBuilder("example::Distance")
        .Doc("The distance of each row of a from each row of b.")
        .Attr("T: {float, double}")
        .Attr("metric: {'euclidean', 'manhattan'} = 'euclidean'")
        .Attr("scale: float = 1")
        .Input("a: T")
        .Input("b: T")
        .Output("distances: T")
        .Require("len(a) == 2 and len(b) == 2")
        .Require("a[1] == b[1]")
        .Shape("distances = [a[0], b[0]]")
        .Flops("3 * a[0] * b[0] * a[1]");
}

// The kernel. One is made for each node.
class Distance {
public:
    explicit Distance(const Attributes& attributes)
        : m_isManhattan(attributes.text("metric") == "manhattan"), m_scale(attributes.number("scale")) {}

    void compute(Ort::KernelContext& context) const {
        if (context.GetInput(0).GetTensorTypeAndShapeInfo().GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)
            computeAs<float>(context);
        else
            computeAs<double>(context);
    }

private:
    template <class T>
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

    // Plain ONNX Runtime does not read the Require lines, so the kernel checks what it relies on.
    template <class T>
    static Eigen::Map<const Matrix<T>> matrixOf(const Ort::ConstValue& value) {
        const std::vector<std::int64_t> shape = value.GetTensorTypeAndShapeInfo().GetShape();
        if (shape.size() != 2)
            throw std::invalid_argument("Distance takes two matrices.");
        return {value.GetTensorData<T>(), shape[0], shape[1]};
    }

    template <class T>
    void computeAs(Ort::KernelContext& context) const {
        const auto a = matrixOf<T>(context.GetInput(0));
        const auto b = matrixOf<T>(context.GetInput(1));
        if (a.cols() != b.cols())
            throw std::invalid_argument("The rows of a and b must be equally long.");
        Ort::UnownedValue output = context.GetOutput(0, {a.rows(), b.rows()});
        Eigen::Map<Matrix<T>> distances(output.GetTensorMutableData<T>(), a.rows(), b.rows());
        for (Eigen::Index row = 0; row < a.rows(); ++row) {
            const auto offsets = b.rowwise() - a.row(row);
            if (m_isManhattan)
                distances.row(row) = offsets.rowwise().template lpNorm<1>();
            else
                distances.row(row) = offsets.rowwise().norm();
        }
        distances *= static_cast<T>(m_scale);
    }

    bool m_isManhattan;
    float m_scale;
};

} // namespace

GRAFT_PLUGIN(plugin) {
    plugin.add<Distance>(distanceOp());
}

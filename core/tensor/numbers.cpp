#include "core/tensor/numbers.h"

#include <Eigen/Core>

namespace graft {
namespace {

template <class T>
void widen(const Tensor& tensor, std::size_t first, std::span<double> into) {
    Eigen::Map<Eigen::ArrayXd>(into.data(), std::ssize(into)) =
        Eigen::Map<const Eigen::ArrayX<T>>(reinterpret_cast<const T*>(tensor.bytes.view().data()) + first,
                                           std::ssize(into))
            .template cast<double>();
}

} // namespace

void readNumbers(const Tensor& tensor, std::size_t first, std::span<double> into) {
    switch (tensor.type) {
    case dtype::float32:
        return widen<float>(tensor, first, into);
    case dtype::float64:
        return widen<double>(tensor, first, into);
    case dtype::float16:
        return widen<Eigen::half>(tensor, first, into);
    case dtype::bfloat16:
        return widen<Eigen::bfloat16>(tensor, first, into);
    case dtype::int64:
        return widen<std::int64_t>(tensor, first, into);
    case dtype::int32:
        return widen<std::int32_t>(tensor, first, into);
    default:
        break;
    }
    const ElementType& type = elementType(tensor.type);
    std::vector<double> known(type.bits <= 8 && into.size() > 1024 ? 1U << type.bits : 0);
    for (std::size_t bits = 0; bits < known.size(); ++bits)
        known[bits] = decodeElement(type, bits);
    for (std::size_t i = 0; i < into.size(); ++i)
        into[i] = known.empty() ? decodeElement(type, tensor.bitsAt(first + i)) : known[tensor.bitsAt(first + i)];
}

void forEachPiece(const Tensor& tensor, const std::function<void(std::size_t, std::span<const double>)>& visit,
                  const Progress& progress) {
    const std::size_t count = tensor.count();
    std::vector<double> buffer(std::min<std::size_t>(count, 8192));
    for (std::size_t first = 0; first < count; first += buffer.size()) {
        progress.check();
        const auto piece = std::span(buffer).first(std::min(buffer.size(), count - first));
        readNumbers(tensor, first, piece);
        visit(first, piece);
    }
}

bool isLess(const Tensor& tensor, std::size_t a, std::size_t b) {
    const ElementType& type = elementType(tensor.type);
    if (type.kind == ElementType::Kind::Signed)
        return signExtended(tensor.bitsAt(a), type.bits) < signExtended(tensor.bitsAt(b), type.bits);
    return type.kind == ElementType::Kind::Float ? tensor.numberAt(a) < tensor.numberAt(b)
                                                 : tensor.bitsAt(a) < tensor.bitsAt(b);
}

} // namespace graft

#include "core/tensor/tensor_math.h"

#include "core/base/error.h"

#include <Eigen/Core>

namespace graft {
namespace {

using enum ElementType::Kind;

template <class T>
auto arrayOf(const Tensor& tensor) {
    return Eigen::Map<const Eigen::ArrayX<T>>(reinterpret_cast<const T*>(tensor.bytes.view().data()),
                                              static_cast<Eigen::Index>(tensor.count()));
}

template <class T, class Expression>
Tensor tensorOf(int type, const Dims& dims, const Expression& elements) {
    std::string bytes(static_cast<std::size_t>(elements.size()) * sizeof(T), '\0');
    Eigen::Map<Eigen::ArrayX<T>>(reinterpret_cast<T*>(bytes.data()), elements.size()) = elements.template cast<T>();
    return {type, dims, Bytes(std::move(bytes))};
}

/// A complex tensor as the real one that has its bytes.
Tensor partsOf(const Tensor& tensor) {
    return {elementType(tensor.type).bits == 64 ? dtype::float32 : dtype::float64,
            {static_cast<std::int64_t>(tensor.count()), 2},
            tensor.bytes};
}

/// A long double holds every 64-bit integer.
long double exactAt(const Tensor& tensor, std::size_t index) {
    const ElementType& type = elementType(tensor.type);
    if (type.kind == Signed)
        return static_cast<long double>(signExtended(tensor.bitsAt(index), type.bits));
    return type.kind == Unsigned ? static_cast<long double>(tensor.bitsAt(index)) : tensor.numberAt(index);
}

std::pair<long double, long double> rangeOf(const ElementType& type) {
    if (type.isInteger()) {
        const long double size = std::ldexp(1.0L, type.bits - (type.kind == Signed ? 1 : 0));
        return {type.kind == Signed ? -size : 0, size - 1};
    }
    if (type.bits > 16) {
        const long double highest =
            type.bits == 64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
        return {-highest, highest};
    }
    // A narrow type has so few numbers that all can be looked at.
    long double lowest = 0;
    long double highest = 0;
    for (std::uint64_t bits = 0; bits < (1U << type.bits); ++bits) {
        const long double number = decodeElement(type, bits);
        if (std::isfinite(number)) {
            lowest = std::min(lowest, number);
            highest = std::max(highest, number);
        }
    }
    return {lowest, highest};
}

/// The slow way, for the types that Eigen lacks.
Tensor convertEach(const Tensor& tensor, const ElementType& type, long double factor, std::size_t& clamped) {
    const auto [lowest, highest] = rangeOf(type);
    const bool hasInfinity = type.kind == Float && std::isinf(decodeElement(type, encodeFloat(type, INFINITY)));
    TensorBuilder builder(type.number);
    for (std::size_t i = 0, count = tensor.count(); i < count; ++i) {
        const long double exact = exactAt(tensor, i) * factor;
        const long double rounded = type.isInteger() ? std::nearbyint(exact) : exact;
        long double kept = std::clamp(rounded, lowest, highest);
        if (std::isnan(exact) && type.isInteger())
            kept = 0;
        else if (std::isinf(exact) && hasInfinity)
            kept = exact;
        clamped += type.kind != Bool && kept != rounded && !std::isnan(kept) ? 1 : 0;
        if (type.kind == Bool)
            builder.addBits(exact != 0 ? 1 : 0);
        else if (type.kind == Float)
            builder.addNumber(static_cast<double>(kept));
        else
            builder.addBits(kept < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(kept))
                                     : static_cast<std::uint64_t>(kept));
    }
    return builder.finish(tensor.dims);
}

template <class To, class Source>
Tensor narrowed(const Tensor& tensor, const Source& source, int type, std::size_t& clamped) {
    const auto highest = static_cast<Source::Scalar>(Eigen::NumTraits<To>::highest());
    const auto isBeyond = source.abs() > highest && source.isFinite();
    clamped += static_cast<std::size_t>(isBeyond.count());
    return tensorOf<To>(type, tensor.dims, isBeyond.select(source.sign() * highest, source));
}

/// `sourceOf` gives a tensor and an index for each element, and is asked in order.
template <class SourceOf>
Tensor assembled(int type, Dims dims, SourceOf sourceOf) {
    const std::size_t count = elementCount(dims).value_or(0);
    const auto width = static_cast<std::size_t>(elementType(type).bits) / 8;
    TensorBuilder builder(type);
    std::string bytes;
    bytes.reserve(count * width);
    for (std::size_t i = 0; i < count; ++i) {
        const auto [from, at] = sourceOf(i);
        if (width > 0)
            bytes.append(from->bytes.view().substr(at * width, width));
        else if (type == dtype::string)
            builder.addText(from->strings[at]);
        else
            builder.addBits(from->bitsAt(at));
    }
    return width > 0 ? Tensor{type, std::move(dims), Bytes(std::move(bytes))} : builder.finish(std::move(dims));
}

} // namespace

Tensor castTensor(const Tensor& tensor, int type, std::size_t& clamped) {
    const ElementType& from = elementType(tensor.type);
    const ElementType& to = elementType(type);
    if (tensor.type == type)
        return tensor;
    if (tensor.type == dtype::float32 && type == dtype::float16)
        return narrowed<Eigen::half>(tensor, arrayOf<float>(tensor), type, clamped);
    if (tensor.type == dtype::float32 && type == dtype::bfloat16)
        return narrowed<Eigen::bfloat16>(tensor, arrayOf<float>(tensor), type, clamped);
    if (tensor.type == dtype::float16 && type == dtype::float32)
        return tensorOf<float>(type, tensor.dims, arrayOf<Eigen::half>(tensor));
    if (tensor.type == dtype::bfloat16 && type == dtype::float32)
        return tensorOf<float>(type, tensor.dims, arrayOf<Eigen::bfloat16>(tensor));
    if (from.isReal() && to.isReal())
        return convertEach(tensor, to, 1, clamped);
    if (to.kind == Complex && from.kind != String) {
        const Tensor parts = castTensor(from.kind == Complex ? partsOf(tensor) : tensor, partsOf({type}).type, clamped);
        const Tensor zero = scalarTensor(parts.type, 0);
        const auto realPart = [&](std::size_t i) {
            return i % 2 == 0 ? std::pair(&parts, i / 2) : std::pair(&zero, std::size_t{0});
        };
        return {type, tensor.dims,
                from.kind == Complex ? parts.bytes : assembled(parts.type, partsOf(tensor).dims, realPart).bytes};
    }
    if (from.kind != String && to.kind != String)
        fail("A cast from {} to {} would lose the imaginary parts.", from.name, to.name);
    TensorBuilder builder(type);
    for (std::size_t i = 0; i < tensor.count(); ++i)
        builder.addText(tensor.textAt(i));
    return builder.finish(tensor.dims);
}

Tensor scaleTensor(const Tensor& tensor, double factor, std::size_t& clamped) {
    const ElementType& type = elementType(tensor.type);
    if (type.kind == Complex)
        return {tensor.type, tensor.dims, scaleTensor(partsOf(tensor), factor, clamped).bytes};
    if (!type.isReal() || type.kind == Bool)
        fail("Elements of type {} cannot be scaled.", type.name);
    if (tensor.type == dtype::float32)
        return narrowed<float>(tensor, arrayOf<float>(tensor).cast<double>() * factor, tensor.type, clamped);
    return convertEach(tensor, type, factor, clamped);
}

Dims stridesOf(const Dims& dims) {
    Dims strides(dims.size(), 1);
    for (std::size_t axis = dims.size(); axis-- > 1;)
        strides[axis - 1] = strides[axis] * dims[axis];
    return strides;
}

Tensor transposeTensor(const Tensor& tensor, const Dims& order) {
    const Dims own = stridesOf(tensor.dims);
    Dims dims;
    Dims strides;
    for (const std::int64_t axis : order) {
        dims.push_back(tensor.dims[axis]);
        strides.push_back(own[axis]);
    }
    return stridedTensor(tensor, 0, dims, strides);
}

Tensor tensorAt(const Tensor& tensor, std::size_t axis, std::int64_t index) {
    Dims dims = tensor.dims;
    Dims strides = stridesOf(dims);
    const std::int64_t first = index * strides[axis];
    dims.erase(dims.begin() + axis);
    strides.erase(strides.begin() + axis);
    return stridedTensor(tensor, first, dims, strides);
}

Tensor stridedTensor(const Tensor& tensor, std::int64_t first, const Dims& dims, const Dims& strides) {
    return assembled(tensor.type, dims, [&, index = Dims(dims.size()), next = first](std::size_t) mutable {
        const std::int64_t current = next;
        for (std::size_t axis = dims.size(); axis-- > 0;) {
            next += strides[axis];
            if (++index[axis] < dims[axis])
                break;
            next -= strides[axis] * std::exchange(index[axis], 0);
        }
        return std::pair(&tensor, static_cast<std::size_t>(current));
    });
}

Tensor concatenateTensors(std::span<const Tensor> parts, std::size_t axis) {
    const Tensor& first = parts.front();
    const std::size_t run = elementCount(std::span(first.dims).subspan(axis)).value_or(0);
    Dims dims = first.dims;
    dims[axis] *= std::ssize(parts);
    return assembled(first.type, std::move(dims), [&](std::size_t i) {
        return std::pair(&parts[i / run % parts.size()], i / run / parts.size() * run + i % run);
    });
}

Tensor filledTensor(const Tensor& element, Dims dims) {
    return assembled(element.type, std::move(dims),
                     [&element](std::size_t) { return std::pair(&element, std::size_t{0}); });
}

Tensor withElement(const Tensor& tensor, std::size_t index, const Tensor& element) {
    return assembled(tensor.type, tensor.dims, [&](std::size_t i) {
        return i == index ? std::pair(&element, std::size_t{0}) : std::pair(&tensor, i);
    });
}

Tensor scaleRows(const Tensor& tensor, std::span<const double> factors) {
    std::vector<double> numbers = numbersIn(tensor);
    const Eigen::Index rows = std::ssize(factors);
    Eigen::Map<Eigen::ArrayXXd>(numbers.data(), std::ssize(numbers) / rows, rows).rowwise() *=
        Eigen::Map<const Eigen::ArrayXd>(factors.data(), rows).transpose();
    return numbersTensor(tensor.type, numbers, tensor.dims);
}

std::vector<double> numbersIn(const Tensor& tensor) {
    std::vector<double> numbers(tensor.count());
    for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] = tensor.numberAt(i);
    return numbers;
}

Tensor intsTensor(const Dims& numbers) {
    TensorBuilder builder(dtype::int64);
    for (const std::int64_t number : numbers)
        builder.addBits(static_cast<std::uint64_t>(number));
    return builder.finish({std::ssize(numbers)});
}

Tensor scalarTensor(int type, double number) {
    return numbersTensor(type, {&number, 1}, {});
}

Tensor numbersTensor(int type, std::span<const double> numbers, Dims dims) {
    TensorBuilder builder(type);
    for (const double number : numbers)
        builder.addNumber(number);
    return builder.finish(std::move(dims));
}

} // namespace graft

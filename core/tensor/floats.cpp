#include "core/tensor/floats.h"

#include "core/tensor/numbers.h"

#include <cstring>

namespace graft {

Tensor floatsTensor(std::span<const float> numbers, Dims dims) {
    return {dtype::float32, std::move(dims),
            Bytes(std::string(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()))};
}

std::vector<float> floatsIn(const Tensor& tensor, std::size_t first, std::size_t count) {
    if (count == 0)
        return {};
    if (tensor.type != dtype::float32) {
        std::vector<double> numbers(count);
        readNumbers(tensor, first, numbers);
        return {numbers.begin(), numbers.end()};
    }
    std::vector<float> numbers(count);
    const std::string_view bytes = tensor.bytes.view().substr(first * sizeof(float), count * sizeof(float));
    std::memcpy(numbers.data(), bytes.data(), bytes.size());
    return numbers;
}

} // namespace graft

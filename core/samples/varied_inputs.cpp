#include "core/base/text.h"
#include "core/samples/inputs.h"
#include "core/tensor/tensor_math.h"

namespace graft {

void varyMadeUpInputs(const Model& model, Inputs& inputs) {
    for (const ValueId id : inputs.generated) {
        Tensor& tensor = inputs.data.at(id).tensor;
        const ElementType& type = elementType(tensor.type);
        if (!type.isReal() || tensor.count() < 2)
            continue;
        std::vector<double> numbers = numbersIn(tensor);
        if (lowerCase(model.value(id).name).contains("mask")) {
            if (tensor.dims.back() > 1)
                numbers.back() = 0;
        } else if (type.kind == ElementType::Kind::Float) {
            for (double& number : numbers)
                number = 2 * number - 1;
        }
        tensor = numbersTensor(tensor.type, numbers, tensor.dims);
    }
}

} // namespace graft

#include "core/samples/file_routing.h"

#include "core/base/text.h"
#include "core/io/sound_files.h"
#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/given_data.h"
#include "core/samples/image_input.h"
#include "core/samples/input_conventions.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Those that are no mask, cache or the like.
std::vector<ValueId> dataInputsOf(const Model& model) {
    std::vector<ValueId> inputs = requiredInputs(model);
    std::erase_if(inputs, [&model](ValueId id) {
        return conventionOf(model.value(id).name).meaning != InputConvention::Meaning::None;
    });
    return inputs;
}

bool isImageShaped(const onnx::TypeProto& type) {
    const Dims dims = declaredSizes(type);
    const auto couldBeChannels = [](std::int64_t size) { return size < 0 || size == 1 || size == 3; };
    if (dims.size() == 3)
        return dims.front() == 3 || dims.back() == 3;
    return dims.size() == 4 && (couldBeChannels(dims[1]) || couldBeChannels(dims[3]));
}

} // namespace

std::vector<ValueId> pictureInputsOf(const Model& model) {
    std::vector<ValueId> inputs = dataInputsOf(model);
    std::erase_if(inputs, [&model](ValueId id) { return !isImageShaped(inputType(model, id, {})); });
    return inputs;
}

std::vector<ValueId> soundInputsOf(const Model& model) {
    std::vector<ValueId> inputs = dataInputsOf(model);
    std::erase_if(inputs, [&model](ValueId id) {
        const onnx::TypeProto type = inputType(model, id, {});
        const std::size_t rank = declaredSizes(type).size();
        const bool isFloat = elementType(elementTypeOf(&type)).kind == ElementType::Kind::Float;
        return !isFloat || rank < 1 || rank > 3 || isImageShaped(type) || model.value(id).name.contains("hidden");
    });
    return inputs;
}

ValueId inputForFile(const Model& model, const std::filesystem::path& path,
                     const std::function<bool(ValueId)>& filled) {
    std::vector<ValueId> candidates;
    if (isImageFile(path))
        candidates = pictureInputsOf(model);
    else if (isSoundFile(path))
        candidates = soundInputsOf(model);
    else if (const ValueId namesake = inputNamed(model, path.stem().string()))
        candidates = {namesake};
    // With only one input there is no doubt, and reading the file tells best why it does not fit.
    if (candidates.empty() && !isSoundFile(path)) {
        candidates = requiredInputs(model).size() == 1 ? requiredInputs(model) : dataInputsOf(model);
        if (candidates.size() > 1)
            candidates.clear();
    }
    const auto open = std::ranges::find_if_not(candidates, filled);
    if (open != candidates.end())
        return *open;
    fail("No input {}takes {}. Name the one that should, as in NAME=FILE. The model's inputs are: {}.",
         candidates.empty() ? "clearly " : "is left that ", path.string(),
         joined(requiredInputs(model) | std::views::take(12), ", ",
                [&model](ValueId id) { return model.value(id).name; }));
}

} // namespace graft

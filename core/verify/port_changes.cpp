#include "core/verify/port_changes.h"

#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/runtime/run_session.h"
#include "core/surgery/constants.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool isValueOfMainGraph(const Model& model, ValueId id) {
    return model.has(id) && model.isDefined(id) && model.value(id).graph == model.main();
}

} // namespace

/// An axis of an input that had a fixed size, and has another size or a name.
struct PortChanges::Resized {
    ValueId input;
    std::size_t axis = 0;
    std::int64_t from = 0;
    /// One of the two is set.
    std::int64_t to = 0;
    std::string name;
};

PortChanges::PortChanges(std::span<const Model> models, bool setsBatch) {
    matchInputs(models.front(), models.back(), setsBatch);
    findFrozenInputs(models);
    matchOutputs(models.front(), models.back());
}

void PortChanges::matchInputs(const Model& before, const Model& after, bool setsBatch) {
    InputTypes typesBefore(before);
    InputTypes typesAfter(after);
    std::vector<Resized> resized;
    for (const ValueId id : requiredInputs(after)) {
        if (!isValueOfMainGraph(before, id)) {
            inputsFit = false;
            continue;
        }
        if (!before.isInput(id) || before.value(id).isWeight()) {
            wanted.push_back(id);
            continue;
        }
        const onnx::TypeProto old = typesBefore.of(id);
        const onnx::TypeProto now = typesAfter.of(id);
        const auto& oldDims = old.tensor_type().shape().dim();
        const auto& dims = now.tensor_type().shape().dim();
        if (typeName(&old) != typeName(&now) || oldDims.size() != dims.size()) {
            inputsFit = false;
            continue;
        }
        for (int axis = 0; axis < dims.size(); ++axis) {
            const std::int64_t size = dims[axis].dim_value();
            if (oldDims[axis].has_dim_param() && dims[axis].has_dim_value())
                pinned[oldDims[axis].dim_param()] = size;
            else if (oldDims[axis].has_dim_value() && oldDims[axis].dim_value() != size)
                resized.push_back(
                    {id, static_cast<std::size_t>(axis), oldDims[axis].dim_value(), size, dims[axis].dim_param()});
        }
    }
    findBatch(resized, setsBatch);
}

void PortChanges::findBatch(const std::vector<Resized>& resized, bool setsBatch) {
    // Where the user has not said so, a first axis that was 1 is the batch.
    const auto batch = std::ranges::find_if(resized, [setsBatch](const Resized& each) {
        return (each.axis == 0 && each.from == 1) || (setsBatch && each.from > 0);
    });
    for (const Resized& each : resized) {
        const bool isBatch = batch != resized.end() && each.from == batch->from && each.to == batch->to &&
                             each.name == batch->name && !batchAxes.contains(each.input);
        if (isBatch) {
            batchAxes[each.input] = each.axis;
            oldBatch = each.from;
            newBatch = each.to;
        } else if (each.name.empty()) {
            inputsFit = false;
        } else {
            opened[each.name] = each.from;
        }
    }
}

void PortChanges::findFrozenInputs(std::span<const Model> models) {
    InputTypes types(models.front());
    for (const ValueId id : requiredInputs(models.front())) {
        const auto holder = std::ranges::find_if(
            models, [id](const Model& model) { return model.has(id) && model.value(id).initializer; });
        if (holder == models.end())
            continue;
        const Tensor tensor = loadConstant(*holder, id);
        const onnx::TypeProto old = types.of(id);
        for (const auto& [dim, size] : std::views::zip(old.tensor_type().shape().dim(), tensor.dims))
            if (dim.has_dim_param())
                pinned[dim.dim_param()] = size;
        frozen[id] = {.tensor = tensor};
    }
}

void PortChanges::matchOutputs(const Model& before, const Model& after) {
    for (const ValueId id : modelOutputs(after)) {
        if (isValueOfMainGraph(before, id)) {
            outputs[id] = id;
            continue;
        }
        const ValueId named = findVisible(before, before.main(), after.value(id).name);
        if (named && std::ranges::contains(before.returnedBy(named), before.main()))
            outputs[id] = named;
    }
    wanted.append_range(outputs | std::views::values);
}

} // namespace graft

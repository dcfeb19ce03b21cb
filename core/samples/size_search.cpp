#include "core/samples/size_search.h"

#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/input_conventions.h"
#include "core/samples/sample_stream.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Round numbers with many divisors.
constexpr std::array<std::int64_t, 5> lengthsTried{16, 96, 512, 3072, 16384};
/// Attention takes memory with the square of the number of tokens.
constexpr std::int64_t maxTokens = 512;
constexpr std::uint64_t maxElements = std::uint64_t{1} << 22;

/// The sizes that the inputs have, divided into those that may be tried otherwise and the rest.
struct Sizes {
    DimValues free;
    DimValues pinned;
    bool countsTokens = false;
};

Sizes divideSizes(const Model& model, const InputSpec& spec, const Inputs& inputs) {
    using enum InputConvention::Meaning;
    Sizes sizes{.pinned = spec.dims};
    for (const auto& [id, datum] : inputs.data) {
        const bool isMadeUp = std::ranges::contains(inputs.generated, id);
        const InputConvention::Meaning meaning = conventionOf(model.value(id).name).meaning;
        // The sizes of masks and the like follow those of the tokens.
        if (inputs.derived.contains(id) || (isMadeUp && meaning != None && meaning != Tokens))
            continue;
        sizes.countsTokens = sizes.countsTokens || (isMadeUp && meaning == Tokens);
        const std::vector<std::string> names = sizeNamesOf(inputType(model, id, {}));
        for (std::size_t axis = 0; axis < names.size(); ++axis) {
            const std::string& name = names[axis];
            const bool isBatch = names.size() > 1 && (axis == 0 || isBatchName(name));
            if (!name.empty() && !isMadeUp)
                sizes.pinned[name] = datum.tensor.dims[axis];
            else if (!name.empty() && !isBatch && datum.tensor.dims[axis] > 0)
                sizes.free[name] = datum.tensor.dims[axis];
        }
    }
    std::erase_if(sizes.free, [&sizes](const auto& size) { return sizes.pinned.contains(size.first); });
    return sizes;
}

/// The free sizes, each at least `length` and then moved to what the graph requires.
DimValues lengthened(const Model& model, const Shapes& shapes, const Sizes& sizes, std::int64_t length) {
    DimValues all = sizes.pinned;
    for (const auto& [name, size] : sizes.free)
        all[name] = std::max(size, length);
    all = meetingRequirements(model, shapes, std::move(all), sizes.pinned);
    std::erase_if(all, [&sizes](const auto& size) { return !sizes.free.contains(size.first); });
    return all;
}

bool isTooLarge(const Model& model, const std::vector<ValueId>& inputs, const DimValues& dims) {
    return std::ranges::any_of(inputs, [&](ValueId id) {
        Dims sizes = declaredSizes(inputType(model, id, dims));
        std::ranges::replace(sizes, -1, 1);
        return elementCount(sizes).value_or(UINT64_MAX) > maxElements;
    });
}

bool runs(const Model& model, const Shapes& shapes, const Inputs& inputs, Runtime& runtime, const Progress& progress) {
    try {
        RunSession(model, shapes, runtime, inputs.data, modelOutputs(model)).runAll(progress);
        return true;
    } catch (const RunError&) {
        return false;
    }
}

} // namespace

std::optional<InputSpec> withRunnableSizes(const Model& model, const InputSpec& spec, const RunError& failure,
                                           Runtime& runtime, const Progress& progress) {
    if (!failure.inKernel())
        return std::nullopt;
    const Progress quiet{progress.stop};
    const Shapes shapes(model, {}, quiet);
    InputSpec trial = firstSample(spec);
    trial.tell = nullptr;
    const Inputs first = makeInputs(model, shapes, trial);
    const Sizes sizes = divideSizes(model, trial, first);
    // If it runs, the failure was that of another model or of a setting, and other sizes would only hide it.
    if (sizes.free.empty() || runs(model, shapes, first, runtime, quiet))
        return std::nullopt;

    DimValues tried = sizes.free;
    for (const std::int64_t length : lengthsTried) {
        const DimValues longer = lengthened(model, shapes, sizes, length);
        if (isTooLarge(model, first.generated, longer) || (sizes.countsTokens && length > maxTokens))
            break;
        if (std::exchange(tried, longer) == longer)
            continue;
        trial.dims = spec.dims;
        trial.dims.insert(longer.begin(), longer.end());
        if (!runs(model, shapes, makeInputs(model, shapes, trial), runtime, quiet))
            continue;
        if (spec.tell)
            spec.tell(formatted("The model does not run at {}, so inputs are made up at {}.", sizesText(sizes.free),
                                sizesText(longer)));
        InputSpec better = spec;
        better.dims = trial.dims;
        return better;
    }
    return std::nullopt;
}

} // namespace graft

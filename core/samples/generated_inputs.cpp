#include "core/samples/generated_inputs.h"

#include "core/infer/requirements.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/type_text.h"
#include "core/samples/derived_inputs.h"
#include "core/samples/input_roles.h"

#include <onnx/onnx_pb.h>

#include <random>
#include <set>

namespace graft {
namespace {

std::int64_t defaultSize(const Model& model, const Symbol& symbol) {
    // With no past, the total length equals the sequence's, whatever the model calls those two.
    const std::string name = lowerCase(symbol.name);
    if (name.starts_with("past") && !name.contains('+'))
        return 0;
    const onnx::TypeProto type = inputType(model, symbol.input, {});
    const bool isPast = conventionOf(model.value(symbol.input).name).meaning == InputConvention::Meaning::Past;
    if (isPast && !name.contains('+') &&
        pastAxis(declaredSizes(type), sizeNamesOf(type)) == static_cast<std::size_t>(symbol.axis))
        return 0;
    const auto& dims = type.tensor_type().shape().dim();
    const auto isChannels = [&dims](int axis) { return dims[axis].dim_value() == 1 || dims[axis].dim_value() == 3; };
    const auto isDynamic = [&dims](int axis) { return !dims[axis].has_dim_value(); };
    const int rank = dims.size();
    const bool isImage =
        (rank == 3 || rank == 4) && isDynamic(rank - 2) &&
        ((isChannels(rank - 3) && isDynamic(rank - 1)) || (rank == 4 && isChannels(3) && isDynamic(1)));
    return isImage && symbol.axis > 0 ? 224 : 1;
}

/// How many whole numbers from 0 up an input may hold.
double choicesOf(const ElementType& element, const Dims& dims, const InputRole& role) {
    const double most = std::ldexp(1, element.bits - (element.kind == ElementType::Kind::Signed ? 1 : 0));
    if (role.tableSize && element.isInteger())
        return std::min({static_cast<double>(*role.tableSize), role.isComputedWith ? 2 : most, most});
    const bool isImage = element.number == dtype::uint8 && dims.size() >= 3;
    return isImage ? most : 2;
}

Datum generate(const std::string& name, const onnx::TypeProto& type, const InputRole& role, std::mt19937_64& random) {
    if (type.has_optional_type())
        return generate(name, type.optional_type().elem_type(), role, random);
    if (type.has_sequence_type())
        return {.kind = Datum::Kind::Sequence,
                .items = {generate(name, type.sequence_type().elem_type(), role, random)}};
    const ElementType& element = elementType(elementTypeOf(&type));
    if (!element.isReal() && element.number != dtype::string)
        fail("The input \"{}\" is of type {}, which cannot be generated. Give it a file.", name, typeName(&type));

    Dims dims = generatedDims(name, type);
    const std::uint64_t count = elementCount(dims).value_or(0);
    const bool isFloat = element.kind == ElementType::Kind::Float;
    const bool isSetting = !isFloat && !role.tableSize && (dims.empty() || (count == 1 && role.testedFor));
    const bool isFixed = lowerCase(name).contains("mask") || isSetting || role.holdsLengths;
    const double fixed = isSetting ? role.testedFor.value_or(1) : 1;
    const double choices = choicesOf(element, dims, role);
    TensorBuilder builder(element.number);
    for (std::uint64_t i = 0; i < count; ++i) {
        // Not the standard distributions, whose results differ between libraries.
        const double unit = static_cast<double>(random() >> 40) * 0x1p-24;
        const double drawn = isFloat ? unit : std::floor(unit * choices);
        builder.addNumber(isFixed ? fixed : drawn);
    }
    return {.tensor = builder.finish(std::move(dims))};
}

/// Moves one size to the nearest at which none of `requirements` is broken, larger ones first. False if there is none.
bool moveSize(DimValues& dims, const std::string& name, std::span<const Requirement> requirements) {
    constexpr std::int64_t farthestStep = 4096;
    constexpr std::int64_t largestSize = std::int64_t{1} << 24;
    const std::int64_t start = dims[name];
    const auto fits = [&](std::int64_t size) {
        dims[name] = size;
        // The last is the one that is known to have been broken.
        return std::ranges::none_of(requirements | std::views::reverse,
                                    [&dims](const Requirement& each) { return each.isBrokenBy(dims); });
    };
    const std::optional<std::int64_t> onlySize = requirements.back().onlySize;
    if (onlySize && fits(*onlySize))
        return true;
    for (std::int64_t size = start + 1; !onlySize && size <= start + farthestStep; ++size)
        if (fits(size))
            return true;
    for (std::int64_t size = start - 1; !onlySize && size > 0; --size)
        if (fits(size))
            return true;
    // A model of sound may ask for seconds of it.
    for (std::int64_t from = 2 * farthestStep; !onlySize && from <= largestSize; from *= 2)
        for (std::int64_t size = from; size < from + farthestStep; ++size)
            if (fits(size))
                return true;
    dims[name] = start;
    return false;
}

/// The least sizes that the nodes in branches and loops ask for. Which of those run is not known, and a size that is
/// large enough for one does no harm to another.
std::vector<Requirement> minSizesInBodies(const Model& model, const Shapes& shapes) {
    const auto isLeastSize = [](const Condition& condition) {
        return condition.kind == Condition::Kind::AtMost && condition.left.number();
    };
    std::vector<Requirement> requirements;
    std::set<std::string> seen;
    for (const GraphId graph : model.graphs()) {
        if (!model.graph(graph).owner || shapes.neverRuns(model, graph))
            continue;
        for (const NodeId node : model.nodes(graph))
            for (Requirement& requirement : requirementsOf(model, shapes, node))
                if (std::ranges::all_of(requirement.conditions, isLeastSize) && seen.insert(requirement.text).second)
                    requirements.push_back(std::move(requirement));
    }
    return requirements;
}

} // namespace

Dims declaredSizes(const onnx::TypeProto& type) {
    Dims sizes;
    for (const onnx::TensorShapeProto::Dimension& dim : type.tensor_type().shape().dim())
        sizes.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : -1);
    return sizes;
}

std::vector<std::string> sizeNamesOf(const onnx::TypeProto& type) {
    std::vector<std::string> names;
    for (const onnx::TensorShapeProto::Dimension& dim : type.tensor_type().shape().dim())
        names.push_back(dim.dim_param());
    return names;
}

Dims generatedDims(const std::string& name, const onnx::TypeProto& type) {
    Dims dims = shapeOf(&type) ? declaredSizes(type) : Dims{1};
    std::ranges::replace(dims, -1, 1);
    constexpr std::uint64_t maxElements = std::uint64_t{1} << 30;
    if (elementCount(dims).value_or(UINT64_MAX) > maxElements)
        fail("The input \"{}\" would be {}, and Graft generates at most {}.", name, dimsText(dims),
             counted(maxElements, "element"));
    return dims;
}

DimValues withTypicalSizes(const Model& model, const Shapes& shapes, const DimValues& pinned) {
    constexpr std::int64_t typicalLength = 128;
    DimValues dims = pinned;
    for (const Symbol& symbol : inputSymbols(model)) {
        const std::int64_t size = defaultSize(model, symbol);
        // A length follows a batch. In the state of a recurrent layer, [2, ?, 128], the open size is the batch itself.
        const bool followsBatch = symbol.axis > 0 && declaredSizes(inputType(model, symbol.input, {})).front() <= 1;
        const bool isLength = size == 1 && followsBatch && !lowerCase(symbol.name).contains("batch");
        dims.try_emplace(symbol.name, isLength ? typicalLength : size);
    }
    return dims.size() == pinned.size() ? dims : meetingRequirements(model, shapes, dims, pinned);
}

DimValues withDefaultSizes(const Model& model, DimValues dims) {
    for (const Symbol& symbol : inputSymbols(model))
        dims.try_emplace(symbol.name, defaultSize(model, symbol));
    return dims;
}

Datum generateInput(const Model& model, const Shapes& shapes, ValueId input, const DimValues& dims,
                    std::uint64_t seed) {
    const std::vector<ValueId> inputs = requiredInputs(model);
    std::seed_seq seeds{seed, seed >> 32,
                        static_cast<std::uint64_t>(std::ranges::find(inputs, input) - inputs.begin())};
    std::mt19937_64 random(seeds);
    return generate(model.value(input).name, inputType(model, input, dims), roleOf(model, shapes, input), random);
}

DimValues fittingSizes(const Model& model, const Shapes& shapes, const DimValues& pinned, int variant,
                       std::int64_t length) {
    DimValues dims = pinned;
    std::int64_t next = 2;
    for (const Symbol& symbol : inputSymbols(model)) {
        const onnx::TypeProto type = inputType(model, symbol.input, {});
        const std::int64_t least = defaultSize(model, symbol);
        const bool isLength =
            length != 0 && symbol.axis > 0 && symbol.axis + 1 == type.tensor_type().shape().dim_size();
        // Unnamed sizes get the same, since many are the batch. Others differ, so that no mix-up goes unseen.
        std::int64_t larger = 2;
        if (least > 1)
            larger = least + 32 * symbol.axis;
        else if (!symbol.madeUp && symbol.axis != 0)
            larger = ++next;
        const std::int64_t size = variant == 0 ? least : larger;
        dims.try_emplace(symbol.name, isLength ? length : size);
    }
    return meetingRequirements(model, shapes, std::move(dims), pinned);
}

std::string sizesText(const DimValues& dims) {
    return joined(dims | std::views::take(6), ", ",
                  [](const auto& dim) { return formatted("{}={}", dim.first, dim.second); });
}

DimValues meetingRequirements(const Model& model, const Shapes& shapes, DimValues dims, const DimValues& pinned) {
    std::vector<Requirement> requirements = findRequirements(model, shapes);
    requirements.append_range(minSizesInBodies(model, shapes));
    // Those that hold so far. One that cannot be met must not keep the later ones from being met.
    std::vector<Requirement> met;
    for (const Requirement& requirement : requirements) {
        met.push_back(requirement);
        bool holds = !requirement.isBrokenBy(dims);
        for (const std::string& name : requirement.symbols() | std::views::reverse)
            if (!holds && !pinned.contains(name) && dims.contains(name))
                holds = moveSize(dims, name, met);
        if (!holds)
            met.pop_back();
    }
    return dims;
}

} // namespace graft

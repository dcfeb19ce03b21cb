#include "core/samples/derived_inputs.h"

#include "core/base/text.h"
#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/input_roles.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using enum InputConvention::Meaning;

/// A name alone is not enough: "tokens" may be floats, and an attention mask of rank 4 holds more than padding.
bool suits(InputConvention::Meaning meaning, const ElementType& type, std::size_t rank) {
    switch (meaning) {
    case Tokens:
        return type.isInteger() ? rank == 1 || rank == 2 : rank == 3;
    case Mask:
    case Padding:
        return type.isReal() && rank >= 1 && rank <= 3;
    case Positions:
    case CachePositions:
    case TokenTypes:
        return type.isReal() && rank >= 1;
    case Lengths:
        return type.isInteger() && rank <= 1;
    case Past:
        return type.isReal() && rank >= 3;
    default:
        return type.isReal();
    }
}

/// Token ids are [batch, sequence] or [sequence], and embeddings have one axis more.
std::size_t sequenceAxis(const Dims& tokens) {
    return tokens.size() > 1 ? 1 : 0;
}

/// The positions of the last `count` tokens in one row of a mask, as Hugging Face's generate() counts them.
void addPositions(TensorBuilder& builder, std::span<const double> mask, std::size_t count, bool endsWithTokens) {
    const auto isToken = [](double flag) { return flag != 0; };
    if (!endsWithTokens) {
        // The mask is as long as a cache of fixed size, which the tokens fill from its start.
        const auto tokens = std::max<double>(std::ranges::count_if(mask, isToken), count);
        for (std::size_t i = 0; i < count; ++i)
            builder.addNumber(tokens - static_cast<double>(count - i));
        return;
    }
    auto next = static_cast<double>(std::ranges::count_if(mask.first(mask.size() - count), isToken));
    constexpr double positionOfPadding = 1;
    for (const double flag : mask.last(count))
        builder.addNumber(isToken(flag) ? next++ : positionOfPadding);
}

} // namespace

std::optional<std::size_t> pastAxis(const Dims& declared, const std::vector<std::string>& sizeNames) {
    // With five axes, the first tells keys from values and the second is the batch.
    const std::size_t firstAfterBatch = declared.size() == 5 ? 2 : 1;
    for (std::size_t axis = declared.size(); axis-- > firstAfterBatch;)
        if (declared[axis] < 0 && !isBatchName(sizeNames[axis]))
            return axis;
    return std::nullopt;
}

InputDeriver::InputDeriver(const Model& model, const Shapes& shapes) : m_model(model), m_shapes(shapes) {
    for (const ValueId id : requiredInputs(model)) {
        const onnx::TypeProto type = inputType(model, id, {});
        if (!shapeOf(&type))
            continue;
        Input input{id, conventionOf(model.value(id).name), elementTypeOf(&type), declaredSizes(type),
                    sizeNamesOf(type)};
        if (!suits(input.convention.meaning, elementType(input.type), input.declared.size()))
            input.convention = {};
        m_first.try_emplace({input.convention.meaning, input.convention.prefix}, m_inputs.size());
        m_inputs.push_back(std::move(input));
    }
}

const InputDeriver::Input* InputDeriver::find(Meaning meaning, const std::string& prefix) const {
    const auto found = m_first.find({meaning, prefix});
    return found == m_first.end() ? nullptr : &m_inputs[found->second];
}

const InputDeriver::Input* InputDeriver::pastFor(const std::string& prefix) const {
    const bool isEncoders = prefix.contains("encoder") || (prefix.empty() && find(Tokens, "decoder_"));
    return isEncoders ? nullptr : find(Past, "");
}

DimValues InputDeriver::withRelatedSizes(DimValues dims, const DimValues& pinned) const {
    const auto sizeOf = [&](const Input& input, std::size_t axis) {
        if (const auto known = dims.find(input.sizeNames[axis]); known != dims.end())
            return known->second;
        return std::max<std::int64_t>(0, declaredSizes(inputType(m_model, input.id, dims))[axis]);
    };
    const auto setSize = [&](const Input& input, std::size_t axis, std::int64_t size) {
        const std::string& name = input.sizeNames[axis];
        const bool isFree = dims.contains(name) && !pinned.contains(name) && size >= 0;
        if (isFree)
            dims[name] = size;
        return isFree;
    };
    for (const Input& input : m_inputs) {
        const Meaning meaning = input.convention.meaning;
        const Input* tokens = find(Tokens, input.convention.prefix);
        if (!tokens)
            continue;
        const std::size_t along = sequenceAxis(tokens->declared);
        const std::int64_t batch = along > 0 ? sizeOf(*tokens, 0) : 1;
        const std::int64_t length = sizeOf(*tokens, along);
        const std::size_t rank = input.declared.size();

        if (meaning == Past) {
            const std::optional<std::size_t> axis = pastAxis(input.declared, input.sizeNames);
            const std::size_t firstFree = std::ranges::find(input.declared, -1) - input.declared.begin();
            if (firstFree <= 1 && firstFree != axis)
                setSize(input, firstFree, batch);
            const Input& first = *find(Past, "");
            if (const auto firstAxis = pastAxis(first.declared, first.sizeNames); axis && firstAxis)
                setSize(input, *axis, sizeOf(first, *firstAxis));
        } else if (meaning == Positions || meaning == CachePositions || meaning == TokenTypes) {
            setSize(input, rank - 1, length);
            if (rank > 1)
                setSize(input, rank - 2, batch);
        } else if ((meaning == Mask || meaning == Padding) && rank == along + 1) {
            if (rank > 1)
                setSize(input, 0, batch);
            const Input* past = pastFor(input.convention.prefix);
            const auto axis = past ? pastAxis(past->declared, past->sizeNames) : std::nullopt;
            const bool hasOwnLength = input.sizeNames[along] != tokens->sizeNames[along];
            if (!hasOwnLength || (past && !axis))
                continue;
            // A mask covers the past and the tokens. If its length is settled, the past takes up the difference.
            if (!setSize(input, along, length + (axis ? sizeOf(*past, *axis) : 0)) && axis)
                setSize(*past, *axis, sizeOf(input, along) - length);
        }
    }
    return dims;
}

Dims InputDeriver::dimsOf(const Input& input, const Context& context) const {
    if (const auto given = context.given.find(input.id); given != context.given.end())
        return given->second.tensor.dims;
    return generatedDims(m_model.value(input.id).name, inputType(m_model, input.id, context.dims));
}

std::int64_t InputDeriver::pastLength(const std::string& prefix, const Context& context) const {
    const Input* past = pastFor(prefix);
    if (!past)
        return 0;
    const Dims dims = dimsOf(*past, context);
    // Keys and values end in [length, head size].
    return dims[pastAxis(past->declared, past->sizeNames).value_or(dims.size() - 2)];
}

bool InputDeriver::isPastUnused(const std::string& prefix, const Context& context) const {
    const Input* past = pastFor(prefix);
    return past && !context.given.empty() && !context.given.contains(past->id) &&
           !pastAxis(past->declared, past->sizeNames);
}

std::map<ValueId, DerivedInput> InputDeriver::derive(const ValueData& given, const DimValues& dims) const {
    std::map<ValueId, DerivedInput> derived;
    for (const Input& input : m_inputs) {
        if (given.contains(input.id))
            continue;
        if (std::optional<DerivedInput> one = deriveOne(input, {given, dims}))
            derived[input.id] = std::move(*one);
    }
    return derived;
}

std::optional<DerivedInput> InputDeriver::deriveOne(const Input& input, const Context& context) const {
    const auto& [meaning, prefix] = input.convention;
    if (meaning == Positions || meaning == CachePositions)
        return positions(input, context);
    if (meaning == Past && elementCount(dimsOf(input, context)) == 0U)
        return zeros(input, context, "an empty past");
    if (meaning == UsesPast) {
        const bool hasPast = pastLength("decoder_", context) > 0 && !isPastUnused("decoder_", context);
        return DerivedInput{filledTensor(scalarTensor(input.type, hasPast ? 1 : 0), dimsOf(input, context)),
                            hasPast ? "true, since there is a past" : "false, since there is no past"};
    }
    if (context.given.empty())
        return std::nullopt;

    switch (meaning) {
    case Mask:
        return mask(input, context);
    case Padding:
        return zeros(input, context, "all zeros, for no padding");
    case TokenTypes:
        return zeros(input, context, "all zeros, for a single text");
    case Lengths:
        return lengths(input, context);
    case Past:
        return isPastUnused("decoder_", context) ? zeros(input, context, "all zeros, for no past") : std::nullopt;
    default:
        const bool isFloat = elementType(input.type).kind == ElementType::Kind::Float;
        if (isFloat && (meaning == State || roleOf(m_model, m_shapes, input.id).isInitialState))
            return zeros(input, context, "all zeros, as before the first step");
        return std::nullopt;
    }
}

std::optional<DerivedInput> InputDeriver::zeros(const Input& input, const Context& context,
                                                std::string description) const {
    return DerivedInput{filledTensor(scalarTensor(input.type, 0), dimsOf(input, context)), std::move(description)};
}

std::optional<DerivedInput> InputDeriver::mask(const Input& input, const Context& context) const {
    const std::string& prefix = input.convention.prefix;
    const Dims dims = dimsOf(input, context);
    const Input* tokens = find(Tokens, prefix);
    if (!tokens || !isPastUnused(prefix, context))
        return DerivedInput{filledTensor(scalarTensor(input.type, 1), dims), "all ones, for no padding"};

    // The new tokens either follow a past of fixed size, or are written into its start.
    const std::int64_t length = dimsOf(*tokens, context)[sequenceAxis(tokens->declared)];
    const std::int64_t past = pastLength(prefix, context);
    const std::int64_t first = dims.back() == past + length ? past : 0;
    TensorBuilder builder(input.type);
    for (std::uint64_t i = 0, count = elementCount(dims).value_or(0); i < count; ++i) {
        const std::int64_t column = static_cast<std::int64_t>(i) % dims.back();
        builder.addNumber(column >= first && column < first + length ? 1 : 0);
    }
    return DerivedInput{builder.finish(dims), "ones for the tokens, and zeros for the unused past"};
}

std::optional<DerivedInput> InputDeriver::positions(const Input& input, const Context& context) const {
    const std::string& prefix = input.convention.prefix;
    const Dims dims = dimsOf(input, context);
    const auto length = static_cast<std::size_t>(dims.back());
    const std::size_t rows = length == 0 ? 0 : elementCount(dims).value_or(0) / length;
    const std::int64_t past = pastLength(prefix, context);
    TensorBuilder builder(input.type);

    const Input* maskInput = input.convention.meaning == Positions ? find(Mask, prefix) : nullptr;
    if (maskInput && context.given.contains(maskInput->id) && maskInput->declared.size() <= 2) {
        const Tensor& given = context.given.at(maskInput->id).tensor;
        const auto width = static_cast<std::size_t>(given.dims.back());
        if (width >= length && given.count() > 0) {
            const std::vector<double> flags = numbersIn(given);
            const bool endsWithTokens = width == length || std::cmp_not_equal(width, past);
            for (std::size_t row = 0; row < rows; ++row)
                addPositions(builder, std::span(flags).subspan(row * width % flags.size(), width), length,
                             endsWithTokens);
            return DerivedInput{builder.finish(dims),
                                formatted("counted along \"{}\"", m_model.value(maskInput->id).name)};
        }
    }

    const std::int64_t first = isPastUnused(prefix, context) ? 0 : past;
    for (std::size_t i = 0; i < rows * length; ++i)
        builder.addNumber(static_cast<double>(first) + static_cast<double>(i % length));
    return DerivedInput{builder.finish(dims), first == 0 ? "counted from 0" : "counted on from the past"};
}

std::optional<DerivedInput> InputDeriver::lengths(const Input& input, const Context& context) const {
    const auto isMeasured = [&](const Input& other) {
        return other.declared.size() >= 2 && context.given.contains(other.id) &&
               lowerCase(m_model.value(other.id).name).starts_with(input.convention.prefix);
    };
    const auto measured = std::ranges::find_if(m_inputs, isMeasured);
    if (measured == m_inputs.end() && conventionOf(input.convention.prefix).meaning == State)
        return zeros(input, context, "0, for an empty cache");
    if (measured == m_inputs.end())
        return std::nullopt;

    // The length is the one free size that is not the batch, which is on axis 0 unless its name tells otherwise.
    const auto namedBatch = std::ranges::find_if(measured->sizeNames, isBatchName);
    const std::size_t batchAxis =
        namedBatch == measured->sizeNames.end() ? 0 : namedBatch - measured->sizeNames.begin();
    const Dims sizes = dimsOf(*measured, context);
    Dims candidates;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        if (axis != batchAxis && (measured->declared[axis] < 0 || sizes.size() == 2))
            candidates.push_back(sizes[axis]);
    if (candidates.size() != 1)
        return std::nullopt;
    const Dims dims = input.declared == Dims{-1} ? Dims{sizes[batchAxis]} : input.declared;
    return DerivedInput{filledTensor(scalarTensor(input.type, static_cast<double>(candidates.front())), dims),
                        formatted("the length of \"{}\"", m_model.value(measured->id).name)};
}

} // namespace graft

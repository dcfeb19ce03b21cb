#include "core/samples/text_input.h"

#include "core/base/text.h"
#include "core/companions/setting_reader.h"
#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/input_conventions.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool couldHoldIds(const Model& model, ValueId id) {
    const onnx::TypeProto type = inputType(model, id, {});
    const std::size_t rank = declaredSizes(type).size();
    const ElementType& element = elementType(elementTypeOf(&type));
    return element.isInteger() && element.bits >= 32 && (rank == 1 || rank == 2);
}

/// Each row of the batch gets the same numbers.
Tensor rowsOf(const TokenIds& row, const Dims& dims) {
    Dims strides(dims.size(), 0);
    strides.back() = 1;
    return stridedTensor(intsTensor(row), 0, dims, strides);
}

std::int64_t paddingToken(const Companions& companions) {
    SettingReader settings(companions, {Companions::File::Config});
    if (settings.isChosenByUser("pad_token_id"))
        return settings.integer("pad_token_id").value_or(0);
    if (const std::optional<std::int64_t> token = Tokenizer(companions).specialToken("pad_token"))
        return *token;
    return settings.integer("pad_token_id").value_or(0);
}

} // namespace

ValueId tokenInputOf(const Model& model) {
    std::vector<ValueId> named;
    std::vector<ValueId> unnamed;
    for (const ValueId id : requiredInputs(model)) {
        const InputConvention convention = conventionOf(model.value(id).name);
        if (convention.meaning == InputConvention::Meaning::Tokens && couldHoldIds(model, id))
            named.insert(convention.prefix.contains("decoder") ? named.end() : named.begin(), id);
        else if (convention.meaning == InputConvention::Meaning::None && couldHoldIds(model, id))
            unnamed.push_back(id);
    }
    if (!named.empty())
        return named.front();
    return unnamed.size() == 1 ? unnamed.front() : ValueId{};
}

TextFeed readTextInput(const Model& model, const InputSpec& spec) {
    if (spec.texts.size() > 2)
        fail("A model takes one text or a pair, and {} were given.", spec.texts.size());
    const ValueId input = tokenInputOf(model);
    if (!input)
        fail("The model has no input for the tokens of a text, such as \"input_ids\".");
    const Companions& companions = spec.companions();
    Dims dims = declaredSizes(inputType(model, input, spec.dims));
    const std::int64_t fixedLength = dims.back();
    const Tokenizer tokenizer(companions);
    EncodedText encoded = tokenizer.encode(spec.texts, fixedLength > 0 ? fixedLength : contextLength(companions));
    if (encoded.ids.empty())
        fail("The text has no tokens.");

    TextFeed feed{.text = {encoded.ids, encoded.ids.size(), encoded.uncutCount > encoded.ids.size()}};
    if (feed.text.isCut)
        feed.notes.push_back(formatted("The text has {}, and is cut to the {} that the model takes.",
                                       counted(encoded.uncutCount, "token"), encoded.ids.size()));
    TokenIds mask(encoded.ids.size(), 1);
    const bool isPadded = fixedLength > std::ssize(encoded.ids);
    if (isPadded) {
        feed.text.ids.resize(fixedLength, paddingToken(companions));
        feed.notes.push_back(formatted("Texts are padded to the input's {}.", counted(fixedLength, "token")));
    }
    dims.back() = std::ssize(feed.text.ids);
    std::ranges::replace(dims, -1, 1);
    mask.resize(dims.back(), 0);
    encoded.types.resize(dims.back(), 0);
    feed.tensors.emplace_back(input, rowsOf(feed.text.ids, dims));

    const std::string prefix = conventionOf(model.value(input).name).prefix;
    const bool hasTypes = std::ranges::max(encoded.types) > 0;
    for (const ValueId id : requiredInputs(model)) {
        const InputConvention convention = conventionOf(model.value(id).name);
        if (convention.prefix != prefix || declaredSizes(inputType(model, id, {})).size() != dims.size())
            continue;
        if (convention.meaning == InputConvention::Meaning::Mask && isPadded)
            feed.tensors.emplace_back(id, rowsOf(mask, dims));
        else if (convention.meaning == InputConvention::Meaning::TokenTypes && hasTypes)
            feed.tensors.emplace_back(id, rowsOf(encoded.types, dims));
    }
    return feed;
}

} // namespace graft

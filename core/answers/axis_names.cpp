#include "core/answers/axis_names.h"

#include "core/answers/answer.h"
#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/text_input.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

std::vector<std::string> tokenNames(const Companions& companions, std::span<const std::int64_t> ids) {
    std::vector<std::string> names = Tokenizer(companions).pieces(ids);
    for (std::string& name : names)
        name = visibleToken(name);
    return names;
}

/// Whether the model has heads or features of that number, which an axis of that size could then stand for as well.
bool isAlsoWidth(const Companions& companions, std::int64_t size) {
    const QJsonObject config = companions.read(Companions::File::Config);
    std::vector<std::int64_t> widths;
    for (const QString& key : config.keys())
        if (key.contains("head") || key.contains("dim") || key.contains("hidden_size") || key.contains("embd"))
            widths.push_back(config[key].toInteger());
    const auto isQuotient = [&](std::int64_t width) {
        return std::ranges::contains(widths, width * size) && width > 0;
    };
    return std::ranges::contains(widths, size) || std::ranges::any_of(widths, isQuotient);
}

} // namespace

AxisNames tokenAxesOf(const Model& model, const onnx::TypeProto* type, const Dims& dims, const InputSpec& spec) {
    const ValueId input = tokenInputOf(model);
    if (!input || (spec.texts.empty() && !spec.pass))
        return {};
    const Companions& companions = spec.companions();
    const std::vector<std::string> tokens =
        tokenNames(companions, spec.pass ? spec.pass->tokens : readTextInput(model, spec).text.ids);
    // In a later pass of a generation only the last tokens are new, and the others are in the cache.
    std::size_t newCount = tokens.size();
    if (spec.pass && spec.pass->inputs.contains(model.value(input).name))
        newCount = std::min(newCount, spec.pass->inputs.at(model.value(input).name).tensor.count());

    const bool isLengthFixed = declaredSizes(inputType(model, input, {})).back() > 0;
    const bool isInferred = shapeOf(type) && std::cmp_equal(shapeOf(type)->dim_size(), dims.size());
    const std::int64_t vocabulary = companions.read(Companions::File::Config).value("vocab_size").toInteger(-1);
    AxisNames names;
    for (const auto& [axis, size] : std::views::enumerate(dims)) {
        const bool isFixed = isInferred && shapeOf(type)->dim(static_cast<int>(axis)).has_dim_value();
        const bool isBatch = axis == 0 && size == 1 && dims.size() > 1;
        const bool isInDoubt = !isInferred || isLengthFixed;
        const bool couldBeTokens = !isBatch && (isInDoubt ? !isAlsoWidth(companions, size) : !isFixed);
        if (size == vocabulary)
            names[axis] = tokenNames(companions, TokenIds(std::from_range, std::views::iota(std::int64_t{0}, size)));
        else if (couldBeTokens && (std::cmp_equal(size, tokens.size()) || std::cmp_equal(size, newCount)))
            names[axis].assign(tokens.end() - size, tokens.end());
        else if (couldBeTokens && std::cmp_equal(size, tokens.size() - newCount))
            names[axis].assign(tokens.begin(), tokens.begin() + size);
    }
    return names;
}

} // namespace graft

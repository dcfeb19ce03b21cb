#include "core/samples/input_conventions.h"

#include "core/base/text.h"

#include <QRegularExpression>

namespace graft {

InputConvention conventionOf(std::string_view inputName) {
    using enum InputConvention::Meaning;
    // The first group is the prefix. TensorFlow ends a name in ":0", and PyTorch may in ".1".
    const auto endingIn = [](const QString& words) {
        return QRegularExpression("^(|.*?[_./])(?:" + words + R"()(?:[:.]\d+)?$)");
    };
    static const std::vector<std::pair<QRegularExpression, InputConvention::Meaning>> conventions{
        {endingIn("input_ids|input_word_ids|inputs_embeds|token_ids|tokens"), Tokens},
        {endingIn("attention_mask|attn_mask|input_mask|pixel_mask"), Mask},
        {endingIn("key_padding_mask"), Padding},
        {endingIn("position_ids|pos_ids"), Positions},
        {endingIn("cache_position"), CachePositions},
        {endingIn("token_type_ids|segment_ids|input_type_ids"), TokenTypes},
        {endingIn("use_cache_branch"), UsesPast},
        // The keys and values of an encoder are those of another model's run, so they are never empty.
        {QRegularExpression(
             R"(^()(?!.*(encoder|cross))(past($|[_.]?\d|_key|_value(?!s)|_kv)|(key|value|k|v|kv)_cache))"),
         Past},
        {QRegularExpression(R"(^()(?:(?:seq|sequence)_)?(?:lengths?|lens?)$)"), Lengths},
        {QRegularExpression(R"(^(?!m(?:ax|in)_)(.+)_(?:lengths?|lens?)$)"), Lengths},
        {QRegularExpression(R"(^()(?:states?(?:[_.]?\d+)?$|(?!.*(encoder|cross))(.*_)?cached?($|[_.\d])))"), State}};
    const QString name = QString::fromStdString(lowerCase(inputName));
    for (const auto& [form, meaning] : conventions)
        if (const QRegularExpressionMatch match = form.match(name); match.hasMatch())
            return {meaning, match.captured(1).toStdString()};
    return {};
}

bool isBatchName(std::string_view sizeName) {
    const std::string name = lowerCase(sizeName);
    return name.contains("batch") || name == "n" || name == "b" || name == "bs";
}

} // namespace graft

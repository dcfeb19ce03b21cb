#include "core/samples/typed_input.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/ops/literals.h"
#include "core/tensor/conforming.h"
#include "core/tensor/tensor_math.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace graft {
namespace {

/// A number that is too large for a float type is refused, where parsing it as that type would give an infinity.
Tensor parseElements(std::string_view text, int type) {
    const bool isFloat = elementType(type).kind == ElementType::Kind::Float;
    const Tensor tensor = parseTensor(text, isFloat ? dtype::float64 : type);
    return isFloat ? convertedTensor(tensor, type) : tensor;
}

Tensor nestedTensor(std::string_view text, int type) {
    Dims dims;
    // The items so far of each open list.
    Dims open;
    std::string flat;
    bool inItem = false;
    for (const char character : text) {
        const bool isPart = !std::string_view("[], \t\r\n").contains(character);
        if (!open.empty() && (character == '[' || (isPart && !inItem)))
            ++open.back();
        inItem = isPart;
        flat += isPart ? character : ' ';
        if (character == '[')
            open.push_back(0);
        if (character != ']' || open.empty())
            continue;
        dims.resize(std::max(dims.size(), open.size()), -1);
        if (const std::int64_t before = std::exchange(dims[open.size() - 1], open.back());
            before >= 0 && before != open.back())
            fail("Its lists have different lengths, {} and {}.", before, open.back());
        open.pop_back();
    }
    Tensor tensor = parseElements(flat, type);
    if (!open.empty() || elementCount(dims) != tensor.count())
        fail("Its brackets do not make a tensor.");
    tensor.dims = std::move(dims);
    return tensor;
}

/// Strings in quotes, as JSON has them, so that they can hold commas. None for any other text.
std::optional<Tensor> quotedStrings(std::string_view text) {
    const bool isList = text.starts_with('[');
    const QJsonArray items =
        QJsonDocument::fromJson(QByteArray::fromStdString(isList ? std::string(text) : formatted("[{}]", text)))
            .array();
    if (items.isEmpty() ||
        !std::all_of(items.begin(), items.end(), [](const QJsonValue& item) { return item.isString(); }))
        return std::nullopt;
    TensorBuilder builder(dtype::string);
    for (const QJsonValue item : items)
        builder.addText(item.toString().toStdString());
    return builder.finish(isList || items.size() > 1 ? Dims{items.size()} : Dims());
}

} // namespace

Tensor typedTensor(std::string_view text, int type, const Dims& usual, std::optional<std::size_t> free) {
    const std::string plain = withPlainPunctuation(text);
    text = trimmed(type == dtype::string ? text : std::string_view(plain));
    if (type != dtype::string && text.starts_with('[') && trimmed(text.substr(1)).starts_with('['))
        return nestedTensor(text, type);
    const std::optional<Tensor> quoted = type == dtype::string ? quotedStrings(trimmed(plain)) : std::nullopt;
    Tensor tensor = quoted ? *quoted : parseElements(text, type);
    if (tensor.dims.empty())
        return filledTensor(tensor, usual);
    Dims dims = usual;
    if (free && elementCount(dims) != tensor.count()) {
        dims[*free] = 1;
        dims[*free] =
            static_cast<std::int64_t>(tensor.count() / std::max<std::uint64_t>(1, elementCount(dims).value_or(1)));
    }
    if (tensor.dims.size() == 1 && elementCount(dims) == tensor.count())
        tensor.dims = std::move(dims);
    return tensor;
}

} // namespace graft

#include "core/model/tensor.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace graft {

static_assert(std::endian::native == std::endian::little, "ONNX data is little-endian and is used as it lies");

using enum ElementType::Kind;

Bytes::Bytes(std::string bytes) {
    auto owned = std::make_shared<const std::string>(std::move(bytes));
    m_view = *owned;
    m_owner = std::move(owned);
}

std::optional<std::uint64_t> elementCount(std::span<const std::int64_t> dims) {
    if (std::ranges::any_of(dims, [](std::int64_t dim) { return dim < 0; }))
        return std::nullopt;
    if (std::ranges::contains(dims, 0))
        return 0;
    // Leaves room to multiply by the bits of an element.
    constexpr std::uint64_t largest = std::uint64_t{1} << 56;
    std::uint64_t count = 1;
    for (const std::int64_t dim : dims) {
        if (static_cast<std::uint64_t>(dim) > largest / count)
            return std::nullopt;
        count *= static_cast<std::uint64_t>(dim);
    }
    return count;
}

std::optional<std::uint64_t> byteCount(int type, std::span<const std::int64_t> dims) {
    return elementCount(dims).transform(
        [type](std::uint64_t count) { return (count * elementType(type).bits + 7) / 8; });
}

std::uint64_t byteCount(const Datum& datum) {
    std::uint64_t bytes = datum.tensor.bytes.view().size();
    for (const std::string& text : datum.tensor.strings)
        bytes += text.size();
    for (const Datum& item : datum.items)
        bytes += byteCount(item);
    return bytes;
}

std::string dimsText(std::span<const std::int64_t> dims) {
    return dims.empty() ? "scalar" : joined(dims, "×", [](std::int64_t dim) { return std::to_string(dim); });
}

std::string describe(const Datum& datum) {
    switch (datum.kind) {
    case Datum::Kind::Sequence:
        return formatted("sequence of {}", datum.items.size());
    case Datum::Kind::Map:
        return formatted("map of {}", datum.items.front().tensor.count());
    case Datum::Kind::EmptyOptional:
        return "empty optional";
    default:
        return formatted("{} {}", elementType(datum.tensor.type).name, dimsText(datum.tensor.dims));
    }
}

std::size_t Tensor::count() const {
    return elementCount(dims).value_or(0);
}

std::uint64_t Tensor::bitsAt(std::size_t index) const {
    const auto width = static_cast<std::size_t>(elementType(type).bits);
    if (width < 8)
        return (static_cast<unsigned char>(bytes.view()[index * width / 8]) >> (index * width % 8)) &
               ((1U << width) - 1);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes.view()[index * (width / 8)], width / 8);
    return bits;
}

std::string Tensor::textAt(std::size_t index) const {
    const ElementType& element = elementType(type);
    switch (element.kind) {
    case String:
        return strings[index];
    case Bool:
        return bitsAt(index) != 0 ? "true" : "false";
    case Signed:
        return std::to_string(signExtended(bitsAt(index), element.bits));
    case Unsigned:
        return std::to_string(bitsAt(index));
    case Float:
        return element.bits == 64 ? formatted("{}", numberAt(index))
                                  : formatted("{}", static_cast<float>(numberAt(index)));
    case Complex: {
        const Tensor parts{.type = element.bits == 64 ? dtype::float32 : dtype::float64, .bytes = bytes};
        const std::string imaginary = parts.textAt(2 * index + 1);
        return parts.textAt(2 * index) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "i";
    }
    default:
        return "?";
    }
}

void TensorBuilder::addBits(std::uint64_t bits) {
    const auto width = static_cast<std::size_t>(m_type.bits);
    const std::size_t shift = m_count++ * width % 8;
    if (width >= 8) {
        m_bytes.append(reinterpret_cast<const char*>(&bits), width / 8);
        return;
    }
    if (shift == 0)
        m_bytes += '\0';
    m_bytes.back() =
        static_cast<char>(static_cast<unsigned char>(m_bytes.back()) | (bits & ((1U << width) - 1)) << shift);
}

void TensorBuilder::addNumber(double number) {
    if (m_type.kind == String)
        m_strings.push_back(formatted("{}", number));
    else if (m_type.kind == Float)
        addBits(encodeFloat(m_type, number));
    else if (m_type.isReal())
        addBits(static_cast<std::uint64_t>(static_cast<std::int64_t>(number)));
    else
        fail("Values of type {} cannot be made from real numbers.", m_type.name);
}

void TensorBuilder::addText(std::string_view text) {
    const auto refuse = [&] { fail("\"{}\" is not a value of type {}.", text, m_type.name); };
    const std::string lower = lowerCase(trimmed(text));
    if (m_type.kind == String) {
        m_strings.emplace_back(text);
    } else if (m_type.kind == Bool) {
        if (lower != "true" && lower != "false" && lower != "1" && lower != "0")
            refuse();
        addBits(lower == "true" || lower == "1" ? 1 : 0);
    } else if (const auto integer = parseNumber<std::int64_t>(text); integer && m_type.kind == Signed) {
        if (signExtended(static_cast<std::uint64_t>(*integer), m_type.bits) != *integer)
            refuse();
        addBits(static_cast<std::uint64_t>(*integer));
    } else if (const auto natural = parseNumber<std::uint64_t>(text); natural && m_type.kind == Unsigned) {
        if (std::bit_width(*natural) > m_type.bits)
            refuse();
        addBits(*natural);
    } else if (const auto real = parseNumber<double>(text); real && m_type.kind == Float) {
        addNumber(*real);
    } else if (m_type.kind == Complex) {
        // As textAt() writes it, "1+2i", or with NumPy's "j". The sign of an exponent splits nothing.
        const bool hasBoth = lower.ends_with('i') || lower.ends_with('j');
        std::size_t split = hasBoth ? lower.find_last_of("+-") : lower.size();
        if (hasBoth && split != std::string::npos && split > 1 && lower[split - 1] == 'e')
            split = lower.find_last_of("+-", split - 1);
        split = split == std::string::npos ? 0 : split;
        TensorBuilder parts(m_type.bits == 64 ? dtype::float32 : dtype::float64);
        parts.addText(split == 0 && hasBoth ? "0" : lower.substr(0, split));
        parts.addText(hasBoth ? lower.substr(split, lower.size() - split - 1) : "0");
        m_bytes += parts.m_bytes;
    } else {
        refuse();
    }
}

Tensor TensorBuilder::finish(Dims dims) {
    return {m_type.number, std::move(dims), Bytes(std::move(m_bytes)), std::move(m_strings)};
}

} // namespace graft

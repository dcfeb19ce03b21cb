#include "core/model/element_type.h"

#include "core/base/text.h"

#include <QFloat16>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace graft {
namespace {

using enum ElementType::Kind;

constexpr auto types = std::to_array<ElementType>({
    {0, "undefined", "?", Unknown, 0, ""},
    {1, "float32", "f32", Float, 32, "f4"},
    {2, "uint8", "u8", Unsigned, 8, "u1"},
    {3, "int8", "i8", Signed, 8, "i1"},
    {4, "uint16", "u16", Unsigned, 16, "u2"},
    {5, "int16", "i16", Signed, 16, "i2"},
    {6, "int32", "i32", Signed, 32, "i4"},
    {7, "int64", "i64", Signed, 64, "i8"},
    {8, "string", "str", String, 0, ""},
    {9, "bool", "bool", Bool, 8, "b1"},
    {10, "float16", "f16", Float, 16, "f2"},
    {11, "float64", "f64", Float, 64, "f8"},
    {12, "uint32", "u32", Unsigned, 32, "u4"},
    {13, "uint64", "u64", Unsigned, 64, "u8"},
    {14, "complex64", "c64", Complex, 64, "c8"},
    {15, "complex128", "c128", Complex, 128, "c16"},
    {16, "bfloat16", "bf16", Float, 16, ""},
    {17, "float8_e4m3fn", "f8e4m3", Float, 8, ""},
    {18, "float8_e4m3fnuz", "f8e4m3uz", Float, 8, ""},
    {19, "float8_e5m2", "f8e5m2", Float, 8, ""},
    {20, "float8_e5m2fnuz", "f8e5m2uz", Float, 8, ""},
    {21, "uint4", "u4", Unsigned, 4, ""},
    {22, "int4", "i4", Signed, 4, ""},
    {23, "float4_e2m1fn", "f4e2m1", Float, 4, ""},
    {24, "float8_e8m0fnu", "f8e8m0", Float, 8, ""},
    {25, "uint2", "u2", Unsigned, 2, ""},
    {26, "int2", "i2", Signed, 2, ""},
});

double miniFloat(std::uint64_t bits, int exponentBits, int mantissaBits, int bias) {
    const auto mantissa = static_cast<double>(bits & ((1U << mantissaBits) - 1));
    const auto exponent = static_cast<int>((bits >> mantissaBits) & ((1U << exponentBits) - 1));
    const double size = exponent == 0 ? std::ldexp(mantissa, 1 - bias - mantissaBits)
                                      : std::ldexp(mantissa + (1 << mantissaBits), exponent - bias - mantissaBits);
    return (bits >> (exponentBits + mantissaBits)) != 0 ? -size : size;
}

double decodeFloat(int number, std::uint64_t bits) {
    const auto half = [](std::uint64_t b) {
        return static_cast<float>(std::bit_cast<qfloat16>(static_cast<std::uint16_t>(b)));
    };
    switch (number) {
    case dtype::float32:
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case dtype::float64:
        return std::bit_cast<double>(bits);
    case dtype::float16:
        return half(bits);
    case dtype::bfloat16:
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case 17:
        return (bits & 0x7f) == 0x7f ? NAN : miniFloat(bits, 4, 3, 7);
    case 18:
        return bits == 0x80 ? NAN : miniFloat(bits, 4, 3, 8);
    case 19:
        return half(bits << 8);
    case 20:
        return bits == 0x80 ? NAN : miniFloat(bits, 5, 2, 16);
    case 23:
        return miniFloat(bits, 2, 1, 1);
    default:
        return bits == 0xff ? NAN : std::ldexp(1.0, static_cast<int>(bits) - 127);
    }
}

} // namespace

std::span<const ElementType> elementTypes() {
    return std::span(types).subspan(1);
}

const ElementType& elementType(int number) {
    return types[number > 0 && number < std::ssize(types) ? static_cast<std::size_t>(number) : 0];
}

const ElementType* findElementType(std::string_view name) {
    const auto plain = [](std::string_view text) {
        std::string lower = lowerCase(trimmed(text));
        std::erase(lower, '_');
        return lower;
    };
    const std::string wanted = plain(name);
    constexpr auto onnxNames = std::to_array<std::pair<std::string_view, int>>({{"float", dtype::float32},
                                                                                {"half", dtype::float16},
                                                                                {"double", dtype::float64},
                                                                                {"float4e2m1", 23},
                                                                                {"float8e8m0", 24}});
    for (const auto& [spelling, number] : onnxNames)
        if (spelling == wanted)
            return &elementType(number);
    for (const ElementType& type : elementTypes())
        if (plain(type.name) == wanted || type.shortName == wanted)
            return &type;
    return nullptr;
}

std::int64_t signExtended(std::uint64_t bits, int width) {
    return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

double decodeElement(const ElementType& type, std::uint64_t bits) {
    if (type.kind == Float)
        return decodeFloat(type.number, bits);
    return type.kind == Signed ? static_cast<double>(signExtended(bits, type.bits)) : static_cast<double>(bits);
}

std::uint64_t encodeFloat(const ElementType& type, double number) {
    const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(number));
    switch (type.number) {
    case dtype::float32:
        return single;
    case dtype::float64:
        return std::bit_cast<std::uint64_t>(number);
    case dtype::float16:
        return std::bit_cast<std::uint16_t>(qfloat16(static_cast<float>(number)));
    case dtype::bfloat16:
        return std::isnan(number) ? 0x7fc0 : (single + 0x7fff + ((single >> 16) & 1)) >> 16;
    default:
        break;
    }
    // At most 256 codes, so try them all. Of two equally near, the even one wins.
    std::uint64_t best = 0;
    double bestGap = INFINITY;
    for (std::uint64_t bits = 0; bits < (1U << type.bits); ++bits) {
        const double candidate = decodeFloat(type.number, bits);
        if (candidate == number || (std::isnan(candidate) && std::isnan(number)))
            return bits;
        const double gap = std::abs(candidate - std::clamp(number, -0x1p127, 0x1p127));
        if (gap < bestGap || (gap == bestGap && bits % 2 == 0)) {
            best = bits;
            bestGap = gap;
        }
    }
    return best;
}

} // namespace graft

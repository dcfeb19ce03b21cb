#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace graft {

/// The numbers of TensorProto::DataType, for code that has no other need of the ONNX header.
namespace dtype {
constexpr int undefined = 0;
constexpr int float32 = 1;
constexpr int uint8 = 2;
constexpr int int8 = 3;
constexpr int int32 = 6;
constexpr int int64 = 7;
constexpr int string = 8;
constexpr int boolean = 9;
constexpr int float16 = 10;
constexpr int float64 = 11;
constexpr int bfloat16 = 16;
} // namespace dtype

struct ElementType {
    enum class Kind : std::uint8_t { Unknown, Float, Signed, Unsigned, Bool, Complex, String };

    int number = 0;
    /// As NumPy and ml_dtypes spell it: "float32".
    std::string_view name;
    /// "f32".
    std::string_view shortName;
    Kind kind = Kind::Unknown;
    /// 0 for strings and unknown types.
    int bits = 0;
    /// NumPy's code without the byte order, if it has the type: "f4".
    std::string_view numpy;

    bool isInteger() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
    bool isReal() const { return isInteger() || kind == Kind::Float || kind == Kind::Bool; }
};

std::span<const ElementType> elementTypes();
/// The entry for "undefined" if the number is not known.
const ElementType& elementType(int number);
/// By either of its names or ONNX's ("float", "double"), in any case. Null if there is none.
const ElementType* findElementType(std::string_view name);

/// The number that the bits of one element of a real type stand for.
double decodeElement(const ElementType& type, std::uint64_t bits);
/// The bits of the nearest number that a float type has.
std::uint64_t encodeFloat(const ElementType& type, double number);
std::int64_t signExtended(std::uint64_t bits, int width);

} // namespace graft

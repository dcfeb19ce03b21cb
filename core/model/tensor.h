#pragma once

#include "core/model/element_type.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace graft {

/// Read-only bytes that copies share: in memory, or mapped from a scratch file of our own.
class Bytes {
public:
    Bytes() = default;
    explicit Bytes(std::string bytes);
    Bytes(std::shared_ptr<const void> owner, std::string_view view, std::filesystem::path file = {})
        : m_owner(std::move(owner)), m_view(view), m_file(std::move(file)) {}

    std::string_view view() const { return m_view; }
    /// The file that holds just these bytes, if there is one.
    const std::filesystem::path& file() const { return m_file; }

private:
    std::shared_ptr<const void> m_owner;
    std::string_view m_view;
    std::filesystem::path m_file;
};

using Dims = std::vector<std::int64_t>;

/// A dense tensor with its data, which is laid out as in `raw_data`.
struct Tensor {
    int type = dtype::undefined;
    Dims dims;
    Bytes bytes;
    /// Instead of bytes, for the string type.
    std::vector<std::string> strings;

    std::size_t count() const;
    /// For types of up to 64 bits.
    std::uint64_t bitsAt(std::size_t index) const;
    /// For real types.
    double numberAt(std::size_t index) const { return decodeElement(elementType(type), bitsAt(index)); }
    /// Exact: integers in full, floats in the fewest digits that read back the same.
    std::string textAt(std::size_t index) const;
};

/// Any value that a model takes or gives.
struct Datum {
    enum class Kind : std::uint8_t { Tensor, Sequence, Map, EmptyOptional };

    Kind kind = Kind::Tensor;
    Tensor tensor;
    /// A sequence's elements, or a map's keys and values as two tensors.
    std::vector<Datum> items;
};

/// None if a dimension is negative or the product overflows.
std::optional<std::uint64_t> elementCount(std::span<const std::int64_t> dims);
std::optional<std::uint64_t> byteCount(int type, std::span<const std::int64_t> dims);
/// With the strings and items.
std::uint64_t byteCount(const Datum& datum);
/// "1×3×64×64", or "scalar".
std::string dimsText(std::span<const std::int64_t> dims);
/// "float32 1×3", "sequence of 4".
std::string describe(const Datum& datum);

/// Packs elements into a tensor, one at a time.
class TensorBuilder {
public:
    explicit TensorBuilder(int type) : m_type(elementType(type)) {}
    void addBits(std::uint64_t bits);
    void addNumber(double number);
    /// Throws if the text is no value of the type.
    void addText(std::string_view text);
    Tensor finish(Dims dims);

private:
    const ElementType& m_type;
    std::string m_bytes;
    std::vector<std::string> m_strings;
    std::size_t m_count = 0;
};

} // namespace graft

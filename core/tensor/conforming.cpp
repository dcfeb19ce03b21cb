#include "core/tensor/conforming.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/slice.h"
#include "core/tensor/tensor_math.h"

#include <cmath>
#include <set>

namespace graft {
namespace {

using enum ElementType::Kind;

/// A long double holds every 64-bit integer.
long double exactNumberAt(const Tensor& tensor, std::size_t index) {
    const ElementType& type = elementType(tensor.type);
    if (type.kind == Signed)
        return static_cast<long double>(signExtended(tensor.bitsAt(index), type.bits));
    if (type.kind == Unsigned)
        return static_cast<long double>(tensor.bitsAt(index));
    return tensor.numberAt(index);
}

/// "[0, 3]".
std::string positionText(const Dims& dims, std::size_t index) {
    std::vector<std::string> position(dims.size());
    for (std::size_t axis = dims.size(); axis-- > 0;) {
        const auto size = static_cast<std::size_t>(dims[axis]);
        position[axis] = std::to_string(index % size);
        index /= size;
    }
    return "[" + joined(position, ", ") + "]";
}

[[noreturn]] void refuseElement(const Tensor& tensor, std::size_t index, int type) {
    fail("{} cannot hold the value {}{}.", elementType(type).name, tensor.textAt(index),
         tensor.count() > 1 ? " at " + positionText(tensor.dims, index) : "");
}

/// For a cast between floats that clamped some element.
[[noreturn]] void refuseOverflow(const Tensor& tensor, int type) {
    std::size_t clamped = 0;
    constexpr double huge = std::numeric_limits<double>::max();
    const double lowest = castTensor(scalarTensor(dtype::float64, -huge), type, clamped).numberAt(0);
    const double highest = castTensor(scalarTensor(dtype::float64, huge), type, clamped).numberAt(0);
    std::optional<std::size_t> infinite;
    for (std::size_t index = 0, count = tensor.count(); index < count; ++index) {
        const double number = tensor.numberAt(index);
        if (std::isinf(number))
            infinite = index;
        else if (number < lowest || number > highest)
            refuseElement(tensor, index, type);
    }
    refuseElement(tensor, infinite.value_or(0), type);
}

bool fits(std::int64_t given, std::int64_t wanted) {
    return wanted < 0 || given == wanted;
}

/// Every shape that fits `wanted` and is `given` with axes of size 1 added. It stops at a few.
std::set<Dims> waysToAddAxes(const Dims& given, const Dims& wanted) {
    constexpr std::size_t maxWays = 16;
    // By how many of the given axes they have used: the shapes so far.
    std::vector<std::set<Dims>> ways(given.size() + 1);
    ways[0].emplace();
    for (const std::int64_t size : wanted) {
        std::vector<std::set<Dims>> longer(ways.size());
        const auto extend = [&longer](std::size_t used, Dims dims, std::int64_t next) {
            dims.push_back(next);
            if (longer[used].size() < maxWays)
                longer[used].insert(std::move(dims));
        };
        for (std::size_t used = 0; used < ways.size(); ++used) {
            for (const Dims& dims : ways[used]) {
                if (fits(1, size))
                    extend(used, dims, 1);
                if (used < given.size() && fits(given[used], size))
                    extend(used + 1, dims, given[used]);
            }
        }
        ways = std::move(longer);
    }
    return ways.back();
}

} // namespace

Tensor convertedTensor(const Tensor& tensor, int type) {
    if (tensor.type == type)
        return tensor;
    const ElementType& from = elementType(tensor.type);
    const ElementType& to = elementType(type);
    if (from.kind == String || to.kind == String)
        fail("Text and numbers are not converted into each other.");
    std::size_t clamped = 0;
    Tensor converted = castTensor(tensor, type, clamped);
    if (to.kind == Complex) {
        if (clamped > 0)
            fail("{} cannot hold {} of it.", to.name, counted(clamped, "value"));
    } else if (from.kind == Float && to.kind == Float) {
        if (clamped > 0)
            refuseOverflow(tensor, type);
    } else {
        for (std::size_t index = 0, count = tensor.count(); index < count; ++index)
            if (exactNumberAt(tensor, index) != exactNumberAt(converted, index))
                refuseElement(tensor, index, type);
    }
    return converted;
}

std::optional<Dims> conformedDims(const Dims& given, const Dims& wanted, std::size_t batchAxis) {
    Dims dims = given;
    while (dims.size() > wanted.size() && dims.front() == 1)
        dims.erase(dims.begin());
    if (dims.size() + 1 == wanted.size() && batchAxis < wanted.size())
        dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(batchAxis), 1);
    if (std::ranges::equal(dims, wanted, fits))
        return dims;
    if (given.size() >= wanted.size())
        return std::nullopt;

    std::set<Dims> ways = waysToAddAxes(given, wanted);
    const auto isOneSample = [batchAxis](const Dims& way) { return way[batchAxis] == 1; };
    if (std::ranges::any_of(ways, isOneSample))
        std::erase_if(ways, std::not_fn(isOneSample));
    if (ways.size() > 1)
        fail("It could be meant as {} or as {}. Save it with all {} axes.", dimsText(*ways.begin()),
             dimsText(*ways.rbegin()), wanted.size());
    if (ways.empty())
        return std::nullopt;
    return *ways.begin();
}

Dims unfoldedTable(const Dims& table, Dims wanted) {
    std::ranges::replace_if(wanted, [](std::int64_t size) { return size < 0; }, 1);
    const bool hasItsColumns = table.size() == 1 || TableShape(table).columns == TableShape(wanted).columns;
    return hasItsColumns && elementCount(table) == elementCount(wanted) ? wanted : table;
}

} // namespace graft

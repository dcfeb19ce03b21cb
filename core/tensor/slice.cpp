#include "core/tensor/slice.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/tensor_math.h"

namespace graft {

Slice::Slice(const Dims& dims, std::string_view text) : m_whole(dims) {
    text = trimmed(text);
    if (text.starts_with('[') && text.ends_with(']'))
        text = text.substr(1, text.size() - 2);
    std::vector<std::string_view> parts = splitList(text);
    if (!parts.empty() && parts.back().empty())
        parts.pop_back();
    const auto rest = std::ranges::find(parts, "...") - parts.begin();
    if (rest < std::ssize(parts))
        parts.erase(parts.begin() + rest);
    if (parts.size() > dims.size())
        fail("The slice has {} parts, and the tensor's rank is {}.", parts.size(), dims.size());
    parts.insert(parts.begin() + rest, dims.size() - parts.size(), ":");
    for (const std::string_view part : parts)
        addAxis(part);
}

void Slice::addAxis(std::string_view text) {
    const std::size_t axis = m_sizes.size();
    const std::int64_t size = m_whole[axis];
    const std::vector<std::string_view> fields = splitList(text, ':');
    const auto field = [&](std::size_t k) -> std::optional<std::int64_t> {
        if (k >= fields.size() || fields[k].empty())
            return std::nullopt;
        const auto number = parseNumber<std::int64_t>(fields[k]);
        if (!number || fields.size() > 3)
            fail("\"{}\" is neither an index nor a range such as 2:10.", text);
        return std::clamp(*number, -(std::int64_t{1} << 60), std::int64_t{1} << 60);
    };
    m_isSingle.push_back(!text.contains(':'));
    if (m_isSingle.back()) {
        const std::int64_t index = field(0).value_or(size);
        if (index < -size || index >= size)
            fail("Axis {} has size {}, so \"{}\" is no index of it.", axis, size, text);
        m_starts.push_back(index < 0 ? index + size : index);
        m_steps.push_back(1);
        m_sizes.push_back(1);
        return;
    }
    const std::int64_t step = std::clamp(field(2).value_or(1), -size - 1, size + 1);
    if (step == 0)
        fail("The step of \"{}\" is 0.", text);
    const std::int64_t low = step > 0 ? 0 : -1;
    const std::int64_t high = size + low;
    const auto inside = [&](std::int64_t at) { return std::clamp(at < 0 ? at + size : at, low, high); };
    const std::int64_t start = field(0).transform(inside).value_or(step > 0 ? low : high);
    const std::int64_t stop = field(1).transform(inside).value_or(step > 0 ? high : low);
    m_starts.push_back(start);
    m_steps.push_back(step);
    m_sizes.push_back(std::max<std::int64_t>(0, (stop - start + step + (step > 0 ? -1 : 1)) / step));
}

bool Slice::isAll() const {
    return m_sizes == m_whole && std::ranges::all_of(m_steps, [](std::int64_t step) { return step > 0; });
}

Tensor Slice::of(const Tensor& tensor) const {
    if (isAll())
        return tensor;
    Dims strides = stridesOf(m_whole);
    std::int64_t first = 0;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        first += m_starts[axis] * strides[axis];
        strides[axis] *= m_steps[axis];
    }
    return stridedTensor(tensor, first, m_sizes, strides);
}

Dims Slice::numpyDims() const {
    Dims dims;
    for (std::size_t axis = 0; axis < m_sizes.size(); ++axis)
        if (!m_isSingle[axis])
            dims.push_back(m_sizes[axis]);
    return dims;
}

Dims Slice::indexOf(std::size_t element) const {
    Dims index(m_sizes.size());
    auto rest = static_cast<std::int64_t>(element);
    for (std::size_t axis = index.size(); axis-- > 0; rest /= m_sizes[axis])
        index[axis] = m_starts[axis] + rest % m_sizes[axis] * m_steps[axis];
    return index;
}

std::string indexText(const Dims& index) {
    return "[" + joined(index, ", ", [](std::int64_t at) { return std::to_string(at); }) + "]";
}

TableShape::TableShape(const Dims& dims) {
    across = std::ranges::find_last_if(dims, [](std::int64_t dim) { return dim != 1; }).begin() - dims.begin();
    const std::size_t count = elementCount(dims).value_or(0);
    const std::size_t width = across < dims.size() ? static_cast<std::size_t>(dims[across]) : 1;
    columns = count == 0 ? 0 : width;
    rows = count == 0 ? 0 : count / columns;
}

std::string csvField(std::string_view text, char separator) {
    std::string field(text);
    if (text.find_first_of("=+-@\t\r") == 0 && !parseNumber<double>(text))
        field.insert(0, "'");
    if (field.find_first_of("\"\r\n") == std::string::npos && !field.contains(separator))
        return field;
    std::string quoted = "\"";
    for (const char character : field)
        quoted.append(character == '"' ? 2 : 1, character);
    return quoted + '"';
}

void writeCsv(const Tensor& tensor, char separator, const std::function<void(std::string_view)>& write) {
    const TableShape table(tensor.dims);
    for (std::size_t i = 0; i < table.rows * table.columns; ++i)
        write((tensor.type == dtype::string ? csvField(tensor.strings[i], separator) : tensor.textAt(i)) +
              ((i + 1) % table.columns == 0 ? '\n' : separator));
}

} // namespace graft

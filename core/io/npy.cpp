#include "core/io/npy.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/limits.h"

#include <QRegularExpression>
#include <QtEndian>

#include <cstring>

namespace graft {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Header {
    bool bigEndian = false;
    bool fortranOrder = false;
    /// "f4", "U12".
    std::string code;
    Dims dims;
    std::size_t size = 0;
};

Header parseHeader(std::string_view bytes, const std::string& name) {
    if (!bytes.starts_with(magic) || bytes.size() < 12)
        fail("{} is not a NumPy .npy file.", name);
    const std::size_t start = bytes[6] == 1 ? 10 : 12;
    const std::size_t length =
        start == 10 ? qFromLittleEndian<quint16>(&bytes[8]) : qFromLittleEndian<quint32>(&bytes[8]);
    if (length > bytes.size() - start)
        fail("{} is truncated inside its header.", name);
    const QString dictionary = QString::fromUtf8(bytes.substr(start, length));
    const auto entry = [&](const QString& key, const QString& pattern) {
        const auto match = QRegularExpression(R"(['"])" + key + R"(['"]\s*:\s*)" + pattern).match(dictionary);
        if (!match.hasMatch())
            fail("{} is not a plain NumPy array: its \"{}\" cannot be read.", name, key.toStdString());
        return match.captured(1).toStdString();
    };
    const std::string descr = entry("descr", R"(['"]([<>|=][a-zA-Z]\d*)['"])");
    Header header{
        descr[0] == '>', entry("fortran_order", "(True|False)") == "True", descr.substr(1), {}, start + length};
    const std::string shape = entry("shape", R"(\(([\d\s,L]*)\))");
    for (const std::string_view dim : splitList(shape))
        if (!dim.empty())
            header.dims.push_back(parseNumber<std::int64_t>(dim.substr(0, dim.find('L'))).value_or(-1));
    if (header.dims.size() > limits::rank)
        fail("{} has rank {}, and Graft's limit is {}.", name, header.dims.size(), limits::rank);
    return header;
}

std::string toRowMajor(std::string_view data, const Dims& dims, std::size_t width) {
    std::string result(data.size(), '\0');
    std::vector<std::size_t> strides(dims.size(), width);
    for (std::size_t axis = 1; axis < dims.size(); ++axis)
        strides[axis] = strides[axis - 1] * static_cast<std::size_t>(dims[axis - 1]);
    Dims index(dims.size(), 0);
    std::size_t from = 0;
    for (std::size_t to = 0; to < data.size(); to += width) {
        std::memcpy(&result[to], &data[from], width);
        for (std::size_t axis = dims.size(); axis-- > 0;) {
            from += strides[axis];
            if (++index[axis] < dims[axis])
                break;
            from -= strides[axis] * static_cast<std::size_t>(std::exchange(index[axis], 0));
        }
    }
    return result;
}

std::vector<std::string> decodeStrings(const std::string& data, std::size_t width, bool unicode) {
    std::vector<std::string> strings;
    for (std::size_t at = 0; at < data.size(); at += width) {
        std::string text = data.substr(at, width);
        if (unicode) {
            std::u32string wide(width / 4, 0);
            std::memcpy(wide.data(), text.data(), width);
            text = QString::fromStdU32String(wide).toStdString();
        }
        text.erase(text.find_last_not_of('\0') + 1);
        strings.push_back(std::move(text));
    }
    return strings;
}

} // namespace

Tensor parseNpy(std::string_view bytes, const std::string& name) {
    const Header header = parseHeader(bytes, name);
    const bool isUnicode = header.code.starts_with('U');
    const bool isText = isUnicode || header.code.starts_with('S');
    const auto type = std::ranges::find(elementTypes(), header.code, &ElementType::numpy);
    if (header.code == "O")
        fail("{} holds pickled Python objects, which are never loaded. Save it with astype(str).", name);
    const std::size_t width =
        parseNumber<std::uint32_t>(header.code.substr(1)).value_or(0) * std::size_t{isUnicode ? 4U : 1U};
    if (width == 0 || (!isText && type == elementTypes().end()))
        fail("{} has the NumPy type \"{}\", which ONNX lacks.", name, header.code);

    const std::string_view stored = bytes.substr(header.size);
    const auto count = elementCount(header.dims);
    if (!count || *count > stored.size() / width)
        fail("{} is truncated: {} of data are too few for the shape {}.", name, counted(stored.size(), "byte"),
             dimsText(header.dims));
    const std::string_view used = stored.substr(0, *count * width);
    std::string data = header.fortranOrder ? toRowMajor(used, header.dims, width) : std::string(used);
    // The unit whose bytes are swapped: a character, half of a complex number, or a whole element.
    std::size_t word = width;
    if (isText)
        word = isUnicode ? 4 : 1;
    else if (header.code.starts_with('c'))
        word = width / 2;
    if (header.bigEndian)
        for (std::size_t at = 0; at < data.size(); at += word)
            std::ranges::reverse(std::span(data).subspan(at, word));
    if (isText)
        return {.type = dtype::string, .dims = header.dims, .strings = decodeStrings(data, width, isUnicode)};
    return {type->number, header.dims, Bytes(std::move(data))};
}

std::string toNpy(const Tensor& tensor, const std::string& name) {
    std::string code(elementType(tensor.type).numpy);
    std::string data(tensor.bytes.view());
    if (tensor.type == dtype::string) {
        std::vector<std::u32string> wide;
        std::size_t longest = 1;
        for (const std::string& text : tensor.strings)
            longest = std::max(longest, wide.emplace_back(QString::fromStdString(text).toStdU32String()).size());
        for (std::u32string& text : wide) {
            text.resize(longest);
            data.append(reinterpret_cast<const char*>(text.data()), longest * sizeof(char32_t));
        }
        code = formatted("U{}", longest);
    }
    if (code.empty())
        fail("\"{}\" is {}, which NumPy lacks. Write a folder of .pb files instead.", name,
             elementType(tensor.type).name);
    const std::string shape = joined(tensor.dims, " ", [](std::int64_t dim) { return formatted("{},", dim); });
    std::string dictionary = formatted("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}", code, shape);
    dictionary.append(63 - (10 + dictionary.size()) % 64, ' ') += '\n';
    std::string bytes(magic);
    bytes += {1, 0, static_cast<char>(dictionary.size() & 0xff), static_cast<char>(dictionary.size() >> 8)};
    return bytes + dictionary + data;
}

} // namespace graft

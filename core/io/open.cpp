#include "core/io/open.h"

#include "core/base/text.h"
#include "core/io/external_data.h"
#include "core/io/model_formats.h"
#include "core/io/scanner.h"
#include "core/model/importer.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

std::string firstBytes(const SourceFile& file) {
    std::string start(std::min<std::uint64_t>(file.size(), 64), '\0');
    file.read(0, start.data(), start.size());
    return start;
}

/// Says what a file that did not parse is instead.
[[noreturn]] void explain(const SourceFile& file, const std::string& name, const WireFault& fault) {
    const std::string start = firstBytes(file);
    if (start.empty())
        fail("{} is empty, so it is not an ONNX model.", name);
    if (start.contains("git-lfs.github.com/spec"))
        fail("{} is a Git LFS pointer and not the model itself. Run \"git lfs pull\" in its repository to fetch it.",
             name);

    constexpr auto others = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"PK\x03\x04", "a zip archive, as PyTorch and Keras write"},
        {"\x1f\x8b", "a gzip archive; unpack it first"},
        {"\x89HDF", "an HDF5 file"},
        {"GGUF", "a GGUF file"},
        {"\x93NUMPY", "a NumPy array"},
        {"<!DOCTYPE", "a web page, so the download probably failed"},
    });
    for (const auto& [magic, what] : others)
        if (start.starts_with(magic))
            fail("{} is not an ONNX model: it is {}.", name, what);

    // A FlatBuffer names its format after the offset of its root.
    constexpr std::size_t identifierOffset = 4;
    const std::string identifier = start.substr(std::min(identifierOffset, start.size()));
    if (identifier.starts_with("ORTM"))
        fail("{} is not an ONNX model: it is in ONNX Runtime's own ORT format, which Graft does not read. Open the "
             ".onnx file that it was converted from.",
             name);
    if (identifier.starts_with("TFL3"))
        fail("{} is not an ONNX model: it is a TensorFlow Lite model.", name);

    // Every exporter writes ir_version, a small number, first.
    const bool startsAsModel = start.size() > 1 && start[0] == 0x08 && start[1] > 0 && start[1] < 32;
    if (startsAsModel && fault.neededSize != 0)
        fail("{} is truncated: it has {} and should have at least {}.", name, counted(file.size(), "byte"),
             counted(fault.neededSize, "byte"));
    if (startsAsModel && fault.offset != 0)
        fail("{} is damaged near byte {}, or is not an ONNX model.", name, fault.offset);
    fail("{} is not an ONNX model: its bytes are not a ModelProto.", name);
}

/// The content counts first, since `onnx.save` writes any format under any name if it is told to.
ModelFormat formatOf(const SourceFile& file, const std::filesystem::path& path) {
    const ModelFormat byContent = formatByContent(firstBytes(file));
    return byContent == ModelFormat::Binary ? formatByName(path) : byContent;
}

} // namespace

OpenedModel openModel(const std::filesystem::path& path, const Progress& progress,
                      const std::filesystem::path& dataFolder) {
    OpenedModel opened{.file = std::make_shared<const SourceFile>(path)};
    onnx::ModelProto proto;
    try {
        const ModelFormat format = formatOf(*opened.file, path);
        proto = format == ModelFormat::Binary ? scanModel(opened.file, opened.model, progress.part(0, 0.3))
                                              : readTextModel(path, format);
    } catch (const WireError& error) {
        explain(*opened.file, path.string(), error.fault());
    }
    if (!proto.has_graph() && !proto.has_ir_version())
        explain(*opened.file, path.string(), {});
    if (!proto.has_graph())
        fail("{} has no graph: it is truncated, or is not an ONNX model.", path.string());
    attachExternalData(proto, path, opened.model, dataFolder);
    progress.check();
    try {
        opened.model = modelFromProto(std::move(proto), std::move(opened.model), progress.part(0.3, 1));
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        fail("Cannot open {}. {}", path.string(), error.what());
    }
    return opened;
}

} // namespace graft

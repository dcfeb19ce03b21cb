#include "core/io/external_data.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/output_guard.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <map>

namespace graft {
namespace fs = std::filesystem;
namespace {

const std::string* findEntry(const onnx::TensorProto& tensor, std::string_view key) {
    const std::string* value = nullptr;
    for (const onnx::StringStringEntryProto& entry : tensor.external_data())
        if (entry.key() == key)
            value = &entry.value();
    return value;
}

std::optional<std::uint64_t> numberEntry(const onnx::TensorProto& tensor, std::string_view key) {
    const std::string* text = findEntry(tensor, key);
    if (!text)
        return std::nullopt;
    const auto number = parseNumber<std::uint64_t>(*text);
    if (!number)
        fail("The {} of its external data, \"{}\", is not a size.", key, *text);
    return number;
}

/// Opens data files beside the model, or beside the real file when the model is a link, as in the Hugging Face cache.
class DataFiles {
public:
    DataFiles(const fs::path& modelPath, const fs::path& dataFolder)
        : m_folders{dataFolder.empty() ? fs::absolute(modelPath).parent_path() : dataFolder,
                    fs::canonical(modelPath).parent_path()} {}

    std::shared_ptr<const SourceFile> open(const std::string& location) {
        std::shared_ptr<const SourceFile>& file = m_open[location];
        if (!file)
            file = std::make_shared<const SourceFile>(find(location));
        return file;
    }

    void tellOutputGuard() const {
        for (const auto& [location, file] : m_open)
            if (file)
                OutputGuard::noteModelRead(file->path());
    }

private:
    fs::path find(const std::string& location) const {
        const fs::path relative = fs::path(location).lexically_normal();
        if (location.empty() || location.contains('\0'))
            fail("Its external data names no file.");
        if (relative.has_root_path() || *relative.begin() == "..")
            fail("The data path \"{}\" leaves the model's folder, so it is not read.", location);
        for (const fs::path& folder : m_folders) {
            const fs::path path = folder / relative;
            if (std::error_code unreachable; !fs::exists(path, unreachable))
                continue;
            if (!liesIn(path, m_folders[0]) && !liesIn(path, m_folders[1]))
                fail("The data path \"{}\" is a link that leaves the model's folder, so it is not read.", location);
            return path;
        }
        fail("The data file \"{}\" is missing from {}.", location, m_folders[0].string());
    }

    std::array<fs::path, 2> m_folders;
    std::map<std::string, std::shared_ptr<const SourceFile>> m_open;
};

Blob locate(const onnx::TensorProto& tensor, DataFiles& files) {
    const std::string* location = findEntry(tensor, "location");
    Blob blob{.location = location ? *location : std::string()};
    try {
        auto file = files.open(location ? *location : std::string());
        blob.offset = numberEntry(tensor, "offset").value_or(0);
        blob.length = numberEntry(tensor, "length").value_or(0);
        if (blob.length == 0)
            blob.length = byteCount(tensor.data_type(), dimsOf(tensor)).value_or(0);
        if (blob.offset > file->size() || blob.length > file->size() - blob.offset)
            fail("The data file {} is too short: it ends after {}, before the end of the weights.",
                 file->path().string(), counted(file->size(), "byte"));
        blob.file = std::move(file);
    } catch (const Error& error) {
        blob.problem = error.what();
    }
    return blob;
}

} // namespace

bool liesIn(const fs::path& path, const fs::path& folder) {
    std::error_code unreachable;
    const fs::path inside = fs::canonical(path, unreachable).lexically_relative(fs::canonical(folder, unreachable));
    return !inside.empty() && *inside.begin() != "..";
}

void attachExternalData(onnx::ModelProto& proto, const fs::path& modelPath, Model& model, const fs::path& dataFolder) {
    DataFiles files(modelPath, dataFolder);
    forEachTensor(proto, [&](onnx::TensorProto& tensor, TensorRole) {
        if (tensor.data_location() != onnx::TensorProto::EXTERNAL)
            return;
        // Bytes inside a tensor that says it is external mean nothing, but a save must keep them.
        if (const Blob* unused = model.blobOf(tensor); unused && unused->field == Blob::rawDataField)
            tensor.set_raw_data(unused->read());
        setBlobMarker(tensor, model.addBlob(locate(tensor, files)));
    });
    // A model of Graft's own making is a private scratch file, which says nothing of who may read the user's.
    if (dataFolder.empty()) {
        OutputGuard::noteModelRead(modelPath);
        files.tellOutputGuard();
    }
}

void setExternalPlace(onnx::TensorProto& tensor, const std::string& location, std::uint64_t offset,
                      std::uint64_t length) {
    clearBlobMarker(tensor);
    const auto add = [&tensor](const std::string& key, const std::string& value) {
        onnx::StringStringEntryProto& entry = *tensor.add_external_data();
        entry.set_key(key);
        entry.set_value(value);
    };
    const std::string* oldLocation = findEntry(tensor, "location");
    const bool wasExternal = tensor.data_location() == onnx::TensorProto::EXTERNAL && oldLocation;
    if (!wasExternal || *oldLocation != location || numberEntry(tensor, "offset").value_or(0) != offset) {
        tensor.clear_external_data();
        add("location", location);
        add("offset", std::to_string(offset));
        add("length", std::to_string(length));
    }
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
}

} // namespace graft

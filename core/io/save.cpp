#include "core/io/save.h"

#include "core/base/text.h"
#include "core/io/data_file_names.h"
#include "core/io/external_data.h"
#include "core/io/file_copies.h"
#include "core/io/model_stream.h"
#include "core/io/model_text.h"
#include "core/io/onnx_text.h"
#include "core/model/export.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"

#include <QScopeGuard>
#include <onnx/onnx_pb.h>

#include <map>

namespace graft {
namespace fs = std::filesystem;
namespace {

/// With links resolved in the folder but not in the name, which is what a rename replaces.
fs::path entryOf(const fs::path& path) {
    std::error_code unreachable;
    return fs::weakly_canonical(fs::absolute(path).parent_path(), unreachable) / path.filename();
}

void clearData(onnx::TensorProto& tensor) {
    tensor.clear_raw_data();
    tensor.clear_float_data();
    tensor.clear_double_data();
    tensor.clear_int32_data();
    tensor.clear_int64_data();
    tensor.clear_uint64_data();
}

/// Whether the file holds nothing but these parts and the padding between them.
bool holdsOnly(const SourceFile& file, std::set<ByteRange> parts) {
    constexpr std::uint64_t widestPadding = 1 << 16;
    parts.insert({file.size(), 0});
    std::uint64_t end = 0;
    for (const ByteRange& part : parts) {
        const std::uint64_t gap = part.offset - std::min(part.offset, end);
        if (gap > widestPadding)
            return false;
        std::string padding(gap, '\0');
        file.read(end, padding.data(), padding.size());
        if (padding.find_first_not_of('\0') != std::string::npos)
            return false;
        end = std::max(end, part.offset + part.length);
    }
    return true;
}

class Saver {
public:
    Saver(const Model& model, const fs::path& target, const SaveOptions& options)
        : m_model(model),
          m_target(entryOf(target)),
          m_folder(m_target.parent_path()),
          m_origin(options.origin.empty() ? fs::path() : entryOf(options.origin)),
          m_options(options),
          m_layout(options.layout),
          m_names(m_target) {}

    SaveResult save() {
        for (BlobId id{0}; id.index < m_model.blobCount(); ++id.index)
            if (blob(id).location && blob(id).file && blob(id).file->isAt(m_target))
                fail("Cannot write {}: it is a data file that holds the model's weights.", m_target.string());
        if (isStream(m_target))
            keepToOneFile();
        std::error_code absent;
        const bool isSameModel = fs::equivalent(m_origin, m_target, absent);
        PendingFile modelFile(m_target, isSameModel ? PendingFile::Kind::SameModel : PendingFile::Kind::Output);
        // Until the commit no model names the new data files.
        auto cleanUp = qScopeGuard([this] {
            std::error_code ignored;
            for (const fs::path& path : m_newDataFiles)
                fs::remove(path, ignored);
        });

        std::vector<std::pair<BlobId, std::uint64_t>> offsets;
        if (isTextModel(m_target))
            modelFile.write(modelFileText(m_model, m_target));
        else
            offsets = writeBinary(modelFile);
        m_result.file = modelFile.finish();
        m_result.unusedDataFiles = m_names.describeUnused(m_usedDataFiles);
        m_options.progress.check();
        if (m_result.file && m_options.beforeCommit)
            m_options.beforeCommit(m_result.file->stamp());
        modelFile.commit();
        cleanUp.dismiss();

        if (m_result.file)
            for (const auto& [id, offset] : offsets)
                m_result.moved.emplace_back(id, Blob{m_result.file, offset, blob(id).length, blob(id).field});
        return std::move(m_result);
    }

private:
    struct Marked {
        onnx::TensorProto* tensor;
        BlobId blob;
    };

    const Blob& blob(BlobId id) const { return m_model.blob(id); }

    std::function<void(std::uint64_t)> reporter() {
        return [this](std::uint64_t bytes) {
            m_copied += bytes;
            m_options.progress.report(std::min(1.0, static_cast<double>(m_copied) / static_cast<double>(m_total)));
        };
    }

    void keepToOneFile() {
        if (m_layout == WeightLayout::DataFile)
            fail("Cannot write {} with a data file, because it is a pipe or a device.", m_target.string());
        m_layout = WeightLayout::OneFile;
    }

    /// Returns the offset of each blob that went into the model file.
    std::vector<std::pair<BlobId, std::uint64_t>> writeBinary(PendingFile& modelFile) {
        m_proto = toProto(m_model);
        sortTensors();
        for (const auto& [location, tensors] : m_external)
            carryDataFile(location, tensors);
        writePackedFile();
        return ModelStream(m_model, m_proto).writeTo(modelFile, reporter());
    }

    void sortTensors() {
        std::vector<Marked> inlined;
        std::uint64_t modelSize = m_proto.ByteSizeLong();
        forEachTensor(m_proto, [&](onnx::TensorProto& tensor, TensorRole role) {
            const BlobId id = blobMarker(tensor);
            // Shape rules and runtimes read lists of sizes only from inside the model.
            const bool mayLeave =
                role == TensorRole::Weight && (tensor.data_type() != dtype::int64 || tensor.dims_size() > 1);
            if (!id) {
                if (mayLeave && byteCount(tensor.data_type(), dimsOf(tensor)) >= wire::smallPayload &&
                    dataProblem(m_model, tensor).empty())
                    inlined.push_back({&tensor});
                return;
            }
            const Blob& bytes = blob(id);
            if (!bytes.file && bytes.location && m_layout == WeightLayout::AsTheyAre) {
                keepBrokenReference(tensor, bytes);
                return;
            }
            bytes.requireReadable();
            m_total += bytes.length;
            if (bytes.location && m_layout == WeightLayout::OneFile) {
                tensor.clear_external_data();
                tensor.clear_data_location();
                setBlobMarker(tensor, id);
            } else if (bytes.location) {
                (m_layout == WeightLayout::DataFile ? m_packed : m_external[*bytes.location]).push_back({&tensor, id});
                return;
            }
            modelSize += bytes.length;
            if (role == TensorRole::Weight)
                inlined.push_back({&tensor, id});
        });
        if (modelSize > m_options.largestModelFile && m_layout == WeightLayout::OneFile)
            fail("Cannot write {} as one file: it would have {}, and protobuf reads no more than 2 GiB.",
                 m_target.string(), byteSize(modelSize));
        if (modelSize > m_options.largestModelFile || m_layout == WeightLayout::DataFile)
            m_packed.append_range(inlined);
    }

    /// In its own folder the reference may work again once the file is back. Anywhere else it would be a new fault.
    void keepBrokenReference(onnx::TensorProto& tensor, const Blob& bytes) {
        if (m_origin.parent_path() != m_folder)
            fail("Cannot write {}, because weights are missing. {} Save in the model's own folder to keep the "
                 "references to them.",
                 m_target.string(), bytes.problem);
        clearBlobMarker(tensor);
        m_usedDataFiles.insert(normalLocation(bytes.location.value_or("")));
        m_result.missingWeights = bytes.problem;
    }

    void place(const Marked& marked, const std::shared_ptr<const SourceFile>& file, const std::string& location,
               ByteRange range) {
        setExternalPlace(*marked.tensor, location, range.offset, range.length);
        m_usedDataFiles.insert(normalLocation(location));
        if (marked.blob)
            m_result.moved.emplace_back(marked.blob,
                                        Blob{file, range.offset, range.length, Blob::rawDataField, location});
    }

    ByteRange rangeOf(const Marked& marked) const { return {blob(marked.blob).offset, blob(marked.blob).length}; }

    /// Leaves a data file where it is, or else copies it as it is, or else hands its tensors to the packed file.
    void carryDataFile(const std::string& location, const std::vector<Marked>& tensors) {
        if (!leaveInPlace(location, tensors) && !copyWhole(location, tensors))
            m_packed.append_range(tensors);
    }

    /// A save over the same model writes only the weights that changed, while the others fill half of their file.
    bool leaveInPlace(const std::string& location, const std::vector<Marked>& tensors) {
        const fs::path path = m_folder / normalLocation(location);
        if (m_target != m_origin || !liesIn(path, m_folder) || m_names.belongsToAnother(normalLocation(location)))
            return false;
        std::vector<Marked> unchanged;
        std::vector<Marked> changed;
        std::uint64_t unchangedBytes = 0;
        for (const Marked& marked : tensors) {
            const Blob& bytes = blob(marked.blob);
            if (bytes.patch || !bytes.file->isAt(path)) {
                changed.push_back(marked);
                continue;
            }
            unchanged.push_back(marked);
            unchangedBytes += bytes.length;
        }
        if (!changed.empty() && unchangedBytes * 2 < fs::file_size(path))
            return false;
        for (const Marked& marked : unchanged)
            place(marked, blob(marked.blob).file, location, rangeOf(marked));
        m_packed.append_range(changed);
        return true;
    }

    bool copyWhole(const std::string& location, const std::vector<Marked>& tensors) {
        const std::shared_ptr<const SourceFile> source = blob(tensors.front().blob).file;
        std::set<ByteRange> parts;
        for (const Marked& marked : tensors) {
            if (blob(marked.blob).file != source || blob(marked.blob).patch)
                return false;
            parts.insert(rangeOf(marked));
        }
        const std::string name = normalLocation(location);
        // A weight that was removed or changed must not travel with the others.
        if (name.contains('/') || !m_names.isFree(name) || !holdsOnly(*source, parts))
            return false;
        PendingFile copy = newDataFile();
        copy.copy({.file = source, .length = source->size()}, reporter());
        const auto [file, givenName] = commitDataFile(copy, name);
        for (const Marked& marked : tensors)
            place(marked, file, givenName == name ? location : givenName, rangeOf(marked));
        return true;
    }

    void writePackedFile() {
        if (m_packed.empty())
            return;
        PendingFile packed = newDataFile();
        std::map<std::tuple<const SourceFile*, ByteRange, const BlobPatch*>, ByteRange> written;
        std::vector<ByteRange> ranges;
        for (const Marked& marked : m_packed) {
            // Tied weights share their bytes, and go on sharing them.
            const Blob& bytes = blob(marked.blob);
            const auto [entry, isNew] = written.try_emplace({bytes.file.get(), rangeOf(marked), bytes.patch.get()});
            if (isNew || !marked.blob)
                entry->second = pack(packed, marked);
            ranges.push_back(entry->second);
        }
        const auto [file, name] = commitDataFile(packed, m_names.next());
        for (const auto& [marked, range] : std::views::zip(m_packed, ranges))
            place(marked, file, name, range);
    }

    ByteRange pack(PendingFile& file, const Marked& marked) {
        // Runtimes map a tensor only if it starts on a page.
        constexpr std::uint64_t page = 4096;
        const Blob& bytes = blob(marked.blob);
        const std::uint64_t alignment =
            byteCount(marked.tensor->data_type(), dimsOf(*marked.tensor)) >= page ? page : 64;
        file.write(std::string((alignment - file.size() % alignment) % alignment, '\0'));
        const std::uint64_t offset = file.size();
        if (marked.blob && bytes.isRaw())
            file.copy(bytes, reporter());
        else
            file.write(loadTensor(m_model, *marked.tensor).bytes.view());
        if (!marked.blob)
            clearData(*marked.tensor);
        return {offset, file.size() - offset};
    }

    /// It gets the permissions that the model file gets.
    PendingFile newDataFile() const { return PendingFile(m_target, PendingFile::Kind::SameModel); }

    /// Under `name`, or under a later one if another save has taken that meanwhile.
    std::pair<std::shared_ptr<const SourceFile>, std::string> commitDataFile(PendingFile& pending, std::string name) {
        std::shared_ptr<const SourceFile> file = pending.commitIfFree(m_folder / name);
        while (!file) {
            name = m_names.next();
            file = pending.commitIfFree(m_folder / name);
        }
        m_newDataFiles.push_back(m_folder / name);
        return {file, name};
    }

    const Model& m_model;
    fs::path m_target;
    fs::path m_folder;
    fs::path m_origin;
    const SaveOptions& m_options;
    WeightLayout m_layout;
    DataFileNames m_names;
    onnx::ModelProto m_proto;
    std::map<std::string, std::vector<Marked>> m_external;
    std::vector<Marked> m_packed;
    std::set<std::string> m_usedDataFiles;
    std::vector<fs::path> m_newDataFiles;
    std::uint64_t m_total = 1;
    std::uint64_t m_copied = 0;
    SaveResult m_result;
};

} // namespace

SaveResult saveModel(const Model& model, const fs::path& target, const SaveOptions& options) {
    if (!target.has_filename())
        fail("Cannot write \"{}\": that is not the name of a file.", target.string());
    return Saver(model, target, options).save();
}

} // namespace graft

#include "core/io/save.h"

#include "core/io/onnx_text.h"
#include "core/model/text.h"

#include "core/io/data_ledger.h"
#include "core/io/external_data.h"
#include "core/io/model_stream.h"
#include "core/io/model_text.h"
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

bool isTaken(const fs::path& path) {
    std::error_code absent;
    return fs::exists(fs::symlink_status(path, absent));
}

void clearData(onnx::TensorProto& tensor) {
    tensor.clear_raw_data();
    tensor.clear_float_data();
    tensor.clear_double_data();
    tensor.clear_int32_data();
    tensor.clear_int64_data();
    tensor.clear_uint64_data();
}

SaveResult saveText(const Model& model, const fs::path& target) {
    writeFile(target, modelFileText(model, target));
    return {std::make_shared<const SourceFile>(target)};
}

class Saver {
public:
    Saver(const Model& model, const fs::path& target, const SaveOptions& options)
        : m_model(model),
          m_target(entryOf(target)),
          m_folder(m_target.parent_path()),
          m_origin(options.origin.empty() ? fs::path() : entryOf(options.origin)),
          m_options(options),
          m_proto(toProto(model)) {}

    SaveResult save() {
        for (BlobId id{0}; id.index < m_model.blobCount(); ++id.index)
            if (blob(id).location && blob(id).file && blob(id).file->isAt(m_target))
                fail("Cannot write {}: it is a data file that holds the model's weights.", m_target.string());
        PendingFile modelFile(m_target);
        DataLedger ledger(m_target);
        auto cleanUp = qScopeGuard([this] {
            std::error_code ignored;
            for (const fs::path& path : m_result.dataFiles)
                fs::remove(path, ignored);
        });

        sortTensors();
        for (const auto& [location, tensors] : m_external)
            carryDataFile(location, tensors);
        writePackedFile();
        const auto offsets = ModelStream(m_model, m_proto).writeTo(modelFile, reporter());
        m_options.progress.check();
        modelFile.commit();
        cleanUp.dismiss();

        m_result.file = std::make_shared<const SourceFile>(m_target);
        for (const auto& [id, offset] : offsets)
            m_result.moved.emplace_back(id, Blob{m_result.file, offset, blob(id).length, blob(id).field});
        ledger.update(m_kept, m_result.dataFiles);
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
            if (!bytes.file && m_options.layout == WeightLayout::AsTheyAre) {
                keepBrokenReference(tensor, bytes);
                return;
            }
            bytes.requireReadable();
            m_total += bytes.length;
            if (bytes.location && m_options.layout == WeightLayout::OneFile) {
                tensor.clear_external_data();
                tensor.clear_data_location();
                setBlobMarker(tensor, id);
            } else if (bytes.location) {
                (m_options.layout == WeightLayout::DataFile ? m_packed : m_external[*bytes.location])
                    .push_back({&tensor, id});
                return;
            }
            modelSize += bytes.length;
            if (role == TensorRole::Weight)
                inlined.push_back({&tensor, id});
        });
        if (modelSize > m_options.largestModelFile && m_options.layout == WeightLayout::OneFile)
            fail("Cannot write {} as one file: it would have {}, and protobuf reads no more than 2 GiB.",
                 m_target.string(), byteSize(modelSize));
        if (modelSize > m_options.largestModelFile || m_options.layout == WeightLayout::DataFile)
            m_packed.append_range(inlined);
    }

    /// In its own folder the reference may work again once the file is back. Anywhere else it would be a new fault.
    void keepBrokenReference(onnx::TensorProto& tensor, const Blob& bytes) {
        if (m_origin.parent_path() != m_folder)
            fail("Cannot write {}, because weights are missing. {} Save in the model's own folder to keep the "
                 "references to them.",
                 m_target.string(), bytes.problem);
        clearBlobMarker(tensor);
        m_kept.push_back((m_folder / bytes.location.value_or("")).lexically_normal());
        m_result.missingWeights = bytes.problem;
    }

    void place(const Marked& marked, const Blob& where) {
        setExternalPlace(*marked.tensor, where.location.value_or(""), where.offset, where.length);
        if (marked.blob)
            m_result.moved.emplace_back(marked.blob, where);
    }

    /// Leaves a data file where it is, or else copies it as it is, or else hands its tensors to the packed file.
    void carryDataFile(const std::string& location, const std::vector<Marked>& tensors) {
        const std::shared_ptr<const SourceFile> source = blob(tensors.front().blob).file;
        const fs::path path = (m_folder / location).lexically_normal();
        const bool oneFile = std::ranges::all_of(tensors, [&](const Marked& m) { return blob(m.blob).file == source; });
        std::shared_ptr<const SourceFile> carried;
        if (oneFile && m_target == m_origin && source->isAt(path) && liesIn(path, m_folder)) {
            m_kept.push_back(path);
            carried = source;
        } else if (oneFile && path != m_target && path.parent_path() == m_folder && !isTaken(path) &&
                   fills(*source, tensors)) {
            PendingFile copy(path);
            copy.copy(*source, 0, source->size(), reporter());
            carried = finish(copy, path);
        } else {
            m_packed.append_range(tensors);
            return;
        }
        for (const Marked& marked : tensors)
            place(marked, {carried, blob(marked.blob).offset, blob(marked.blob).length, Blob::rawDataField, location});
    }

    /// Whether the file holds nothing but these tensors and the padding between them. A removed weight must not travel.
    bool fills(const SourceFile& file, const std::vector<Marked>& tensors) const {
        constexpr std::uint64_t widestPadding = 1 << 16;
        std::uint64_t used = 0;
        for (const Marked& marked : tensors)
            used += blob(marked.blob).length;
        std::size_t known = 0;
        for (BlobId id{0}; id.index < m_model.blobCount(); ++id.index)
            known += blob(id).file.get() == &file ? 1 : 0;
        return known <= tensors.size() && file.size() <= used + widestPadding * tensors.size();
    }

    void writePackedFile() {
        if (m_packed.empty())
            return;
        const std::string name = m_target.filename().string();
        std::string location = name + ".data";
        for (int number = 1; isTaken(m_folder / location); ++number)
            location = formatted("{}.{}.data", name, number);

        PendingFile file(m_folder / location);
        std::map<std::tuple<const SourceFile*, std::uint64_t, std::uint64_t>, Blob> written;
        std::vector<Blob> places;
        for (const Marked& marked : m_packed) {
            // Tied weights share their bytes, and go on sharing them.
            const Blob& bytes = blob(marked.blob);
            const auto [entry, isNew] = written.try_emplace({bytes.file.get(), bytes.offset, bytes.length});
            if (isNew || !marked.blob)
                entry->second = pack(file, marked);
            places.push_back(entry->second);
        }
        const std::shared_ptr<const SourceFile> packed = finish(file, m_folder / location);
        for (std::size_t i = 0; i < places.size(); ++i)
            place(m_packed[i], {packed, places[i].offset, places[i].length, Blob::rawDataField, location});
    }

    Blob pack(PendingFile& file, const Marked& marked) {
        // Runtimes map a tensor only if it starts on a page.
        constexpr std::uint64_t page = 4096;
        const Blob& bytes = blob(marked.blob);
        const std::uint64_t alignment =
            byteCount(marked.tensor->data_type(), dimsOf(*marked.tensor)) >= page ? page : 64;
        file.write(std::string((alignment - file.size() % alignment) % alignment, '\0'));
        const std::uint64_t offset = file.size();
        if (marked.blob && bytes.isRaw())
            file.copy(*bytes.file, bytes.offset, bytes.length, reporter());
        else
            file.write(loadTensor(m_model, *marked.tensor).bytes.view());
        if (!marked.blob)
            clearData(*marked.tensor);
        return {.offset = offset, .length = file.size() - offset};
    }

    std::shared_ptr<const SourceFile> finish(PendingFile& file, const fs::path& path) {
        file.commit();
        m_result.dataFiles.push_back(path);
        return std::make_shared<const SourceFile>(path);
    }

    const Model& m_model;
    fs::path m_target;
    fs::path m_folder;
    fs::path m_origin;
    const SaveOptions& m_options;
    onnx::ModelProto m_proto;
    std::map<std::string, std::vector<Marked>> m_external;
    std::vector<Marked> m_packed;
    std::vector<fs::path> m_kept;
    std::uint64_t m_total = 1;
    std::uint64_t m_copied = 0;
    SaveResult m_result;
};

} // namespace

SaveResult saveModel(const Model& model, const fs::path& target, const SaveOptions& options) {
    if (!target.has_filename())
        fail("Cannot write \"{}\": that is not the name of a file.", target.string());
    return isTextModel(target) ? saveText(model, target) : Saver(model, target, options).save();
}

} // namespace graft

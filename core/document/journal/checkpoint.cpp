#include "core/document/journal/checkpoint.h"

#include "core/io/cbor.h"
#include "core/io/scanner.h"
#include "core/model/importer.h"
#include "core/model/proto_walk.h"

#include <QCborArray>
#include <QCborMap>
#include <onnx/onnx_pb.h>

#include <map>

namespace graft::journal {
using namespace Qt::StringLiterals;

namespace {

Blob restoreBlob(const QCborValue& map, std::map<std::string, std::shared_ptr<const SourceFile>>& files) {
    const auto text = [&map](QLatin1StringView key) { return map[key].toByteArray().toStdString(); };
    const auto size = [&map](QLatin1StringView key) { return static_cast<std::uint64_t>(integerOf(map[key])); };
    Blob blob{nullptr,      size("offset"_L1), size("length"_L1), static_cast<int>(size("field"_L1)),
              std::nullopt, text("problem"_L1)};
    if (map["location"_L1].isByteArray())
        blob.location = text("location"_L1);
    const std::string path = text("path"_L1);
    if (path.empty() && blob.problem.empty())
        fail("The recovery file is damaged.");
    if (path.empty())
        return blob;
    try {
        std::shared_ptr<const SourceFile>& file = files[path];
        if (!file)
            file = std::make_shared<const SourceFile>(path);
        if (file->stamp() != FileStamp{size("size"_L1), integerOf(map["modified"_L1])})
            fail("{} has changed since these edits were made, so the weights that were in it are lost.", path);
        if (blob.offset > file->stamp().size || blob.length > file->stamp().size - blob.offset)
            fail("The recovery file is damaged: it puts a weight beyond the end of {}.", path);
        blob.file = file;
    } catch (const Error& error) {
        blob.problem = error.what();
    }
    return blob;
}

} // namespace

Model readCheckpoint(const QByteArray& bytes) {
    const QCborValue map = QCborValue::fromCbor(bytes);
    onnx::ModelProto proto;
    if (!parseModel(map["model"_L1].toByteArray().toStdString(), proto) || !proto.has_graph())
        fail("The recovery file is damaged.");
    Model model;
    const QCborArray blobs = map["blobs"_L1].toArray();
    std::map<std::string, std::shared_ptr<const SourceFile>> files;
    qsizetype next = 0;
    forEachTensor(proto, [&](onnx::TensorProto& tensor, TensorRole) {
        if (const QCborValue entry = blobs.at(next++); entry.isMap())
            setBlobMarker(tensor, model.addBlob(restoreBlob(entry, files)));
    });
    return modelFromProto(std::move(proto), std::move(model));
}

} // namespace graft::journal

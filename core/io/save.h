#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

enum class WeightLayout : std::uint8_t { AsTheyAre, OneFile, DataFile };

struct SaveOptions {
    /// The file that the model was read from. Saving over it leaves its data files alone.
    std::filesystem::path origin;
    /// A model file that would be larger sends its weights to a data file. Protobuf reads no more than 2 GiB.
    std::uint64_t largestModelFile = (std::uint64_t{1} << 31) - (std::uint64_t{64} << 20);
    Progress progress;
    WeightLayout layout = WeightLayout::AsTheyAre;
    /// Hears the stamp of the new model file just before that replaces the old one.
    std::function<void(const FileStamp&)> beforeCommit;
};

struct SaveResult {
    /// Null if the model went to a pipe or a device.
    std::shared_ptr<const SourceFile> file;
    /// Where the weights now lie. An open model should follow them with Model::moveBlob.
    std::vector<std::pair<BlobId, Blob>> moved;
    /// Why some weights were saved as references that lead nowhere, as they were opened. Else empty.
    std::string missingWeights;
    /// Sentences on the data files that the replaced model named and the new one does not. Else empty.
    std::string unusedDataFiles;
};

/// Writes the model as it is, or as text if the name says so. The one commit point is the rename of the model file:
/// whatever fails before it, the old model is untouched. No other file is ever replaced or deleted.
SaveResult saveModel(const Model& model, const std::filesystem::path& target, const SaveOptions& options = {});

} // namespace graft

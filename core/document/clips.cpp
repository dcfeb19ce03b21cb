#include "core/document/clips.h"

#include "core/edit/command.h"
#include "core/edit/command_line.h"
#include "core/io/external_data.h"
#include "core/io/onnx_text.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/io/state_folder.h"
#include "core/model/export.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"

#include <QUuid>
#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;
namespace {

bool hasLargeTensor(onnx::ModelProto& proto) {
    bool found = false;
    forEachTensor(proto, [&found](onnx::TensorProto& tensor, TensorRole) {
        found = found || elementCount(dimsOf(tensor)) > maxElementsShown;
    });
    return found;
}

/// Those that are a month older than now and than every journal and kept recipe, which might name them.
void removeOldClips(const fs::path& folder) {
    std::error_code ignored;
    auto limit = fs::file_time_type::clock::now();
    for (const char* name : {"recovery", "recipes"})
        for (const fs::directory_entry& entry : fs::directory_iterator(stateFolder(name), ignored))
            limit = std::min(limit, entry.last_write_time(ignored));
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
        if (entry.last_write_time(ignored) < limit - std::chrono::days(30))
            fs::remove(entry.path(), ignored);
}

} // namespace

std::string clipText(const Model& clip) {
    try {
        onnx::ModelProto proto = toProto(clip);
        return (hasLargeTensor(proto)
                    ? "# Large weights are left out, as {}. The Graft that copied them pastes them whole.\n"
                    : "") +
               toText(clip, proto, maxElementsShown);
    } catch (const Error& error) {
        return formatted("# {}\n", error.what());
    }
}

Words pasteArguments(const Model& clip, const Progress& progress) {
    constexpr std::size_t longestText = 2000;
    bool hasNotes = false;
    toGraphProto(clip, clip.main(), [&hasNotes](NodeId, onnx::NodeProto& node) {
        hasNotes = hasNotes || !node.doc_string().empty() || !node.metadata_props().empty();
    });
    if (std::string text = clipText(clip); !hasNotes && !text.starts_with('#') && text.size() <= longestText)
        return {std::move(text)};
    const fs::path folder = stateFolder("clips");
    removeOldClips(folder);
    const fs::path path = folder / (QUuid::createUuid().toString(QUuid::Id128).left(12).toStdString() + ".onnx");
    saveModel(clip, path, {.progress = progress});
    return {"--file", path.string()};
}

void writeRecipe(const fs::path& path, const std::vector<std::string>& lines) {
    const fs::path folder = fs::absolute(path).parent_path();
    const auto place = [&](fs::path named) {
        if (liesIn(named, stateFolder("clips"))) {
            const fs::path copy = folder / formatted("{}-{}", path.stem().string(), named.filename().string());
            saveModel(openModel(named).model, copy);
            named = copy;
        }
        const fs::path relative = named.lexically_normal().lexically_relative(folder);
        return relative.empty() || *relative.begin() == ".." ? named : relative;
    };
    std::string text;
    for (const std::string& line : lines)
        text += joinWords(withPaths(splitWords(line), place)) + "\n";
    writeFile(path, text);
}

} // namespace graft

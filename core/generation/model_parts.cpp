#include "core/generation/model_parts.h"

#include "core/base/text.h"
#include "core/infer/symbols.h"
#include "core/io/open.h"
#include "core/samples/input_conventions.h"

#include <QRegularExpression>

namespace graft {
namespace fs = std::filesystem;
namespace {

bool hasInput(const Model& model, const std::function<bool(const std::string&)>& isWanted) {
    return std::ranges::any_of(requiredInputs(model),
                               [&](ValueId id) { return isWanted(lowerCase(model.value(id).name)); });
}

bool takesEncoderStates(const Model& model) {
    return hasInput(model, [](const std::string& name) { return name.starts_with("encoder_hidden"); });
}

bool takesEncoderCache(const Model& model) {
    return hasInput(model,
                    [](const std::string& name) { return name.starts_with("past") && name.contains("encoder"); });
}

bool takesPast(const Model& model) {
    return hasInput(
        model, [](const std::string& name) { return conventionOf(name).meaning == InputConvention::Meaning::Past; });
}

bool isMerged(const Model& model) {
    return hasInput(model, [](const std::string& name) { return name == "use_cache_branch"; });
}

bool isNamedAsEncoder(const fs::path& path) {
    return path.filename().string().contains("encoder");
}

/// Finds the files of one export, and prefers those of the same precision as the given one.
class Siblings {
public:
    Siblings(const fs::path& path, const Progress& progress) : m_path(path), m_progress(progress) {
        static const QRegularExpression name("^(.*?)(?:encoder|decoder(?:_with_past)?)(_model)?(?:_merged)?(.*)$");
        const QRegularExpressionMatch match = name.match(QString::fromStdString(path.filename().string()));
        if (match.hasMatch())
            m_own = {match.captured(1).toStdString(), match.captured(2).toStdString(), match.captured(3).toStdString()};
    }

    /// `role` is "encoder", "decoder" or "decoder_with_past". Empty if there is no such file.
    fs::path find(std::string_view role, bool isMerged = false) const {
        for (const Naming& naming : {m_own, Naming()}) {
            fs::path path = m_path.parent_path() / formatted("{}{}{}{}{}", naming.start, role, naming.middle,
                                                             isMerged ? "_merged" : "", naming.end);
            if (std::error_code absent; path.filename() != m_path.filename() && fs::is_regular_file(path, absent))
                return path;
        }
        return {};
    }

    std::optional<ModelParts::Part> open(std::string_view role, bool isMerged = false) const {
        const fs::path path = find(role, isMerged);
        return path.empty() ? std::nullopt : std::optional(ModelParts::Part{openModel(path, m_progress).model});
    }

    ModelParts::Part require(std::string_view role) const {
        std::optional<ModelParts::Part> part = open(role);
        if (!part)
            fail("{} is one part of an encoder and its decoder, and there is no {}_model.onnx beside it.",
                 m_path.string(), role);
        return std::move(*part);
    }

private:
    struct Naming {
        std::string start;
        std::string middle = "_model";
        std::string end = ".onnx";
    };

    fs::path m_path;
    Progress m_progress;
    Naming m_own;
};

} // namespace

bool isDecoderOfPair(const Model& model) {
    return takesEncoderStates(model) || takesEncoderCache(model);
}

bool isPartOfPair(const Model& model, const fs::path& path) {
    const Siblings siblings(path, {});
    if (isDecoderOfPair(model))
        return !siblings.find("encoder").empty();
    return isNamedAsEncoder(path) && (!siblings.find("decoder").empty() || !siblings.find("decoder", true).empty());
}

ModelParts ModelParts::around(const Model& model, const fs::path& path, const Progress& progress) {
    const Siblings siblings(path, progress);
    const Part own{model, true};
    ModelParts parts{.decoder = own};
    if (takesEncoderCache(model) && !isMerged(model)) {
        parts.decoder = siblings.require("decoder");
        parts.laterDecoder = own;
    } else if (!takesEncoderStates(model) && isNamedAsEncoder(path)) {
        parts.encoder = own;
        std::optional<Part> merged = siblings.open("decoder", true);
        parts.decoder = merged ? std::move(*merged) : siblings.require("decoder");
    }
    if (!parts.encoder && takesEncoderStates(parts.decoder.model))
        parts.encoder = siblings.require("encoder");
    const bool isNamedAsPart = parts.encoder || path.filename().string().contains("decoder");
    if (!parts.laterDecoder && isNamedAsPart && !takesPast(parts.decoder.model))
        parts.laterDecoder = siblings.open("decoder_with_past");
    return parts;
}

fs::path modelFileIn(const fs::path& path) {
    if (!fs::is_directory(path))
        return path;
    for (const fs::path& folder : {path, path / "onnx"})
        for (const char* name : {"model.onnx", "decoder_model_merged.onnx", "decoder_model.onnx"})
            if (fs::exists(folder / name))
                return folder / name;
    fail("{} is a folder with no model.onnx or decoder_model.onnx in it.", path.string());
}

} // namespace graft

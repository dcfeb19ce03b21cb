#include "core/compare/module_scopes.h"

#include "core/base/text.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// From the outermost module of a node to its own: "layer1", "layer1.0", "layer1.0.conv1".
using ModulePaths = std::vector<std::string>;

/// The dynamo exporter writes "full.name: Class" for each module, and the op last.
ModulePaths pathsInNamespace(std::string_view text) {
    ModulePaths paths;
    for (const std::string_view part : splitList(text.substr(0, text.rfind('/')), '/'))
        if (const std::string_view path = part.substr(0, part.find(':')); !path.empty())
            paths.emplace_back(path);
    return paths;
}

/// The TorchScript exporter writes "/layer1/layer1.0/conv1/Conv": a numbered module repeats the name of its list.
ModulePaths pathsInName(std::string_view name) {
    ModulePaths paths;
    std::string path;
    std::string_view previous;
    const std::size_t lastSlash = name.rfind('/');
    for (const std::string_view part :
         splitList(name.substr(0, lastSlash == std::string_view::npos ? 0 : lastSlash), '/')) {
        if (part.empty())
            continue;
        const bool repeats =
            !previous.empty() && part.starts_with(previous) && part.substr(previous.size()).starts_with('.');
        if (!path.empty() && !repeats)
            path += '.';
        path += repeats ? part.substr(previous.size()) : part;
        previous = part;
        paths.push_back(path);
    }
    return paths;
}

ModulePaths pathsOf(const Node& node) {
    for (const onnx::StringStringEntryProto& entry : node.proto->metadata_props())
        if (entry.key() == "namespace")
            return pathsInNamespace(entry.value());
    return pathsInName(node.name());
}

/// Turns the paths of the export into those of the recording.
struct Rerooting {
    std::string dropped;
    std::string added;

    std::string of(const std::string& path) const {
        return path.starts_with(dropped) ? added + path.substr(dropped.size()) : "";
    }
};

/// The starts of a path that end in a dot, up to a few levels, and the empty one.
void addRoots(const std::string& path, std::set<std::string>& roots) {
    constexpr int maxLevels = 2;
    std::size_t end = 0;
    for (int level = 0; level <= maxLevels; ++level) {
        roots.insert(path.substr(0, end));
        end = path.find('.', end) + 1;
    }
}

Rerooting bestRerooting(const std::set<std::string>& exported, const std::set<std::string>& recorded) {
    std::set<std::string> exportedRoots;
    std::set<std::string> recordedRoots;
    for (const std::string& path : exported)
        addRoots(path, exportedRoots);
    for (const std::string& path : recorded)
        addRoots(path, recordedRoots);
    // No change comes first, and so wins a tie.
    std::vector<Rerooting> options;
    options.reserve(exportedRoots.size() + recordedRoots.size() + 1);
    options.emplace_back();
    for (const std::string& root : exportedRoots)
        options.push_back({.dropped = root});
    for (const std::string& root : recordedRoots)
        options.push_back({.added = root});
    return std::ranges::max(options, {}, [&](const Rerooting& option) {
        return std::ranges::count_if(exported,
                                     [&](const std::string& path) { return recorded.contains(option.of(path)); });
    });
}

} // namespace

bool hasModuleScope(const Node& node) {
    return !pathsOf(node).empty();
}

std::map<std::string, std::vector<ValueId>> outputsOfModules(const Model& model, const std::set<std::string>& modules) {
    std::unordered_map<NodeId, ModulePaths> pathsByNode;
    std::set<std::string> exported;
    for (const NodeId id : model.nodes(model.main()))
        exported.insert_range(pathsByNode[id] = pathsOf(model.node(id)));
    const Rerooting rerooting = bestRerooting(exported, modules);

    std::map<std::string, std::vector<ValueId>> outputs;
    for (const NodeId id : model.nodes(model.main())) {
        for (const std::string& path : pathsByNode[id]) {
            const auto isOutside = [&](const Use& use) { return !std::ranges::contains(pathsByNode[use.node], path); };
            for (const ValueId value : model.node(id).outputs) {
                const bool leaves =
                    value && (!model.returnedBy(value).empty() || std::ranges::any_of(model.uses(value), isOutside));
                if (leaves && modules.contains(rerooting.of(path)))
                    outputs[rerooting.of(path)].push_back(value);
            }
        }
    }
    return outputs;
}

} // namespace graft

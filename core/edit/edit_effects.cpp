#include "core/edit/edit_effects.h"

#include "core/base/text.h"
#include "core/infer/symbols.h"
#include "core/model/type_text.h"

#include <map>

namespace graft {
namespace {

using OpTally = std::map<std::string, std::size_t>;

/// "Adds 30 Attention, 2 Mul and 3 more nodes". It adds no line if there is no node.
void addTallyLine(std::vector<std::string>& lines, std::string_view verb, const OpTally& tally) {
    constexpr std::size_t maxNamed = 5;
    if (tally.empty())
        return;
    std::vector<std::pair<std::string, std::size_t>> ops(tally.begin(), tally.end());
    std::ranges::stable_sort(ops, std::greater(), [](const auto& op) { return op.second; });
    const std::string named = joined(ops | std::views::take(maxNamed), ", ",
                                     [](const auto& op) { return formatted("{} {}", op.second, op.first); });
    std::size_t others = 0;
    for (const auto& [op, count] : ops | std::views::drop(maxNamed))
        others += count;
    lines.push_back(formatted("{} {}{}", verb, named, others > 0 ? " and " + counted(others, "other node") : ""));
}

void addNodeLines(std::vector<std::string>& lines, const Model& before, const Model& after, const ChangeSet& changes) {
    OpTally added;
    OpTally removed;
    OpTally changed;
    for (const NodeId id : changes.nodes) {
        if (before.has(id) && after.has(id)) {
            const Node& old = before.node(id);
            if (old.proto != after.node(id).proto || old.inputs != after.node(id).inputs)
                ++changed[old.opType()];
        } else if (after.has(id)) {
            ++added[after.node(id).opType()];
        } else if (before.has(id)) {
            ++removed[before.node(id).opType()];
        }
    }
    addTallyLine(lines, "Adds", added);
    addTallyLine(lines, "Removes", removed);
    addTallyLine(lines, "Changes", changed);
}

/// The type of each input and output, under a title such as `output "logits"`.
std::map<std::string, std::string> portTypesOf(const InferredModel& inferred) {
    std::map<std::string, std::string> types;
    const auto add = [&](std::string_view kind, ValueId id) {
        types[formatted("{} \"{}\"", kind, inferred.model.value(id).name)] = typeText(inferred.shapes.type(id));
    };
    for (const ValueId id : requiredInputs(inferred.model))
        add("input", id);
    for (const Port& port : inferred.model.graph(inferred.model.main()).outputs)
        add("output", port.value);
    return types;
}

std::vector<std::string> portLines(const InferredModel& before, const InferredModel& after) {
    const std::map<std::string, std::string> oldTypes = portTypesOf(before);
    const std::map<std::string, std::string> newTypes = portTypesOf(after);
    std::vector<std::string> lines;
    for (const auto& [port, type] : newTypes) {
        const auto old = oldTypes.find(port);
        if (old == oldTypes.end())
            lines.push_back(formatted("Adds the {}: {}", port, type));
        else if (old->second != type)
            lines.push_back(formatted("Changes the {}: {} → {}", port, old->second, type));
    }
    for (const auto& [port, type] : oldTypes)
        if (!newTypes.contains(port))
            lines.push_back("Removes the " + port);
    return lines;
}

} // namespace

std::vector<std::string> effectsOfEdit(const InferredModel& before, const InferredModel& after,
                                       const ChangeSet& changes) {
    constexpr std::size_t maxPortLines = 4;
    std::vector<std::string> lines;
    addNodeLines(lines, before.model, after.model, changes);
    const std::vector<std::string> ports = portLines(before, after);
    lines.append_range(ports | std::views::take(maxPortLines));
    if (ports.size() > maxPortLines)
        lines.push_back(formatted("The same for {} more of the inputs and outputs", ports.size() - maxPortLines));
    return lines;
}

} // namespace graft

#include "core/edit/invocation.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/ops/catalogue.h"

namespace graft {

Words Invocation::all(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? Words() : found->second;
}

std::string Invocation::option(std::string_view name) const {
    const Words values = all(name);
    return values.empty() ? std::string() : values.back();
}

Words Invocation::list(std::string_view option) const {
    Words items;
    for (const std::string& text : all(option)) {
        if (!model.hasValueNamed(text) && !model.hasNodeNamed(text))
            items.append_range(splitList(text) | std::ranges::to<Words>());
        else
            items.push_back(text);
    }
    return items;
}

int Invocation::integer(std::size_t place) const {
    return parseNumber<int>(arguments.at(place)).value_or(0);
}

double Invocation::number(std::size_t place) const {
    return parseNumber<double>(arguments.at(place)).value_or(0);
}

std::vector<NodeId> Invocation::selection(std::size_t first) const {
    std::vector<NodeId> nodes;
    for (const std::string& reference : arguments | std::views::drop(first)) {
        const NodeId id = nodes.emplace_back(node(reference));
        if (model.node(id).graph != model.node(nodes.front()).graph)
            fail("{} and {} lie in different graphs.", describe(model, nodes.front()), describe(model, id));
    }
    std::ranges::sort(nodes, {}, [this](NodeId id) { return model.node(id).order; });
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    return nodes;
}

NodeId Invocation::node(std::string_view reference) const {
    return findNode(model, graph, reference);
}

ValueId Invocation::value(std::string_view reference) const {
    return findValue(model, graph, reference);
}

ValueId Invocation::value(std::string_view reference, GraphId viewer) const {
    return findValue(model, viewer, reference);
}

ValueId Invocation::input(std::string_view reference) const {
    const ValueId id = value(reference);

    if (model.isInput(id) && model.value(id).isWeight())
        fail("The input \"{}\" has a default value. weight-to-input takes that away.", reference);
    if (!model.graph(model.main()).inputs.contains(id))
        fail("\"{}\" is not an input of the model, whose inputs are: {}.", reference,
             joined(requiredInputs(model) | std::views::take(20), ", ",
                    [this](ValueId each) { return model.value(each).name; }));
    return id;
}

std::size_t Invocation::inputSlot(NodeId id, std::string_view reference) const {
    const Node& record = model.node(id);
    const Shared<OpDef> op = findOp(model, record);
    // One past the last input, so that a variadic or unknown op can grow.
    const std::size_t slots =
        std::max(record.inputs.size() + 1, op ? std::max(op->inputs.size() + 1, op->minInputs) : 0);
    Words labels;
    for (std::size_t slot = 0; slot < slots && (!op || op->input(slot) || slot < record.inputs.size()); ++slot)
        labels.push_back(inputLabel(op.get(), slot));
    if (const auto number = parseNumber<std::size_t>(reference); number && *number < labels.size())
        return *number;
    auto found = std::ranges::find(labels, reference);
    if (found == labels.end())
        found = std::ranges::find(labels, lowerCase(reference), lowerCase);
    if (found == labels.end())
        fail("{} has no input \"{}\". It has {}, which also go by their numbers from 0.", describe(model, id),
             reference, labels.empty() ? "none" : joined(labels, ", "));
    return static_cast<std::size_t>(found - labels.begin());
}

} // namespace graft

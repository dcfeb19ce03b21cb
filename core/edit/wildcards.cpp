#include "core/edit/wildcards.h"

#include "core/base/text.h"
#include "core/model/naming.h"

#include <QRegularExpression>

namespace graft {
namespace {

bool hasWildcard(const std::string& word) {
    return word.contains('*') || word.contains('?');
}

class Wildcard {
public:
    /// Brackets are common in names, and so stand for themselves.
    explicit Wildcard(std::string_view pattern) {
        QString text = QRegularExpression::escape(QString::fromUtf8(pattern));
        text.replace("\\*", ".*").replace("\\?", ".");
        m_expression.setPattern(QRegularExpression::anchoredPattern(text));
    }

    bool matches(const std::string& name) const {
        return !name.empty() && m_expression.match(QString::fromStdString(name)).hasMatch();
    }

private:
    QRegularExpression m_expression;
};

Words matchingNodes(const Model& model, GraphId graph, std::string_view pattern) {
    const bool isByOutput = pattern.starts_with('@');
    const Wildcard wildcard(pattern.substr(isByOutput ? 1 : 0));
    const auto isMatchingValue = [&](ValueId id) { return id && wildcard.matches(model.value(id).name); };
    Words references;
    for (const NodeId id : model.nodes(graph)) {
        const Node& node = model.node(id);
        if (isByOutput ? std::ranges::any_of(node.outputs, isMatchingValue) : wildcard.matches(node.name()))
            references.push_back(nodeReference(model, id));
    }
    return references;
}

/// The values of a graph that a parameter of this kind may name.
std::vector<ValueId> candidateValues(const Model& model, GraphId graph, Parameter::Type kind) {
    std::vector<ValueId> values;
    const Graph& record = model.graph(graph);
    if (kind == Parameter::Type::Output)
        return {std::from_range, record.outputs.toVector() | std::views::transform(&Port::value)};
    for (const Port& input : record.inputs)
        if (kind != Parameter::Type::Weight && !model.value(input.value).isWeight())
            values.push_back(input.value);
    if (kind == Parameter::Type::Weight)
        values.append_range(record.initializers);
    for (const NodeId id : model.nodes(graph))
        if (kind == Parameter::Type::Value || (kind == Parameter::Type::Weight && model.node(id).is("Constant")))
            values.append_range(model.node(id).outputs);
    return values;
}

Words matchingValues(const Model& model, GraphId graph, std::string_view pattern, Parameter::Type kind) {
    const Wildcard wildcard(pattern);
    Words references;
    for (const ValueId id : candidateValues(model, graph, kind))
        if (id && wildcard.matches(model.value(id).name))
            references.push_back(valueReference(model, id));
    return references;
}

Words expandedWords(const Invocation& call, const Parameter& parameter, std::span<const std::string> words) {
    const bool takesNodes = parameter.type == Parameter::Type::Node;
    const auto isName = [&](const std::string& word) {
        if (takesNodes && word.starts_with('@') && call.model.hasValueNamed(word.substr(1)))
            return true;
        return takesNodes ? call.model.hasNodeNamed(word) : call.model.hasValueNamed(word);
    };
    Words expanded;
    for (const std::string& word : words) {
        if (!hasWildcard(word) || isName(word)) {
            expanded.push_back(word);
            continue;
        }
        const GraphId graph = call.graphOrMain();
        const Words names = takesNodes ? matchingNodes(call.model, graph, word)
                                       : matchingValues(call.model, graph, word, parameter.type);
        if (names.empty())
            fail("No {} of the graph {} matches \"{}\".", lowerCase(parameter.name), graphPath(call.model, graph),
                 word);
        expanded.append_range(names);
    }
    return expanded;
}

bool takesSeveralNames(const Parameter& parameter) {
    return parameter.repeats && (parameter.type == Parameter::Type::Node || parameter.isValue());
}

} // namespace

void expandWildcards(const Command& command, Invocation& call) {
    const bool endsInNames = !command.parameters.empty() && takesSeveralNames(command.parameters.back());
    if (endsInNames && std::ranges::any_of(call.arguments, hasWildcard)) {
        const std::size_t first = command.parameters.size() - 1;
        const Words names = expandedWords(call, command.parameters.back(), std::span(call.arguments).subspan(first));
        call.arguments.resize(first);
        call.arguments.append_range(names);
    }
    for (const CommandOption& option : command.options) {
        if (takesSeveralNames(option.value) && std::ranges::any_of(call.all(option.name), hasWildcard))
            call.options[std::string(option.name)] = expandedWords(call, option.value, call.list(option.name));
    }
}

} // namespace graft

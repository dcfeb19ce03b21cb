#include "core/check/checks.h"
#include "core/check/quantization_faults.h"
#include "core/model/naming.h"

namespace graft {

Problems findProblems(const Model& model, const Shapes& shapes, const Progress& progress) {
    Problems problems;
    explainFaults(model, shapes, problems, progress);
    checkStructure(model, problems, progress);
    checkValues(model, shapes, problems, progress);
    checkQuantization(model, shapes, problems);
    std::ranges::stable_sort(problems, {}, [&model](const Problem& problem) {
        return std::tuple(problem.severity, graphOf(model, problem),
                          problem.node ? model.node(problem.node).order : INT64_MIN);
    });
    return problems;
}

Fix plainFix(std::string label, Words words) {
    return {std::move(label), [words = std::move(words)](const Model&) { return words; }};
}

Problem problemOfValue(const Model& model, Problem::Severity severity, ValueId value, std::string message, Fix fix) {
    NodeId node = model.producer(value);
    if (!node && (!model.isInput(value) || model.value(value).isWeight()) && !model.uses(value).empty())
        node = model.uses(value).front().node;
    return {severity, node, value, std::move(message), std::move(fix)};
}

GraphId graphOf(const Model& model, const Problem& problem) {
    if (problem.node)
        return model.node(problem.node).graph;
    return problem.value ? model.value(problem.value).graph : model.main();
}

std::string subjectOf(const Model& model, const Problem& problem) {
    if (!problem.node)
        return problem.value ? model.value(problem.value).name : std::string();
    const std::string& name = model.node(problem.node).name();
    return name.empty() ? nodeReference(model, problem.node) : name;
}

} // namespace graft

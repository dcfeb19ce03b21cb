#include "core/idioms/idiom.h"

#include "core/base/text.h"
#include "core/idioms/recognizers.h"

#include <set>

namespace graft {
namespace {

using Recognizer = std::optional<Idiom> (*)(const IdiomMatcher&, NodeId);

struct IdiomRule {
    /// The ops at which it is looked for, with spaces between them.
    std::string_view anchors;
    Recognizer recognize = nullptr;
    /// Other networks shuffle axes in the same way and mean something else by it.
    bool needsAttention = false;
};

constexpr std::array idiomRules{
    IdiomRule{"Sqrt Pow", recognizeNorm},
    IdiomRule{"InstanceNormalization", recognizeGroupNorm},
    IdiomRule{"Erf Tanh Sigmoid", recognizeActivation},
    IdiomRule{"Softmax", recognizeAttention},
    IdiomRule{"Neg", recognizeRotary},
    IdiomRule{"Transpose", recognizeSplitHeads, true},
    IdiomRule{"Transpose", recognizeMergeHeads, true},
    IdiomRule{"Expand", recognizeRepeatHeads, true},
    IdiomRule{"Sigmoid Erf Tanh Gelu Swish Relu", recognizeGatedMlp},
    IdiomRule{"Sigmoid HardSigmoid", recognizeSqueezeExcite},
    IdiomRule{"QuantizeLinear", recognizeQuantizedOp},
};

using RulesByAnchor = std::unordered_map<std::string_view, std::vector<IdiomRule>>;

RulesByAnchor rulesFor(bool mayHaveAttention) {
    RulesByAnchor rules;
    for (const IdiomRule& rule : idiomRules) {
        if (rule.needsAttention && !mayHaveAttention)
            continue;
        for (const std::string_view op : splitList(rule.anchors, ' '))
            rules[op].push_back(rule);
    }
    return rules;
}

/// The masks that the attentions of a graph take, whether they are spelled out or single nodes. Each comes once.
std::set<ValueId> masksOf(const IdiomMatcher& matcher, std::span<const Idiom> idioms) {
    constexpr std::size_t maskSlot = 3;
    std::set<ValueId> masks;
    for (const Idiom& idiom : idioms)
        if (const auto* attention = std::get_if<AttentionParts>(&idiom.parts))
            for (const MaskStep& step : attention->masks)
                masks.insert(uncutMask(matcher, step.value));
    for (const NodeId id : matcher.model().nodes(matcher.graph())) {
        const Node& node = matcher.model().node(id);
        if (node.is("Attention") && node.input(maskSlot))
            masks.insert(uncutMask(matcher, node.input(maskSlot)));
    }
    return masks;
}

} // namespace

std::vector<Idiom> findIdioms(const Model& model, const Shapes& shapes, GraphId graph, const Progress& progress) {
    const IdiomMatcher matcher(model, shapes, graph);
    const bool hasAttention = std::ranges::any_of(model.nodes(graph), [&](NodeId id) {
        const Node& node = model.node(id);
        return node.is("Attention") || (node.is("Softmax") && matcher.isPlain(id) && recognizeAttention(matcher, id));
    });
    const RulesByAnchor rules = rulesFor(hasAttention);

    std::vector<Idiom> idioms;
    for (const NodeId id : model.nodes(graph)) {
        const auto found = rules.find(model.node(id).opType());
        if (found == rules.end() || !matcher.isPlain(id))
            continue;
        progress.check();
        for (const IdiomRule& rule : found->second)
            if (std::optional<Idiom> idiom = rule.recognize(matcher, id))
                idioms.push_back(std::move(*idiom));
    }
    if (!hasAttention)
        return idioms;
    for (const ValueId mask : masksOf(matcher, idioms))
        if (std::optional<Idiom> idiom = recognizeMask(matcher, mask))
            idioms.push_back(std::move(*idiom));
    return idioms;
}

} // namespace graft

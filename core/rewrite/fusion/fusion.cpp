#include "core/rewrite/fusion/fusion.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/rewrite/fusion/fusion_writer.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/surgery/rewiring.h"

namespace graft {
namespace {

struct Fusion {
    IdiomKind idiom = IdiomKind::Attention;
    /// For `--only`.
    std::string_view kind;
    std::string_view op;
    int sinceOpset = 0;
    std::string (*fuse)(FusionWriter&, const Idiom&) = nullptr;
};

std::string refuseQuickGelu(FusionWriter&, const Idiom&) {
    return "Gelu has no mode for its sigmoid form";
}

constexpr std::array fusions{
    Fusion{IdiomKind::LayerNorm, "layernorm", "LayerNormalization", 17, fuseNorm},
    Fusion{IdiomKind::RmsNorm, "rmsnorm", "RMSNormalization", 23, fuseNorm},
    Fusion{IdiomKind::Gelu, "gelu", "Gelu", 20, fuseGelu},
    Fusion{IdiomKind::GeluTanh, "gelu", "Gelu", 20, fuseGelu},
    Fusion{IdiomKind::QuickGelu, "gelu", "Gelu", 0, refuseQuickGelu},
    Fusion{IdiomKind::Rotary, "rope", "RotaryEmbedding", 23, fuseRotary},
    Fusion{IdiomKind::Attention, "attention", "Attention", 23, fuseAttention},
};

/// Idioms that were left alone for one reason.
struct LeftAlone {
    std::size_t count = 0;
    std::string firstNode;
};

/// What became of the idioms of all graphs.
struct FusionTally {
    std::map<std::string_view, std::size_t> fusedByOp;
    /// By the title of the idiom and the reason.
    std::map<std::pair<std::string_view, std::string>, LeftAlone> leftAlone;
    std::map<std::string_view, std::size_t> lackingByOp;
    /// Of the ops that the opset lacks, the one that needs the newest.
    const Fusion* newestLacking = nullptr;
    int importedOpset = 0;

    void leave(const Model& model, IdiomKind kind, NodeId anchor, std::string reason) {
        LeftAlone& left = leftAlone[{lookOf(kind).title, std::move(reason)}];
        if (++left.count == 1)
            left.firstNode = describe(model, anchor);
    }
};

/// Whether the result of a Softmax goes on to weigh other values, as it does in an attention.
bool weighsValues(const IdiomMatcher& matcher, const Node& softmax) {
    constexpr int maxSteps = 5;
    const Model& model = matcher.model();
    const auto passesDataOn = [&model](const Use& use) {
        return model.node(use.node).isOneOf("MatMul Einsum Cast Reshape Transpose Unsqueeze Dropout");
    };
    const Node* node = &softmax;
    for (int step = 0; step < maxSteps && node->output(0); ++step) {
        const std::span<const Use> uses = model.uses(node->output(0));
        const auto next = std::ranges::find_if(uses, passesDataOn);
        if (next == uses.end())
            break;
        node = &model.node(next->node);
        if (node->isOneOf("MatMul Einsum"))
            return matcher.isFromData(node->input(0)) && matcher.isFromData(node->input(1));
    }
    return false;
}

void tallyUnknownAttentions(const IdiomMatcher& matcher, std::span<const Idiom> idioms, FusionTally& tally) {
    const std::set<NodeId> anchors(std::from_range, idioms | std::views::transform(&Idiom::anchor));
    const Model& model = matcher.model();
    for (const NodeId id : model.nodes(matcher.graph()))
        if (model.node(id).is("Softmax") && !anchors.contains(id) && weighsValues(matcher, model.node(id)))
            tally.leave(model, IdiomKind::Attention, id, "its nodes have a form that Graft does not know");
}

void fuseInGraph(MeasuringRewrite& work, const Shapes& shapes, GraphId graph, std::span<const std::string> kinds,
                 FusionTally& tally) {
    const Model& model = work.model;
    const int opset = opsetOf(model, graph, "");
    const IdiomMatcher matcher(model, shapes, graph);
    const IdiomMatcher declared(model, work.shapes(), graph);
    FusionWriter writer(work.transaction, matcher, declared);
    std::vector<Idiom> idioms = findIdioms(model, shapes, graph, work.progress);
    std::ranges::stable_sort(idioms, {},
                             [&model](const Idiom& idiom) { return model.node(idiom.nodes.front()).order; });

    if (kinds.empty() || std::ranges::contains(kinds, "attention"))
        tallyUnknownAttentions(matcher, idioms, tally);

    std::vector<ValueId> released;
    for (const Idiom& idiom : idioms) {
        work.progress.check();
        const auto* fusion = std::ranges::find(fusions, idiom.kind, &Fusion::idiom);
        if (fusion == fusions.end() || (!kinds.empty() && !std::ranges::contains(kinds, fusion->kind)))
            continue;
        if (idiom.obstacle.empty() && opset < fusion->sinceOpset) {
            ++tally.lackingByOp[fusion->op];
            if (!tally.newestLacking || tally.newestLacking->sinceOpset < fusion->sinceOpset)
                tally.newestLacking = fusion;
            tally.importedOpset = opset;
            continue;
        }

        const std::vector<ValueId> lastInputs = model.node(idiom.nodes.front()).inputs;
        std::string obstacle = idiom.obstacle.empty() ? fusion->fuse(writer, idiom) : idiom.obstacle;
        if (obstacle.empty()) {
            ++tally.fusedByOp[fusion->op];
            released.append_range(lastInputs);
            continue;
        }
        tally.leave(model, idiom.kind, idiom.anchor, std::move(obstacle));
    }
    dropUnusedUpstream(work.transaction, std::move(released));
}

std::string countsByOp(const std::map<std::string_view, std::size_t>& counts) {
    return joined(counts, ", ", [](const auto& entry) { return formatted("{} {}", entry.second, entry.first); });
}

} // namespace

std::vector<std::string_view> fusableKinds() {
    std::vector<std::string_view> kinds;
    for (const Fusion& fusion : fusions)
        if (!std::ranges::contains(kinds, fusion.kind))
            kinds.push_back(fusion.kind);
    return kinds;
}

bool isFusable(IdiomKind kind) {
    const auto* fusion = std::ranges::find(fusions, kind, &Fusion::idiom);
    return fusion != fusions.end() && fusion->fuse != refuseQuickGelu;
}

void fuseIdioms(MeasuringRewrite& work, GraphId graph, std::span<const std::string> kinds) {
    // The simplifier's shapes rest only on what runs are held to, and not on weights that a caller may override.
    Simplifier simplifier(work, graph);
    const std::vector<GraphId> graphs = simplifier.graphs();
    for (const GraphId id : graphs)
        sortGraph(work.transaction, id);
    simplifier.inferAgain();

    FusionTally tally;
    for (const GraphId id : graphs)
        if (work.model.has(id))
            fuseInGraph(work, simplifier.shapes(), id, kinds, tally);

    const Fusion* lacking = tally.newestLacking;
    if (lacking && (tally.fusedByOp.empty() || !kinds.empty()))
        throw NeedsOpset(lacking->op, lacking->sinceOpset, tally.importedOpset);
    if (!tally.fusedByOp.empty())
        work.note("Fused {}.", countsByOp(tally.fusedByOp));
    else if (tally.leftAlone.empty())
        work.note("The model spells out nothing that could be fused.");
    for (const auto& [reason, left] : tally.leftAlone)
        work.note("{} was left as it is in {}, first at {}, since {}.", reason.first, counted(left.count, "place"),
                  left.firstNode, reason.second);
    if (lacking)
        work.note("Opset {} has no op for {}. Run \"set-opset {}\" first to fuse those too.", tally.importedOpset,
                  countsByOp(tally.lackingByOp), lacking->sinceOpset);
}

} // namespace graft

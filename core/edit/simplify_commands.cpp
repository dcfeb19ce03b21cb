#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/rewrite/opset/versions.h"
#include "core/rewrite/simplify/simplify.h"

#include "core/rewrite/functions.h"
#include "core/rewrite/fusion/fusion.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

void tellCount(Invocation& call, std::size_t before) {
    if (before == call.model.nodeCount())
        call.note("The model still has {}.", counted(before, "node"));
    else
        call.note("{} became {}.", counted(before, "node"), counted(call.model.nodeCount(), "node"));
}

template <Pass... Passes>
void runAlone(Invocation& call) {
    const std::size_t before = call.model.nodeCount();
    runPasses(call, call.graph, std::array{Passes...});
    tellCount(call, before);
}

void simplify(Invocation& call) {
    if (!call.model.root().proto->training_info().empty())
        fail("The model has training information, which may change its weights, so it cannot be simplified.");
    const std::size_t before = call.model.nodeCount();
    if (!call.graph) {
        takeWeightsOutOfInputs(call);
        raiseIrVersion(call, 4);
    }
    dropDeadNodes(call.transaction, call.graphs());
    runPasses(call, call.graph,
              std::array{inlineIfs, foldShapes, dropNoOps, foldConstants, foldIntoConvolutions, mergeChains,
                         mergeDuplicates});
    dropUnusedWeights(call.transaction, call.graphs());
    if (!call.graph)
        dropUnusedFunctions(call.transaction, call.model.root().functions.toVector());
    tellCount(call, before);
}

void fuse(Invocation& call) {
    const Parameter kind = takes::choice("KIND", fusableKinds());
    Words kinds;
    for (const std::string& list : call.all("--only")) {
        for (const std::string_view word : splitList(list)) {
            kind.check(word);
            kinds.push_back(lowerCase(word));
        }
    }
    if (call.has("--only") && kinds.empty())
        fail("--only names no kind. It takes {}.", kind.description());
    const std::size_t before = call.model.nodeCount();
    fuseIdioms(call, call.graph, kinds);
    if (call.model.nodeCount() != before)
        tellCount(call, before);
}

Command pass(std::string_view name, std::string_view summary, void (*effect)(Invocation&), std::string_view menu) {
    return {.name = name,
            .summary = summary,
            .example = name,
            .effect = effect,
            .menu = menu,
            .outputs = Outputs::Kept,
            .isSlow = true};
}

} // namespace

std::vector<Command> simplifyCommands() {
    return {
        pass("simplify", "Run all the passes that tidy a model, until nothing changes.", simplify, "Model/Simplify"),
        {.name = "fuse",
         .summary = "Put ONNX's own ops in the place of the layer norms, GELUs, rotary embeddings and attentions that "
                    "the model spells out.",
         .example = "fuse --only layernorm,gelu",
         .options = {{"--only", takes::word("KIND,..."), "only these: layernorm, rmsnorm, gelu, rope, attention"}},
         .effect = fuse,
         .menu = "Model/Fuse into standard ops",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .suitsIdiom = isFusable},
        pass("fold-constants",
             "Compute what depends only on constants and known sizes, unless that makes the model larger.",
             runAlone<foldShapes, foldConstants>, "Passes/Fold constants and known sizes"),
        pass("drop-no-ops", "Remove the nodes that hand on their input unchanged.", runAlone<dropNoOps>,
             "Passes/Drop no-ops"),
        pass("merge-duplicates", "Keep one of each set of equal weights, and of nodes that compute the same.",
             runAlone<mergeDuplicates>, "Passes/Merge duplicates"),
        pass("inline-ifs", "Replace each If whose condition is known by its branch.", runAlone<inlineIfs>,
             "Passes/Inline known branches"),
        pass("fold-batchnorm", "Fold BatchNormalization, and a Mul or Add for each channel, into the Conv before it.",
             runAlone<foldIntoConvolutions>, "Passes/Fold BatchNormalization"),
        pass("merge-chains",
             "Make one node of two reshapes, Transposes, Casts, Slices or Concats in a row, and a Gemm of MatMul and "
             "Add.",
             runAlone<mergeChains>, "Passes/Merge chains"),
        pass(
            "weights-out-of-inputs", "Stop listing weights as inputs, which lets runtimes treat them as constants.",
            [](Invocation& call) { takeWeightsOutOfInputs(call); }, "Passes/Take weights out of the inputs"),
    };
}

} // namespace graft

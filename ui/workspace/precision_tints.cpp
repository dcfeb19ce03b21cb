#include "ui/workspace/precision_tints.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"

namespace graft {
namespace {

/// A layer in float weighs this much and one in integers 1, so that a sum tells both counts.
constexpr double floatLayerWeight = 1 << 20;

Tint layerTint(bool isInteger, std::string_view note) {
    if (isInteger)
        return {1, Theme::current().go, toDisplayText(note)};
    return {floatLayerWeight, Theme::current().symbol, toDisplayText(note)};
}

} // namespace

Tints::OfNode tintsByPrecision(const QuantizeFindings& findings, const ModelVersion& version) {
    std::unordered_map<NodeId, Tint> tints;
    for (const auto& [place, layer] : std::views::enumerate(findings.layers)) {
        const LayerKernel kernel = version.speed && findings.isForCpu ? version.speed->kernels[place] : LayerKernel();
        if (!kernel.op.empty())
            tints[layer.node] = layerTint(kernel.isInteger(), kernel.isInteger() ? kernel.op : "float");
        else if (!version.forms.empty())
            tints[layer.node] = layerTint(wantsIntegerKernel(version.forms[place]), nameOf(version.forms[place]));
    }
    return Tints::lookingUp(std::move(tints));
}

Tints::OfNode tintsByPrecision(const Shared<Profile>& profile) {
    return [profile](NodeId id) -> std::optional<Tint> {
        if (!profile || !profile->model.has(id))
            return std::nullopt;
        const std::string& op = profile->model.node(id).opType();
        const std::optional<std::size_t> kernel = profile->nodes[id].kernel;
        if (!kernel || !(op.contains("Conv") || op.contains("MatMul") || op.contains("Gemm")))
            return std::nullopt;
        const std::string& kernelOp = profile->kernels[*kernel].opType;
        return layerTint(isIntegerKernel(kernelOp), isIntegerKernel(kernelOp) ? kernelOp : "float");
    };
}

Tint precisionTintOfGroup(double weight) {
    const int inFloat = static_cast<int>(weight / floatLayerWeight);
    const int inIntegers = static_cast<int>(weight - inFloat * floatLayerWeight);
    return {weight, inFloat == 0 ? Theme::current().go : Theme::current().symbol,
            QString("%1 of %2 integer").arg(inIntegers).arg(inIntegers + inFloat)};
}

} // namespace graft

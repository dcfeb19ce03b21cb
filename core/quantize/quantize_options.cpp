#include "core/quantize/quantize_options.h"

#include "core/base/text.h"

namespace graft {

void QuantizeOptions::takeSamplesFrom(const std::filesystem::path& path) {
    samples.set = path;
    samples.texts.clear();
    samples.files.clear();
    samples.arrays.clear();
    samples.pass = nullptr;
}

double parseLoss(std::string_view text) {
    std::string digits(trimmed(text));
    const bool isPercent = digits.ends_with('%');
    if (isPercent)
        digits.pop_back();
    std::ranges::replace(digits, ',', '.');
    const double share = parseNumber<double>(digits).value_or(-1) / (isPercent ? 100 : 1);
    if (!(share >= 0) || !std::isfinite(share))
        fail("The allowed loss is a share such as 0.02 or 2%, and \"{}\" is not.", text);
    if (share > 1 && !isPercent)
        fail("The allowed loss is a share, so {0} would allow all. If percent are meant, write {0}%.", digits);
    return share;
}

Ladder ladderOf(const Layer& layer, const QuantizeOptions& options) {
    using enum Form;
    const bool isForCpu = options.dialect == Dialect::Cpu;
    const bool isHalf = layer.type != dtype::float32;
    if (options.kept.contains(layer.node) || (isHalf && options.width == Width::Int8))
        return {Float, Float, Float};
    if (layer.kind == Layer::Kind::Table)
        return {isForCpu || options.width == Width::Int4 ? WeightOnly : Float, Float, Float};
    if (options.width == Width::Int4)
        return layer.kind == Layer::Kind::Product ? Ladder{FourBitBlocks, EightBitBlocks, Float}
                                                  : Ladder{WeightOnly, WeightOnly, Float};
    if (!isForCpu)
        return {Static, Float, Float};
    // On a CPU, measuring the range in each run costs a product little, and serves it far better than a fixed one.
    if (layer.kind == Layer::Kind::Product)
        return {Dynamic, WeightOnly, Float};
    return {options.samples.givesAny() ? Static : WeightOnly, WeightOnly, Float};
}

} // namespace graft

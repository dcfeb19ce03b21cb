#include "core/infer/dim_formulas.h"

#include <unordered_map>

namespace graft {
namespace {

Formula readName(const std::string& text) {
    // A model has few distinct dimensions and uses each thousands of times.
    constexpr std::size_t maxRemembered = 10'000;
    thread_local std::unordered_map<std::string, Formula> parsed;
    if (parsed.size() > maxRemembered)
        parsed.clear();
    const auto [entry, isNew] = parsed.try_emplace(text);
    if (isNew) {
        const Formula formula = Formula::parse(text, Formula::symbol);
        entry->second = !formula.number() && formula.text() == text ? formula : Formula::symbol(text);
    }
    return entry->second;
}

} // namespace

Formulas readDims(const onnx::TensorShapeProto& shape) {
    Formulas dims;
    dims.reserve(static_cast<std::size_t>(shape.dim_size()));
    for (const onnx::TensorShapeProto::Dimension& dim : shape.dim()) {
        if (dim.has_dim_value())
            dims.emplace_back(dim.dim_value());
        else
            dims.push_back(dim.dim_param().empty() ? Formula() : readName(dim.dim_param()));
    }
    return dims;
}

void writeDim(const Formula& formula, onnx::TensorShapeProto::Dimension& dim) {
    if (const std::optional<std::int64_t> number = formula.number())
        dim.set_dim_value(*number);
    else if (std::string text = formula.text(); !text.empty())
        dim.set_dim_param(std::move(text));
}

} // namespace graft

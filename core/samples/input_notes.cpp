#include "core/samples/input_notes.h"

#include "core/base/text.h"

namespace graft {
namespace {

std::string nameList(const Model& model, const std::vector<ValueId>& inputs, std::size_t maxNamed) {
    const std::string named = joined(inputs | std::views::take(maxNamed), ", ",
                                     [&model](ValueId id) { return formatted("\"{}\"", model.value(id).name); });
    return inputs.size() > maxNamed ? named + " and " + counted(inputs.size() - maxNamed, "other") : named;
}

} // namespace

std::vector<std::string> inputNotes(const Model& model, const Inputs& inputs) {
    constexpr std::size_t maxDerivedNamed = 3;
    constexpr std::size_t maxMadeUpNamed = 12;
    std::vector<std::string> notes = inputs.adaptations;
    std::map<std::string, std::vector<ValueId>> byDescription;
    for (const auto& [id, description] : inputs.derived)
        byDescription[description].push_back(id);
    for (const auto& [id, description] : inputs.derived)
        if (const std::vector<ValueId>& alike = byDescription[description]; alike.front() == id)
            notes.push_back(formatted("Derived {}: {}.", nameList(model, alike, maxDerivedNamed), description));
    if (!inputs.generated.empty())
        notes.push_back(formatted("Made up {}, which {} not given.", nameList(model, inputs.generated, maxMadeUpNamed),
                                  inputs.generated.size() == 1 ? "was" : "were"));
    return notes;
}

std::string inputSummary(const Model& model, const Inputs& inputs) {
    constexpr std::size_t maxNamed = 2;
    std::vector<std::string> parts;
    if (!inputs.generated.empty())
        parts.push_back(formatted("Made up {}.", nameList(model, inputs.generated, maxNamed)));
    if (!inputs.derived.empty()) {
        const auto derived = inputs.derived | std::views::keys | std::ranges::to<std::vector>();
        parts.push_back(formatted("Derived {}.", nameList(model, derived, maxNamed)));
    }
    return joined(parts, " ");
}

} // namespace graft

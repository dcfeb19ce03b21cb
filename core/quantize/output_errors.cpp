#include "core/quantize/output_errors.h"

#include "core/answers/scores.h"
#include "core/quantize/layer_inputs.h"
#include "core/tensor/floats.h"

namespace graft {

void OutputError::add(const Datum& expected, const Datum& found) {
    const Tensor& before = expected.tensor;
    const Tensor& after = found.tensor;
    const bool isTensor = expected.kind == Datum::Kind::Tensor;
    if (expected.items.size() != found.items.size() || before.dims != after.dims || before.type != after.type) {
        const auto count = static_cast<double>(std::max({std::size_t{1}, before.count(), after.count()}));
        m_differing += count;
        m_count += count;
    } else if (!isTensor) {
        for (const auto& [item, other] : std::views::zip(expected.items, found.items))
            add(item, other);
    } else if (elementType(before.type).kind == ElementType::Kind::Float) {
        addFloats(before, after);
    } else {
        for (std::size_t index = 0; index < before.count(); ++index)
            if (before.textAt(index) != after.textAt(index))
                ++m_differing;
        m_count += static_cast<double>(before.count());
    }
}

void OutputError::addFloats(const Tensor& expected, const Tensor& found) {
    // Masks put numbers beyond this in place of −Inf. They would drown the rest.
    constexpr float largest = 1e30F;
    std::vector<float> spare;
    std::vector<float> otherSpare;
    for (const auto& [before, after] :
         std::views::zip(viewAsFloats(expected, spare), viewAsFloats(found, otherSpare))) {
        ++m_count;
        const bool wasNumber = std::abs(before) < largest;
        if (wasNumber != (std::abs(after) < largest)) {
            ++m_differing;
        } else if (wasNumber) {
            const double error = static_cast<double>(after) - before;
            m_errorSquares += error * error;
            m_sum += before;
            m_squares += static_cast<double>(before) * before;
            ++m_floatCount;
        }
    }
}

double OutputError::value() const {
    const double differing = m_count > 0 ? m_differing / m_count : 0;
    if (m_errorSquares == 0)
        return differing;
    // An output that hardly varies is held to its size instead.
    const double variation = std::max(m_squares - m_sum * m_sum / m_floatCount, m_squares * 1e-4);
    return std::max(differing, variation > 0 ? std::sqrt(m_errorSquares / variation) : 1);
}

void ChangeEstimate::add(std::span<const float> expected, std::span<const float> found) {
    const std::size_t winner = indexOfLargest(expected);
    const auto leadIn = [winner](std::span<const float> scores) {
        // A single score decides by its sign.
        float rival = scores.size() == 1 ? 0 : -INFINITY;
        for (std::size_t index = 0; index < scores.size(); ++index)
            if (index != winner)
                rival = std::max(rival, scores[index]);
        return scores[winner] - rival;
    };
    const float sign = leadIn(expected) < 0 ? -1 : 1;
    const float newLead = sign * leadIn(found);
    m_decisions.push_back({sign * leadIn(expected), std::isnan(newLead) ? -INFINITY : newLead});
}

double ChangeEstimate::value() const {
    if (m_decisions.empty())
        return 0;
    std::vector<Decision> decisions = m_decisions;
    std::ranges::sort(decisions, {}, &Decision::lead);
    // The closest decisions stand for leads that are spread evenly from 0 to the widest of them. One whose lead moves
    // by d, either way, then turns with a chance of d / (2 × widest). With many decisions a narrow part suffices.
    const auto count = static_cast<double>(decisions.size());
    const auto closeCount = static_cast<std::size_t>(std::ceil(std::min(count / 3, 3 * std::sqrt(count))));
    const double widest = decisions[closeCount - 1].lead;
    double changes = 0;
    for (const auto& [place, decision] : std::views::enumerate(decisions)) {
        const double move = decision.newLead == decision.lead ? 0 : std::abs(decision.newLead - decision.lead);
        const bool hasTurned = decision.newLead < 0;
        if (std::cmp_greater_equal(place, closeCount) || !(move < widest))
            changes += hasTurned ? 1 : 0;
        else
            changes += move / (2 * widest);
    }
    return changes / count;
}

double divergenceOfRows(const Tensor& expected, const Tensor& found) {
    constexpr float leastProbability = 1e-30F;
    const std::size_t width = expected.dims.back();
    double sum = 0;
    for (std::size_t first = 0; first < expected.count(); first += width) {
        std::vector<float> before = floatsIn(expected, first, width);
        std::vector<float> after = floatsIn(found, first, width);
        applySoftmax(before);
        applySoftmax(after);
        for (const auto& [was, is] : std::views::zip(before, after))
            if (was > leastProbability)
                sum += was * std::log(was / std::max(is, leastProbability));
    }
    return sum;
}

} // namespace graft

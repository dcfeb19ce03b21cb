#include "core/answers/scores.h"

#include "core/tensor/floats.h"

#include <Eigen/Core>

#include <numeric>

namespace graft {
namespace {

Eigen::Map<Eigen::ArrayXf> arrayOver(std::span<float> numbers) {
    return {numbers.data(), std::ssize(numbers)};
}

Eigen::Map<const Eigen::ArrayXf> arrayOver(std::span<const float> numbers) {
    return {numbers.data(), std::ssize(numbers)};
}

} // namespace

void applySoftmax(std::span<float> scores) {
    Eigen::Map<Eigen::ArrayXf> array = arrayOver(scores);
    array = (array - array.maxCoeff()).exp();
    array /= static_cast<float>(array.cast<double>().sum());
}

void applySigmoid(std::span<float> scores) {
    for (float& score : scores)
        score = 1 / (1 + std::exp(-score));
}

double logProbability(std::span<const float> scores, std::size_t index) {
    const Eigen::Map<const Eigen::ArrayXf> array = arrayOver(scores);
    const float largest = array.maxCoeff();
    return scores[index] - largest - std::log(static_cast<double>((array - largest).exp().sum()));
}

std::size_t indexOfLargest(std::span<const float> scores) {
    return std::ranges::find(scores, arrayOver(scores).maxCoeff()) - scores.begin();
}

std::vector<Candidate> likeliest(std::span<const float> probabilities, std::size_t count, const ClassNames& classes) {
    std::vector<std::int64_t> best(std::min(count, probabilities.size()));
    std::ranges::partial_sort_copy(std::views::iota(std::int64_t{0}, std::ssize(probabilities)), best,
                                   [probabilities](std::int64_t a, std::int64_t b) {
                                       return std::pair(probabilities[b], a) < std::pair(probabilities[a], b);
                                   });
    std::vector<Candidate> candidates;
    candidates.reserve(best.size());
    for (const std::int64_t index : best)
        candidates.emplace_back(index, classes.nameOf(index), probabilities[index]);
    return candidates;
}

double cosineBetween(std::span<const float> a, std::span<const float> b) {
    if (a.size() != b.size())
        fail("Embeddings of {} and of {} numbers cannot be compared.", a.size(), b.size());
    const auto dot = [](std::span<const float> x, std::span<const float> y) {
        return (arrayOver(x).cast<double>() * arrayOver(y).cast<double>()).sum();
    };
    const double lengths = std::sqrt(dot(a, a) * dot(b, b));
    return lengths > 0 ? dot(a, b) / lengths : 0;
}

void requireNumbers(std::span<const float> scores, std::string_view name) {
    if (scores.empty())
        throw FaultyOutput(formatted("The output \"{}\" is empty, so it gives no answer.", name));
    if (!std::isfinite(arrayOver(scores).maxCoeff<Eigen::PropagateNaN>()))
        throw FaultyOutput(formatted("The output \"{}\" holds NaN or Inf, so it gives no answer. A breakpoint on "
                                     "those finds where they start.",
                                     name));
}

std::vector<float> scoreRow(const Tensor& tensor, std::size_t row, std::string_view name) {
    const auto width = static_cast<std::size_t>(tensor.dims.back());
    std::vector<float> scores = floatsIn(tensor, row * width, (row + 1) * width <= tensor.count() ? width : 0);
    requireNumbers(scores, name);
    return scores;
}

} // namespace graft

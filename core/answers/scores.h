#pragma once

#include "core/answers/answer.h"
#include "core/companions/class_names.h"

namespace graft {

// Arithmetic on one row of scores.

void applySoftmax(std::span<float> scores);
void applySigmoid(std::span<float> scores);
/// The logarithm of the probability that the softmax gives to one of them.
double logProbability(std::span<const float> scores, std::size_t index);
/// Of equal ones, the first.
std::size_t indexOfLargest(std::span<const float> scores);
std::vector<Candidate> likeliest(std::span<const float> probabilities, std::size_t count, const ClassNames& classes);
/// 0 if either is all zeros.
double cosineBetween(std::span<const float> a, std::span<const float> b);

/// One row along the last axis. Throws, naming the value, if it holds NaN or +Inf, of which no answer can be made.
std::vector<float> scoreRow(const Tensor& tensor, std::size_t row, std::string_view name);
void requireNumbers(std::span<const float> scores, std::string_view name);

} // namespace graft

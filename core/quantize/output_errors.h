#pragma once

#include "core/model/tensor.h"

namespace graft {

/// How far one output of a changed model is from the original's, over many samples.
class OutputError {
public:
    void add(const Datum& expected, const Datum& found);

    /// For floats, the root of the error's power over the variance of the output. For the rest, and where shapes differ
    /// or numbers are lost, the share that differs.
    double value() const;

private:
    void addFloats(const Tensor& expected, const Tensor& found);

    double m_errorSquares = 0;
    double m_sum = 0;
    double m_squares = 0;
    double m_floatCount = 0;
    double m_differing = 0;
    double m_count = 0;
};

/// The share of answers that an error like the one seen is expected to change. Counting those that did change takes
/// hundreds of samples to tell 1% from 3%. This takes tens, because each close decision counts by how far it moved.
class ChangeEstimate {
public:
    /// The scores of one decision, as logits.
    void add(std::span<const float> expected, std::span<const float> found);
    double value() const;

private:
    struct Decision {
        /// By how much the winner led, and leads now.
        float lead = 0;
        float newLead = 0;
    };
    std::vector<Decision> m_decisions;
};

/// The Kullback-Leibler divergence between the softmaxes, summed over the rows along the last axis.
double divergenceOfRows(const Tensor& expected, const Tensor& found);

} // namespace graft

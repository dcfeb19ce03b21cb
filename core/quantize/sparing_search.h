#pragma once

#include <optional>
#include <vector>

namespace graft {

/// Finds how many layers, from the start of a list, must be spared for the loss to hold. Each trial runs all samples,
/// so it guesses from the harm that is left, and halves the interval only where that guess fails.
class SparingSearch {
public:
    /// `harms` are shares of the whole error's power, which goes with the loss raised to `exponent`. An excess is the
    /// loss over what is allowed; `firstExcess` is that with no layer spared.
    SparingSearch(const std::vector<double>& harms, std::size_t most, double exponent, double firstExcess);

    /// None when it is done. Each count is below all that have held, and above all that have not.
    std::optional<std::size_t> next() const;
    void record(std::size_t count, double excess);

private:
    /// By the count that is spared.
    std::vector<double> m_harmLeft;
    std::size_t m_most;
    double m_exponent;
    std::size_t m_failing = 0;
    std::optional<std::size_t> m_holding;
    std::size_t m_lastCount = 0;
    double m_lastExcess;
    std::size_t m_trials = 0;
};

} // namespace graft

#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace graft {

/// A number for each frequency at each time.
struct Spectrogram {
    std::size_t bands = 0;
    std::size_t frames = 0;
    /// One band after another, from the lowest.
    std::vector<float> cells;
};

/// The power under a Hann window that is centred on every `hop`-th sample. The sound is mirrored at its ends.
Spectrogram powerSpectrogram(std::span<const float> samples, std::size_t window, std::size_t hop);

/// Sums the bands of a power spectrogram under Slaney's triangles, which are evenly spaced on the mel scale from 0 Hz
/// to `highestHz`.
Spectrogram melSpectrogram(const Spectrogram& power, int rate, std::size_t bands, double highestHz);

} // namespace graft

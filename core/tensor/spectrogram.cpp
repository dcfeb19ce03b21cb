#include "core/tensor/spectrogram.h"

#include <unsupported/Eigen/FFT>

#include <numbers>

namespace graft {
namespace {

// Slaney's mel scale is linear up to 1 kHz, and logarithmic above.
constexpr double kneeHz = 1000;
constexpr double kneeMel = 15;
const double melsPerLog = 27 / std::log(6.4);

double toMel(double hz) {
    return hz < kneeHz ? hz * kneeMel / kneeHz : kneeMel + std::log(hz / kneeHz) * melsPerLog;
}

double toHz(double mel) {
    return mel < kneeMel ? mel * kneeHz / kneeMel : kneeHz * std::exp((mel - kneeMel) / melsPerLog);
}

float mirroredAt(std::span<const float> samples, std::ptrdiff_t index) {
    const std::ptrdiff_t last = std::ssize(samples) - 1;
    const std::ptrdiff_t folded = last == 0 ? 0 : std::abs(index) % (2 * last);
    return samples[folded <= last ? folded : 2 * last - folded];
}

} // namespace

Spectrogram powerSpectrogram(std::span<const float> samples, std::size_t window, std::size_t hop) {
    Spectrogram power{.bands = window / 2 + 1, .frames = samples.size() / hop};
    power.cells.resize(power.bands * power.frames);
    std::vector<double> hann(window);
    for (std::size_t i = 0; i < window; ++i)
        hann[i] = (1 - std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(window))) / 2;

    Eigen::FFT<double> fft;
    fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    std::vector<double> piece(window);
    std::vector<std::complex<double>> spectrum;
    for (std::size_t frame = 0; frame < power.frames; ++frame) {
        const auto first = static_cast<std::ptrdiff_t>(frame * hop) - static_cast<std::ptrdiff_t>(window / 2);
        for (std::size_t i = 0; i < window; ++i)
            piece[i] = hann[i] * mirroredAt(samples, first + static_cast<std::ptrdiff_t>(i));
        fft.fwd(spectrum, piece);
        for (std::size_t band = 0; band < power.bands; ++band)
            power.cells[band * power.frames + frame] = static_cast<float>(std::norm(spectrum[band]));
    }
    return power;
}

Spectrogram melSpectrogram(const Spectrogram& power, int rate, std::size_t bands, double highestHz) {
    Spectrogram mel{bands, power.frames, std::vector<float>(bands * power.frames)};
    const auto cornerHz = [&](std::size_t corner) {
        return toHz(toMel(highestHz) * static_cast<double>(corner) / static_cast<double>(bands + 1));
    };
    for (std::size_t band = 0; band < bands; ++band) {
        const double low = cornerHz(band);
        const double peak = cornerHz(band + 1);
        const double high = cornerHz(band + 2);
        for (std::size_t source = 0; source < power.bands; ++source) {
            const double hz = rate / 2.0 * static_cast<double>(source) / static_cast<double>(power.bands - 1);
            const double height = std::min((hz - low) / (peak - low), (high - hz) / (high - peak));
            if (height <= 0)
                continue;
            // Each triangle has the same area.
            const auto weight = static_cast<float>(height * 2 / (high - low));
            for (std::size_t frame = 0; frame < power.frames; ++frame)
                mel.cells[band * mel.frames + frame] += weight * power.cells[source * power.frames + frame];
        }
    }
    return mel;
}

} // namespace graft

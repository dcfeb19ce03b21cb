#pragma once

#include <filesystem>
#include <vector>

namespace graft {

/// One channel, with samples from -1 to 1.
struct Sound {
    std::vector<float> samples;
    /// In Hz. 0 where it is not known.
    int rate = 0;

    double seconds() const { return static_cast<double>(samples.size()) / rate; }
};

bool isSoundFile(const std::filesystem::path& path);

/// The mean of the file's channels, resampled to `rate`. Throws if it is no sound, or is longer than an hour.
Sound readSound(const std::filesystem::path& path, int rate);

/// As WAV, FLAC or Ogg Vorbis, by the extension.
void writeSound(const std::filesystem::path& path, const Sound& sound);

} // namespace graft

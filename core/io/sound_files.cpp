#include "core/io/sound_files.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/datum_files.h"
#include "core/io/output_guard.h"
#include "core/io/pending_file.h"

#include <sndfile.hh>
#include <soxr.h>

#include <numeric>

namespace graft {
namespace {

constexpr sf_count_t framesPerBlock = 1 << 14;

std::vector<float> mixedDown(SndfileHandle& file) {
    const auto channels = static_cast<std::size_t>(file.channels());
    std::vector<float> block(framesPerBlock * channels);
    std::vector<float> mono;
    for (sf_count_t frames = 0; (frames = file.readf(block.data(), framesPerBlock)) > 0;)
        for (const auto frame : std::span(block).first(frames * channels) | std::views::chunk(channels))
            mono.push_back(std::reduce(frame.begin(), frame.end()) / static_cast<float>(channels));
    return mono;
}

std::vector<float> resampled(const std::vector<float>& samples, double from, double to) {
    std::vector<float> result(static_cast<std::size_t>(std::ceil(static_cast<double>(samples.size()) * to / from)));
    std::size_t made = 0;
    // That is what librosa and the datasets library use.
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    const soxr_error_t error = soxr_oneshot(from, to, 1, samples.data(), samples.size(), nullptr, result.data(),
                                            result.size(), &made, nullptr, &quality, nullptr);
    if (error)
        fail("A sound cannot be resampled from {} Hz to {} Hz: {}.", from, to, error);
    result.resize(made);
    return result;
}

int formatFor(const std::filesystem::path& path) {
    if (hasExtension(path, ".flac"))
        return SF_FORMAT_FLAC | SF_FORMAT_PCM_24;
    if (hasExtension(path, ".ogg"))
        return SF_FORMAT_OGG | SF_FORMAT_VORBIS;
    if (!hasExtension(path, ".wav"))
        fail("A sound is saved as .wav, .flac or .ogg, and {} is none of those.", path.string());
    return SF_FORMAT_WAV | SF_FORMAT_FLOAT;
}

} // namespace

bool isSoundFile(const std::filesystem::path& path) {
    // The last two are not decoded, but their owners should hear that and not that they are no tensors.
    static const auto extensions = splitList(".wav .flac .ogg .oga .opus .mp3 .aif .aiff .m4a .aac", ' ');
    return std::ranges::any_of(extensions,
                               [&path](std::string_view extension) { return hasExtension(path, extension); });
}

Sound readSound(const std::filesystem::path& path, int rate) {
    constexpr sf_count_t maxSeconds = 3600;
    QFile source(path);
    if (!source.open(QIODevice::ReadOnly))
        fail("Cannot read {}: {}.", path.string(), source.errorString().toStdString());
    OutputGuard::noteRead(path);
    SndfileHandle file(source.handle(), false);
    if (file.error() != SF_ERR_NO_ERROR)
        fail("{} is damaged, or is not a sound in a format that Graft reads: WAV, FLAC, OGG, MP3 or AIFF.",
             path.string());
    const bool hasKnownLength = file.frames() != SF_COUNT_MAX;
    if (hasKnownLength && file.frames() > maxSeconds * file.samplerate())
        fail("{} is longer than the hour that Graft reads. Cut it into pieces.", path.string());

    std::vector<float> samples = mixedDown(file);
    if (file.error() != SF_ERR_NO_ERROR)
        fail("{} is damaged: {}", path.string(), file.strError());
    if (samples.empty())
        fail("{} holds no sound.", path.string());
    return {file.samplerate() == rate ? std::move(samples) : resampled(samples, file.samplerate(), rate), rate};
}

void writeSound(const std::filesystem::path& path, const Sound& sound) {
    // The library goes back to fill in the header, which a PendingFile cannot do.
    QTemporaryFile encoded;
    if (!encoded.open())
        fail("Cannot write {}: {}.", path.string(), encoded.errorString().toStdString());
    {
        SndfileHandle file(encoded.handle(), false, SFM_WRITE, formatFor(path), 1, sound.rate);
        file.command(SFC_SET_CLIPPING, nullptr, SF_TRUE);
        for (const auto block : sound.samples | std::views::chunk(framesPerBlock))
            if (file.write(block.data(), std::ssize(block)) != std::ssize(block))
                fail("Cannot write {}: {}", path.string(), file.strError());
    }
    writeFile(path, readFile(encoded.filesystemFileName()));
}

} // namespace graft

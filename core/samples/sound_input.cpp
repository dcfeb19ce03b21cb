#include "core/samples/sound_input.h"

#include "core/base/text.h"
#include "core/companions/setting_reader.h"
#include "core/io/sound_files.h"
#include "core/tensor/floats.h"
#include "core/tensor/spectrogram.h"
#include "core/tensor/tensor_math.h"

#include <numeric>

namespace graft {
namespace {

/// To a mean of 0 and a variance of 1.
void standardize(std::vector<float>& samples) {
    constexpr double epsilon = 1e-7;
    const auto count = static_cast<double>(samples.size());
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
    double squares = 0;
    for (const float sample : samples)
        squares += (sample - mean) * (sample - mean);
    const double deviation = std::sqrt(squares / count + epsilon);
    for (float& sample : samples)
        sample = static_cast<float>((sample - mean) / deviation);
}

/// Whisper's features: the logarithm of the mel bands, cut off 80 dB under the loudest, and brought near -1 to 1.
Tensor whisperFeatures(std::span<const float> samples, int rate, SettingReader& settings) {
    constexpr double highestHz = 8000;
    constexpr float silence = 1e-10F;
    constexpr float decades = 8;
    const std::int64_t window = settings.integer("n_fft", 2, 8192).value_or(400);
    const std::int64_t hop = settings.integer("hop_length", 16, 8192).value_or(160);
    const std::int64_t bands = settings.integer("feature_size", 1, 1024).value_or(80);
    Spectrogram mel = melSpectrogram(powerSpectrogram(samples, window, hop), rate, bands, highestHz);
    if (mel.cells.empty())
        settings.refuse("hop_length", "is longer than all that the model hears");
    for (float& cell : mel.cells)
        cell = std::log10(std::max(cell, silence));
    const float floor = std::ranges::max(mel.cells) - decades;
    for (float& cell : mel.cells)
        cell = (std::max(cell, floor) + 4) / 4;
    return floatsTensor(mel.cells, {bands, static_cast<std::int64_t>(mel.frames)});
}

/// The longest fixed axis of an input that takes samples, or else its last free one.
std::size_t timeAxis(const Dims& declared) {
    constexpr std::int64_t maxChannelsOrBatch = 64;
    if (declared.empty())
        fail("A sound needs an input with an axis.");
    const auto longest = std::ranges::max_element(declared);
    const auto lastFree = std::ranges::find_last(declared, -1).begin();
    const bool takesFeatures = declared.size() > 2 && *longest > 2 && std::ranges::count(declared, 1) == 0;
    if (takesFeatures)
        fail("The input takes features and not samples, and no preprocessor_config.json says which.");
    return (*longest > maxChannelsOrBatch || lastFree == declared.end() ? longest : lastFree) - declared.begin();
}

/// Each sample of a batch and each channel gets the same data. `axes` are those of the input that `data` has.
Tensor spreadOver(const Tensor& data, const Dims& declared, const std::vector<std::size_t>& axes) {
    Dims dims = declared;
    std::ranges::replace(dims, -1, 1);
    Dims strides(dims.size(), 0);
    for (const auto& [axis, size, stride] : std::views::zip(axes, data.dims, stridesOf(data.dims))) {
        dims[axis] = size;
        strides[axis] = stride;
    }
    return stridedTensor(data, 0, dims, strides);
}

} // namespace

std::optional<int> samplingRateOf(const Companions& companions) {
    constexpr std::int64_t lowestRate = 100;
    constexpr std::int64_t highestRate = 768'000;
    SettingReader settings(companions, {Companions::File::Preprocessor, Companions::File::Config});
    for (const char* key : {"sample_rate", "sampling_rate"})
        if (const std::optional<int> rate = parseNumber<int>(companions.metadata(key)))
            settings.addSource("the model's metadata", {{"sampling_rate", *rate}});
    return settings.integer("sampling_rate", lowestRate, highestRate);
}

Tensor readSoundInput(const std::filesystem::path& path, const Dims& declared, const InputSpec& spec, Inputs& inputs) {
    SettingReader settings(spec.companions(), {Companions::File::Preprocessor});
    const std::string extractor = settings.text("feature_extractor_type");
    const bool isWhisper = extractor == "WhisperFeatureExtractor";
    const bool isWav2Vec = extractor == "Wav2Vec2FeatureExtractor";
    if (!extractor.empty() && !isWhisper && !isWav2Vec)
        settings.refuse("feature_extractor_type", "is neither of the two for sound that Graft implements, "
                                                  "WhisperFeatureExtractor and Wav2Vec2FeatureExtractor");
    if (settings.peek("dither").toDouble() != 0)
        settings.refuse("dither", "is one that Graft does not implement. To go on without it, set dither=0");
    if (isWhisper && declared.size() < 2)
        fail("Log-mel features need an input with two axes.");
    const std::size_t axis = isWhisper ? declared.size() - 1 : timeAxis(declared);
    const std::optional<int> rate = samplingRateOf(spec.companions());
    if (!rate)
        fail("Nothing says at which rate the model hears. Name it with a setting, as in sampling_rate=16000.");

    const Sound sound = readSound(path, *rate);
    std::int64_t length = declared[axis] > 0 ? declared[axis] : std::ssize(sound.samples);
    if (isWhisper)
        length = settings.integer("chunk_length", 1, 600).value_or(30) * *rate;
    if (length == 0)
        fail("It is too short to leave a sample at {} Hz.", *rate);
    const auto parts = static_cast<std::size_t>((std::ssize(sound.samples) + length - 1) / length);
    inputs.sound = {sound.seconds(), parts};
    if (parts > 1)
        inputs.adaptations.push_back(formatted("{} lasts {:.1f} s, and the model hears {:.3g} s in one run.",
                                               path.string(), sound.seconds(), static_cast<double>(length) / *rate));

    std::vector<float> samples(std::from_range,
                               sound.samples | std::views::drop(spec.soundPart * length) | std::views::take(length));
    if (settings.flag("do_normalize", isWav2Vec))
        standardize(samples);
    samples.resize(length, static_cast<float>(settings.number("padding_value").value_or(0)));
    const Tensor tensor = isWhisper ? spreadOver(whisperFeatures(samples, *rate, settings), declared, {axis - 1, axis})
                                    : spreadOver(floatsTensor(samples, {length}), declared, {axis});
    if (settings.peek("padding_side").toString("right") != "right")
        settings.refuse("padding_side", "is one that Graft does not implement");
    settings.refuseOthers(Companions::File::Preprocessor,
                          {"processor_class", "return_attention_mask", "sampling_rate", "feature_size", "n_samples",
                           "nb_max_frames", "mel_filters"});
    return tensor;
}

} // namespace graft

#pragma once

#include "core/debug/breakpoints.h"
#include "core/generation/decoder.h"
#include "core/generation/model_parts.h"
#include "core/samples/inputs.h"

namespace graft {

class TokenChooser;

struct GenerationOrder {
    static constexpr std::size_t usualMaxTokens = 100;

    /// The prompt, or what the encoder takes.
    InputSpec inputs;
    /// 0 is the usual number, or for an encoder's decoder as many as it has positions for.
    std::size_t maxTokens = 0;
    /// It stops before the pass that makes this token, from 1. With breakpoints, they count from there on.
    std::size_t breakAtToken = 0;
    /// In the model that the user named. Each of its passes is then stepped, which is slow.
    Breakpoints breakpoints;
    /// It may be empty. It hears each new stretch of the text.
    std::function<void(const std::string&)> onText;
};

struct Generation {
    enum class Ending : std::uint8_t { EndToken, MaxTokens, ContextFull, Breakpoint };

    TokenIds tokens;
    std::string text;
    Ending ending = Ending::MaxTokens;
    /// From the end of the pass over the prompt to the last token. Loading is not in it.
    double seconds = 0;
    /// At a breakpoint: a sentence on it, and the pass at which it stands.
    std::string breakReason;
    Shared<GenerationPass> pass;

    /// None for fewer than two tokens.
    std::optional<double> tokensPerSecond() const;
};

/// Makes one token after another, and feeds the cache back. Its models stay loaded from one order to the next.
class Generator {
public:
    /// Throws if they cannot generate.
    Generator(const ModelParts& parts, Runtime& runtime, const RuntimeOptions& options, const Progress& progress);
    ~Generator();
    Generator(const Generator&) = delete;
    Generator& operator=(const Generator&) = delete;

    Generation generate(const GenerationOrder& order, const Progress& progress);
    bool answersEncoder() const { return m_answersEncoder; }

private:
    struct Encoder;
    class Narrator;

    /// Sets the constants of the decoders. Returns how many parts the input has, if it is a long sound.
    std::size_t encode(const InputSpec& spec, const Progress& progress);
    TokenIds promptOf(const InputSpec& spec) const;
    std::size_t roomFor(const Companions& companions) const;
    void decode(TokenIds tokens, const GenerationOrder& order, TokenChooser& chooser, Narrator& narrator,
                Generation& result, const Progress& progress);
    /// Why the pass should not be made, or nothing.
    std::string breakBefore(const Decoder& decoder, const ValueData& inputs, const GenerationOrder& order,
                            std::size_t number, const Progress& progress);

    Runtime& m_runtime;
    RuntimeOptions m_options;
    std::unique_ptr<Encoder> m_encoder;
    std::unique_ptr<Decoder> m_decoder;
    std::unique_ptr<Decoder> m_laterDecoder;
    /// The one that the user named, unless that is the encoder.
    const Decoder* m_ownDecoder = nullptr;
    /// The decoder continues no prompt, but answers what an encoder has read. That may lie in the same model.
    bool m_answersEncoder = false;
};

} // namespace graft

#include "core/generation/generator.h"

#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "core/generation/token_chooser.h"
#include "core/model/type_text.h"
#include "core/samples/given_data.h"
#include "core/samples/sample_stream.h"
#include "core/tensor/tensor_math.h"

#include <QElapsedTimer>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

Datum castForInput(const Model& model, ValueId input, Datum datum) {
    const onnx::TypeProto type = inputType(model, input, {});
    std::size_t clamped = 0;
    if (datum.kind == Datum::Kind::Tensor && elementTypeOf(&type) != dtype::undefined)
        datum.tensor = castTensor(datum.tensor, elementTypeOf(&type), clamped);
    return datum;
}

void requireGiven(const Model& model, const Inputs& inputs, ValueId id) {
    if (std::ranges::contains(inputs.generated, id))
        fail("Nothing was given for the input \"{}\", and text that is generated from made-up data would mean nothing.",
             model.value(id).name);
}

} // namespace

struct Generator::Encoder {
    Encoder(const Model& source, Runtime& runtime, const RuntimeOptions& options, const Progress& progress)
        : model(source), shapes(model, {}, progress), resident(model, shapes, runtime, modelOutputs(model), options) {}

    Model model;
    Shapes shapes;
    ResidentModel resident;
};

/// Tells the text as it grows. A token may hold part of a character, and may read otherwise at the start of a text, so
/// the whole is decoded each time.
class Generator::Narrator {
public:
    Narrator(const Companions& companions, TokenIds prompt, std::function<void(const std::string&)> onText)
        : m_tokenizer(companions), m_prompt(std::move(prompt)), m_onText(std::move(onText)) {
        // The end of the prompt is enough to show whether a space comes before the first token.
        constexpr std::ptrdiff_t context = 8;
        m_prompt.erase(m_prompt.begin(), m_prompt.end() - std::min(context, std::ssize(m_prompt)));
        m_toldLength = m_tokenizer.decode(m_prompt).size();
    }

    void tell(const TokenIds& generated, bool isLast) {
        constexpr qint64 leastPauseMs = 50;
        if (!m_onText || (!isLast && m_sinceTold.isValid() && m_sinceTold.elapsed() < leastPauseMs))
            return;
        TokenIds all = m_prompt;
        all.append_range(generated);
        const std::string text = m_tokenizer.decode(all);
        if (text.size() > m_toldLength && (isLast || !text.ends_with("\uFFFD")))
            m_onText(text.substr(std::exchange(m_toldLength, text.size())));
        m_sinceTold.start();
    }

private:
    Tokenizer m_tokenizer;
    TokenIds m_prompt;
    std::function<void(const std::string&)> m_onText;
    std::size_t m_toldLength = 0;
    QElapsedTimer m_sinceTold;
};

std::optional<double> Generation::tokensPerSecond() const {
    return tokens.size() > 1 && seconds > 0 ? std::optional(static_cast<double>(tokens.size() - 1) / seconds)
                                            : std::nullopt;
}

Generator::Generator(const ModelParts& parts, Runtime& runtime, const RuntimeOptions& options, const Progress& progress)
    : m_runtime(runtime),
      m_options(options),
      m_decoder(std::make_unique<Decoder>(parts.decoder.model, runtime, options, progress)),
      m_answersEncoder(parts.encoder || inputNamed(parts.decoder.model, "decoder_input_ids")) {
    if (parts.encoder)
        m_encoder = std::make_unique<Encoder>(parts.encoder->model, runtime, options, progress);
    if (parts.decoder.isOwn)
        m_ownDecoder = m_decoder.get();
    if (parts.laterDecoder) {
        m_laterDecoder = std::make_unique<Decoder>(parts.laterDecoder->model, runtime, options, progress);
        if (parts.laterDecoder->isOwn)
            m_ownDecoder = m_laterDecoder.get();
    }
}

Generator::~Generator() = default;

std::size_t Generator::encode(const InputSpec& spec, const Progress& progress) {
    if (!m_encoder && m_decoder->constantInputs().empty())
        return 1;
    const Model& model = m_encoder ? m_encoder->model : m_decoder->model();
    const Inputs inputs = makeInputs(model, m_encoder ? m_encoder->shapes : m_decoder->shapes(), spec);
    std::map<std::string, Datum> known;
    for (const ValueId id : m_encoder ? requiredInputs(model) : m_decoder->constantInputs()) {
        requireGiven(model, inputs, id);
        known[(m_encoder ? "encoder_" : "") + model.value(id).name] = inputs.data.at(id);
    }
    if (m_encoder)
        known["encoder_hidden_states"] = m_encoder->resident.run(inputs.data, progress).at(modelOutputs(model).front());

    for (Decoder* decoder : {m_decoder.get(), m_laterDecoder.get()}) {
        if (!decoder)
            continue;
        for (const ValueId id : decoder->constantInputs()) {
            const std::string& name = decoder->model().value(id).name;
            if (!known.contains(name))
                fail("The decoder has the input \"{}\", which Graft does not know how to fill.", name);
            decoder->constants[id] = castForInput(decoder->model(), id, known.at(name));
        }
    }
    return inputs.sound ? inputs.sound->parts : 1;
}

std::size_t Generator::roomFor(const Companions& companions) const {
    if (m_decoder->fixedLength() > 0)
        return m_decoder->fixedLength();
    const std::int64_t ofDecoder = companions.read(Companions::File::Config).value("max_target_positions").toInteger();
    const std::int64_t room = ofDecoder > 0 ? ofDecoder : contextLength(companions);
    return room > 0 ? room : SIZE_MAX;
}

TokenIds Generator::promptOf(const InputSpec& spec) const {
    if (spec.texts.size() != 1)
        fail("The model continues one text, and {} given.", spec.texts.empty() ? "none was" : "several were");
    TokenIds prompt = Tokenizer(spec.companions()).encode(spec.texts, 0).ids;
    if (prompt.empty())
        fail("The prompt has no tokens.");
    if (const std::size_t room = roomFor(spec.companions()); prompt.size() > room)
        fail("The prompt has {}, and the model has room for {}.", counted(prompt.size(), "token"), room);
    return prompt;
}

Generation Generator::generate(const GenerationOrder& order, const Progress& progress) {
    if (!m_ownDecoder && (order.breakAtToken > 0 || !order.breakpoints.empty()))
        fail("A breakpoint stops a pass of the decoder, and this model is the encoder. Open the decoder.");
    if (SampleStream(order.inputs).size() > 1)
        fail("{} holds several samples, and generating takes one.", order.inputs.set.string());
    InputSpec spec = firstSample(order.inputs);
    spec.pass = nullptr;
    const Companions& companions = spec.companions();
    TokenChooser chooser(companions, m_answersEncoder, spec.seed);
    const TokenIds prompt = m_answersEncoder ? TokenIds{chooser.startToken()} : promptOf(spec);
    if (spec.tell) {
        std::ranges::for_each(companions.newNotes(), spec.tell);
        if (!chooser.note().empty())
            spec.tell(chooser.note());
    }

    Narrator narrator(companions, m_answersEncoder ? TokenIds() : prompt, order.onText);
    Generation result;
    std::size_t parts = 1;
    do {
        parts = encode(spec, {progress.stop});
        decode(prompt, order, chooser, narrator, result, progress);
    } while (++spec.soundPart < parts &&
             (result.ending == Generation::Ending::EndToken || result.ending == Generation::Ending::ContextFull));
    narrator.tell(result.tokens, true);
    result.text = Tokenizer(companions).decode(result.tokens);
    return result;
}

void Generator::decode(TokenIds tokens, const GenerationOrder& order, TokenChooser& chooser, Narrator& narrator,
                       Generation& result, const Progress& progress) {
    const std::size_t room = roomFor(order.inputs.companions());
    std::size_t maxTokens = order.maxTokens;
    if (maxTokens == 0)
        maxTokens = m_answersEncoder && room != SIZE_MAX
                        ? SIZE_MAX
                        : std::max(GenerationOrder::usualMaxTokens, order.breakAtToken);
    const Progress quiet{progress.stop};
    if (m_laterDecoder)
        m_laterDecoder->load(quiet);

    const bool mayBreak = order.breakAtToken > 0 || !order.breakpoints.empty();
    DecoderCache cache{.staysInRuntime = !mayBreak};
    const std::size_t earlierTokens = result.tokens.size();
    QElapsedTimer sinceLastToken;
    for (result.ending = Generation::Ending::MaxTokens; result.tokens.size() < maxTokens;) {
        if (tokens.size() > room) {
            result.ending = Generation::Ending::ContextFull;
            return;
        }
        progress.report(static_cast<double>(result.tokens.size()) / static_cast<double>(maxTokens));
        Decoder& decoder = m_laterDecoder && cache.length > 0 ? *m_laterDecoder : *m_decoder;
        const bool isPreamble = chooser.isPreamble(tokens.size());
        const std::size_t number = result.tokens.size() + 1;
        if (mayBreak && !isPreamble && number >= order.breakAtToken && m_ownDecoder) {
            // A decoder that takes no cache can make any pass from the start.
            const bool canStep = m_ownDecoder == m_decoder.get() || cache.length > 0;
            const ValueData inputs = canStep ? m_ownDecoder->inputsFor(tokens, cache) : ValueData();
            result.breakReason = canStep ? breakBefore(*m_ownDecoder, inputs, order, number, quiet) : "";
            if (!result.breakReason.empty()) {
                GenerationPass pass{.tokens = tokens, .number = number};
                for (const auto& [id, datum] : inputs)
                    pass.inputs[m_ownDecoder->model().value(id).name] = datum;
                result.pass = share(std::move(pass));
                result.ending = Generation::Ending::Breakpoint;
                return;
            }
        }

        std::vector<float> scores = decoder.pass(tokens, cache, quiet);
        const std::int64_t token = chooser.choose(std::move(scores), tokens, result.tokens.size() == earlierTokens);
        tokens.push_back(token);
        if (isPreamble)
            continue;
        result.tokens.push_back(token);
        if (sinceLastToken.isValid())
            result.seconds += std::chrono::duration<double>(sinceLastToken.durationElapsed()).count();
        sinceLastToken.start();
        narrator.tell(result.tokens, false);
        if (chooser.isEnd(token)) {
            result.ending = Generation::Ending::EndToken;
            return;
        }
    }
}

std::string Generator::breakBefore(const Decoder& decoder, const ValueData& inputs, const GenerationOrder& order,
                                   std::size_t number, const Progress& progress) {
    if (order.breakpoints.empty())
        return formatted("Stopped before the pass that makes token {}.", number);
    Debugger debugger(m_runtime);
    debugger.breakpoints = order.breakpoints;
    debugger.evaluator().setOptions(m_options.unoptimised(), ValueStore::usualBudget);
    debugger.load(decoder.model(), decoder.shapes(), inputs, {}, progress);
    debugger.resume(progress);
    const std::string reason = debugger.pause().reason;
    return reason.empty() ? "" : formatted("In the pass that makes token {}: {}", number, reason);
}

} // namespace graft

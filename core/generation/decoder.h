#pragma once

#include "core/companions/tokenizer.h"
#include "core/runtime/resident_model.h"
#include "core/samples/input_conventions.h"

namespace graft {

/// The keys and values of the tokens so far.
struct DecoderCache {
    /// How many tokens it covers.
    std::size_t length = 0;
    /// By the key of each slot. An entry with no data is held in the runtime.
    std::map<std::string, std::optional<Datum>> slots;
    /// The slots stay in the runtime, which is faster. A pass that is to be stepped needs them here.
    bool staysInRuntime = true;
};

/// A model that scores the next token, with its inputs and outputs sorted by their meaning.
class Decoder {
public:
    /// Throws if it has no tokens or no logits, or a cache that Graft cannot feed back.
    Decoder(Model model, Runtime& runtime, const RuntimeOptions& options, const Progress& progress);

    const Model& model() const { return m_model; }
    const Shapes& shapes() const { return m_shapes; }
    /// The inputs that are the same in each pass, such as an encoder's states. The caller sets `constants` for them.
    const std::vector<ValueId>& constantInputs() const { return m_constantInputs; }
    ValueData constants;
    /// How many tokens it has room for. 0 for any number.
    std::size_t fixedLength() const { return m_fixedLength; }

    /// For the tokens that the cache does not cover. Slots that are held in the runtime are left out.
    ValueData inputsFor(const TokenIds& tokens, const DecoderCache& cache) const;
    /// Loads it now, so that the first pass that uses it does not wait.
    void load(const Progress& progress);
    /// Returns the scores for the token after `tokens`, and brings the cache up to them.
    std::vector<float> pass(const TokenIds& tokens, DecoderCache& cache, const Progress& progress);

private:
    using Meaning = InputConvention::Meaning;

    struct Port {
        ValueId id;
        Meaning meaning = Meaning::None;
        int type = dtype::undefined;
        /// As declared, with -1 for a free size.
        Dims dims;
        /// Of a slot of the cache: what its input and its output have in common.
        std::string key;
    };

    void sortInputs();
    void sortOutputs();
    std::size_t coveredBy(const DecoderCache& cache) const { return m_pasts.empty() ? 0 : cache.length; }
    Tensor stepInput(const Port& port, const TokenIds& tokens, std::size_t covered) const;

    Model m_model;
    Shapes m_shapes;
    /// The tokens, their mask, their positions and the like.
    std::vector<Port> m_steps;
    /// Their sizes are those of an empty cache.
    std::vector<Port> m_pasts;
    std::vector<Port> m_presents;
    std::vector<ValueId> m_constantInputs;
    ValueId m_logits;
    std::size_t m_fixedLength = 0;
    std::unique_ptr<ResidentModel> m_resident;
};

} // namespace graft

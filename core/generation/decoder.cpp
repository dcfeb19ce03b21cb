#include "core/generation/decoder.h"

#include "core/answers/scores.h"
#include "core/base/text.h"
#include "core/model/type_text.h"
#include "core/samples/derived_inputs.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/given_data.h"
#include "core/tensor/tensor_math.h"

#include <QRegularExpression>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// "0key" for both "past_key_values.0.key" and "present.0.key".
std::string cacheKey(const std::string& name) {
    static const QRegularExpression wording("past|present|key_values|^(new|out|in|updated)_|_(new|out|in)$|[^a-z0-9]");
    return QString::fromStdString(name).toLower().remove(wording).toStdString();
}

/// What the decoder has made of the encoder's states. It is the same in each pass.
bool isOfEncoder(const std::string& key) {
    return key.contains("encoder") || key.contains("cross");
}

} // namespace

Decoder::Decoder(Model model, Runtime& runtime, const RuntimeOptions& options, const Progress& progress)
    : m_model(std::move(model)), m_shapes(m_model, {}, progress) {
    sortInputs();
    sortOutputs();
    std::vector<ValueId> wanted{m_logits};
    wanted.append_range(m_presents | std::views::transform(&Port::id));
    m_resident = std::make_unique<ResidentModel>(m_model, m_shapes, runtime, std::move(wanted), options);
}

void Decoder::sortInputs() {
    // In a model that holds its encoder too, the decoder's inputs have this prefix.
    const std::string prefix = inputNamed(m_model, "decoder_input_ids") ? "decoder_" : "";
    InputTypes types(m_model);
    for (const ValueId id : requiredInputs(m_model)) {
        const std::string& name = m_model.value(id).name;
        const onnx::TypeProto type = types.of(id);
        const InputConvention convention = conventionOf(name);
        Port port{id, convention.meaning, elementTypeOf(&type), declaredSizes(type), cacheKey(name)};
        const bool isStep =
            std::ranges::contains(std::array{Meaning::Tokens, Meaning::Mask, Meaning::Positions,
                                             Meaning::CachePositions, Meaning::TokenTypes, Meaning::UsesPast},
                                  port.meaning);
        if (port.meaning == Meaning::Past || (name.starts_with("past") && isOfEncoder(port.key))) {
            const std::optional<std::size_t> axis = pastAxis(port.dims, sizeNamesOf(type));
            if (!axis && !isOfEncoder(port.key))
                fail("The cache \"{}\" has a fixed length, and Graft generates only with one that grows.", name);
            if (axis)
                port.dims[*axis] = 0;
            std::ranges::replace(port.dims, -1, 1);
            m_pasts.push_back(std::move(port));
        } else if (isStep && (convention.prefix == prefix || port.meaning == Meaning::UsesPast)) {
            if (port.dims.size() > 2 || (port.dims.size() == 2 && port.dims[0] > 1))
                fail("The input \"{}\" is {}, and Graft generates only with one row of tokens.", name, typeText(&type));
            m_steps.push_back(std::move(port));
        } else {
            m_constantInputs.push_back(id);
        }
    }
    const auto tokens = std::ranges::find(m_steps, Meaning::Tokens, &Port::meaning);
    if (tokens == m_steps.end() || tokens->dims.empty())
        fail("The model cannot generate: it has no input for tokens, such as \"input_ids\".");
    if (m_pasts.empty() && tokens->dims.back() > 0)
        m_fixedLength = tokens->dims.back();
}

void Decoder::sortOutputs() {
    std::vector<ValueId> others;
    for (const ValueId id : modelOutputs(m_model)) {
        const std::string name = lowerCase(m_model.value(id).name);
        const std::string key = cacheKey(name);
        if (name.starts_with("present") || std::ranges::contains(m_pasts, key, &Port::key))
            m_presents.push_back({.id = id, .key = key});
        else if (!m_logits && name.contains("logit"))
            m_logits = id;
        else
            others.push_back(id);
    }
    if (!m_logits && !others.empty() && !lowerCase(m_model.value(others.front()).name).contains("hidden")) {
        m_logits = others.front();
        others.erase(others.begin());
    }
    if (!m_logits)
        fail("The model cannot generate: it has no output of logits, as one with a head for tokens has.");
    // Outputs that the exporter has only numbered come in the order of the inputs.
    if (m_presents.empty() && others.size() == m_pasts.size())
        for (const auto& [id, past] : std::views::zip(others, m_pasts))
            m_presents.push_back({.id = id, .key = past.key});
    for (const Port& past : m_pasts)
        if (!isOfEncoder(past.key) && !std::ranges::contains(m_presents, past.key, &Port::key))
            fail("No output gives the cache for the input \"{}\".", m_model.value(past.id).name);
}

Tensor Decoder::stepInput(const Port& port, const TokenIds& tokens, std::size_t covered) const {
    const std::size_t end = std::max(tokens.size(), m_fixedLength);
    std::vector<double> row;
    for (std::size_t position = port.meaning == Meaning::Mask ? 0 : covered; position < end; ++position) {
        const bool isToken = position < tokens.size();
        if (port.meaning == Meaning::Positions || port.meaning == Meaning::CachePositions)
            row.push_back(static_cast<double>(position));
        else if (port.meaning == Meaning::Tokens && isToken)
            row.push_back(static_cast<double>(tokens[position]));
        else
            row.push_back(port.meaning == Meaning::Mask && isToken ? 1 : 0);
    }
    if (port.meaning == Meaning::UsesPast)
        row = {covered > 0 ? 1.0 : 0.0};
    Dims dims(port.dims.size(), 1);
    if (!dims.empty())
        dims.back() = std::ssize(row);
    return numbersTensor(port.type, std::span(row).first(dims.empty() ? 1 : row.size()), dims);
}

ValueData Decoder::inputsFor(const TokenIds& tokens, const DecoderCache& cache) const {
    ValueData inputs = constants;
    for (const Port& port : m_steps)
        inputs[port.id].tensor = stepInput(port, tokens, coveredBy(cache));
    for (const Port& past : m_pasts) {
        const auto slot = cache.slots.find(past.key);
        if (slot == cache.slots.end() && cache.length > 0)
            fail("The first pass gave no cache for the input \"{}\".", m_model.value(past.id).name);
        if (slot == cache.slots.end())
            inputs[past.id].tensor = filledTensor(scalarTensor(past.type, 0), past.dims);
        else if (const std::optional<Datum>& data = slot->second)
            inputs[past.id] = *data;
    }
    return inputs;
}

void Decoder::load(const Progress& progress) {
    m_resident->load(inputsFor({0}, {}), progress);
}

std::vector<float> Decoder::pass(const TokenIds& tokens, DecoderCache& cache, const Progress& progress) {
    ResidentModel::Holding holding;
    for (const Port& past : m_pasts)
        if (const auto slot = cache.slots.find(past.key); slot != cache.slots.end() && !slot->second)
            holding.inputs[past.id] = past.key;
    // In later passes a merged decoder gives empty tensors in place of the encoder's cache.
    const auto isStale = [&cache](const Port& present) { return cache.length > 0 && isOfEncoder(present.key); };
    for (const Port& present : m_presents)
        if (cache.staysInRuntime || isStale(present))
            holding.outputs[present.id] = isStale(present) ? "unused" : present.key;

    const std::size_t newTokens = tokens.size() - coveredBy(cache);
    const ValueData outputs = m_resident->run(inputsFor(tokens, cache), progress, holding);
    for (const Port& present : m_presents)
        if (!isStale(present))
            cache.slots[present.key] = cache.staysInRuntime ? std::nullopt : std::optional(outputs.at(present.id));
    cache.length = tokens.size();

    const Tensor& logits = outputs.at(m_logits).tensor;
    const std::string& name = m_model.value(m_logits).name;
    if (logits.dims.empty() || elementType(logits.type).kind != ElementType::Kind::Float)
        fail("The output \"{}\" holds no scores for tokens.", name);
    const std::size_t rows = logits.count() / std::max<std::int64_t>(logits.dims.back(), 1);
    return scoreRow(logits, std::max<std::size_t>(std::min(rows, newTokens), 1) - 1, name);
}

} // namespace graft

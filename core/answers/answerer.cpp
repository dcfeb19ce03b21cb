#include "core/answers/answerer.h"

#include "core/answers/answer_reading.h"
#include "core/answers/scores.h"

namespace graft {

Answerer::Answerer(Model model, Shapes shapes, Runtime& runtime, const RuntimeOptions& options)
    : m_model(std::move(model)),
      m_shapes(std::move(shapes)),
      m_resident(m_model, m_shapes, runtime, answerOutputs(m_model), options) {}

PreparedSample Answerer::prepare(InputSpec spec) const {
    const std::optional<InputSpec> second = takeSecondSample(m_model, m_shapes, spec);
    PreparedSample sample{spec.foundCompanions, makeInputs(m_model, m_shapes, spec)};
    if (second)
        sample.second = makeInputs(m_model, m_shapes, *second);
    return sample;
}

Answer Answerer::answer(const PreparedSample& sample, const ValueData& outputs, const Progress& progress) {
    const Companions& companions = sample.companions ? *sample.companions : Companions::empty();
    Answer first = readAnswer(m_model, companions, sample.inputs, outputs);
    if (sample.second) {
        const Answer other = readAnswer(m_model, companions, *sample.second, run(*sample.second, progress));
        first.similarity = cosineBetween(first.embedding, other.embedding);
    }
    return first;
}

} // namespace graft

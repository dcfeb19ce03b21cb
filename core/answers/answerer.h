#pragma once

#include "core/answers/answer.h"
#include "core/runtime/resident_model.h"

namespace graft {

/// One sample, ready to be run.
struct PreparedSample {
    Shared<Companions> companions;
    Inputs inputs;
    /// Those of a second sample, whose embedding is to be compared with the first's.
    std::optional<Inputs> second;
};

/// Takes a model from one sample after another to its answer. The model stays loaded.
class Answerer {
public:
    Answerer(Model model, Shapes shapes, Runtime& runtime, const RuntimeOptions& options);

    /// Throws if the sample cannot be read. It does not use the runtime, so another thread may call it.
    PreparedSample prepare(InputSpec spec) const;
    /// Returns the outputs. Throws RunError.
    ValueData run(const Inputs& inputs, const Progress& progress) { return m_resident.run(inputs.data, progress); }
    /// `outputs` are those for the sample's first inputs. It throws as readAnswer() does.
    Answer answer(const PreparedSample& sample, const ValueData& outputs, const Progress& progress);

    const Model& model() const { return m_model; }

private:
    Model m_model;
    Shapes m_shapes;
    ResidentModel m_resident;
};

} // namespace graft

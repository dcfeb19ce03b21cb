#pragma once

#include "core/quantize/shelf.h"
#include "core/samples/sample_stream.h"

namespace graft {

struct ShelvedSample {
    Sample source;
    /// Its data is on the shelf.
    Inputs inputs;
    ShelvedValues data;
};

/// The user's samples, read once and split in two, so that no result is judged on what it was fitted to.
struct SampleSets {
    std::vector<ShelvedSample> calibrating;
    std::vector<ShelvedSample> judging;
    /// On what was left out.
    std::vector<std::string> notes;

    /// Of very many it takes a bounded number, from all over the table or folder. The same samples are always split in
    /// the same way. Throws if there are too few, or they leave an input to be made up.
    static SampleSets read(const Model& model, const Shapes& shapes, const InputSpec& spec, Shelf& shelf,
                           const Progress& progress);
};

} // namespace graft

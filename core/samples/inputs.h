#pragma once

#include "core/runtime/run_copy.h"
#include "core/runtime/run_session.h"
#include "core/samples/image_input.h"

namespace graft {

/// A file, or with none, elements as the user typed them.
struct GivenInput {
    std::filesystem::path file;
    std::string text;
};

/// Where the inputs of a run come from. What is not given is derived from the rest, or else made up.
struct InputSpec {
    /// A folder of `input_K.pb` files, or a `.npz` file. For a SampleStream, anything that holds samples.
    std::filesystem::path set;
    /// By the name of the input. These win over `set`.
    std::vector<std::pair<std::string, GivenInput>> given;
    DimValues dims;
    std::uint64_t seed = 0;
    ImageOptions image;
    ImageReader readImage;
    /// If set, it hears each of the inputNotes() whenever inputs are made.
    std::function<void(const std::string&)> tell;
    /// One text or a pair of them, for the tokenizer.
    std::vector<std::string> texts;
    /// Pictures, sounds or arrays. Each goes to the input that takes its kind.
    std::vector<std::filesystem::path> files;
    /// Of one among many samples: where it stands, for messages, and why it cannot be read, if that is known.
    std::string origin;
    std::string fault;

    bool givesAny() const { return !set.empty() || !given.empty() || !texts.empty() || !files.empty(); }
};

struct Inputs {
    ValueData data;
    /// Those that were made up.
    std::vector<ValueId> generated;
    /// Those that follow from the others, each with what it holds: "all ones".
    std::map<ValueId, std::string> derived;
    /// A sentence for each way in which what was given had to be adapted.
    std::vector<std::string> adaptations;
};

/// Throws, with what was expected, if something given does not fit its input.
Inputs makeInputs(const Model& model, const Shapes& shapes, const InputSpec& spec);
/// Made-up floats are never negative and masks hide nothing, which would let a lost Relu or mask go unseen. This moves
/// the floats to between -1 and 1, and has each mask hide its last element.
void varyMadeUpInputs(const Model& model, Inputs& inputs);

/// Data that stands in for `like`: a file or typed elements, made into its type and shape.
Datum readInPlaceOf(const Datum& like, const GivenInput& given);

/// The files `input_K.pb` of a folder, by K.
std::map<std::size_t, std::filesystem::path> numberedInputs(const std::filesystem::path& folder);

/// If a kernel refused: with a sentence that names the generated inputs which feed its node and may need a real size or
/// value.
RunError withDoubtfulInputs(const RunError& error, const Model& model, const Inputs& inputs);

} // namespace graft

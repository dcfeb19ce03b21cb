#pragma once

#include "core/companions/picture_recipe.h"
#include "core/companions/tokenizer.h"
#include "core/runtime/run_copy.h"
#include "core/runtime/run_session.h"
#include "core/samples/image_input.h"

namespace graft {

/// A file, or with none, elements as the user typed them.
struct GivenInput {
    std::filesystem::path file;
    std::string text;
};

/// The inputs of one pass of a generation, with its cache.
struct GenerationPass {
    /// By their names.
    std::map<std::string, Datum> inputs;
    /// All that the pass sees: those in the cache, and then the new ones.
    TokenIds tokens;
    /// Of the token that it makes, from 1.
    std::size_t number = 0;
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
    /// A model that hears a fixed length of time gets this stretch of a longer sound, from 0.
    std::size_t soundPart = 0;
    /// Data that the caller has read already, by the names of inputs, and the file that it came from.
    std::map<std::string, Datum> arrays;
    std::string arraySource;
    /// If set, it stands in for the texts and files.
    Shared<GenerationPass> pass;
    /// Null for none.
    Shared<Companions> foundCompanions;
    /// Of one among many samples: where it stands, for messages, and why it cannot be read, if that is known.
    std::string origin;
    std::string fault;
    /// Its one file lies in a folder in which each file is a sample.
    bool isOneOfFolder = false;

    bool givesAny() const {
        return !set.empty() || !given.empty() || !texts.empty() || !files.empty() || !arrays.empty() || pass;
    }
    const Companions& companions() const { return foundCompanions ? *foundCompanions : Companions::empty(); }
};

struct InputPicture {
    std::filesystem::path file;
    PicturePlacement placement;
};

struct InputText {
    /// As the input has them, with any padding at the end.
    TokenIds ids;
    /// How many of them are no padding.
    std::size_t count = 0;
    /// The text had more than the model has room for.
    bool isCut = false;
    /// The last of the texts, as it was given.
    std::string lastText;
};

struct InputSound {
    double seconds = 0;
    /// How many stretches of the length that the model hears it takes to cover the sound.
    std::size_t parts = 1;
};

struct Inputs {
    ValueData data;
    /// Those that were made up.
    std::vector<ValueId> generated;
    /// Those that follow from the others, each with what it holds: "all ones".
    std::map<ValueId, std::string> derived;
    /// A sentence for each way in which what was given had to be adapted.
    std::vector<std::string> adaptations;
    /// What was read for them. An answer is told in these terms.
    std::optional<InputPicture> picture;
    std::optional<InputText> text;
    std::optional<InputSound> sound;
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

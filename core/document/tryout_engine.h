#pragma once

#include "core/answers/answerer.h"
#include "core/edit/editor.h"
#include "core/generation/generator.h"

namespace graft {

/// What came of trying a sample.
struct TryoutReport {
    Answer answer;
    /// The picture that was given, scaled down to the size of a screen. Empty for other samples.
    Tensor photo;
    /// "5 tokens."
    std::string sampleSummary;
    std::vector<std::string> notes;
    /// The model can continue the text.
    bool canGenerate = false;

    /// Only after generating. `pieces` has a stretch of the text for each token.
    std::optional<Generation> generation;
    std::vector<std::string> pieces;
};

/// The part of a Tryout that lives on a thread of its own: the runtime, and the models that it holds loaded.
class TryoutEngine {
public:
    struct Setup {
        /// Changes with the model and the runtime's options.
        std::uint64_t version = 0;
        Editor::ShapeWork shapeWork;
        std::filesystem::path path;
        RuntimeOptions options;
    };

    explicit TryoutEngine(RuntimeFactory runtimes) : m_runtimes(std::move(runtimes)) {}

    TryoutReport answer(const Setup& setup, InputSpec spec, const Progress& progress);
    TryoutReport generate(const Setup& setup, const GenerationOrder& order, const Progress& progress);
    /// Ends the runtime.
    void end();

private:
    void catchUp(const Setup& setup);

    RuntimeFactory m_runtimes;
    std::unique_ptr<Runtime> m_runtime;
    std::optional<std::uint64_t> m_version;
    /// The model is small enough to be loaded twice, so that answering and generating can take turns quickly.
    bool m_hasRoomForBoth = false;
    std::unique_ptr<Answerer> m_answerer;
    std::unique_ptr<Generator> m_generator;
};

} // namespace graft

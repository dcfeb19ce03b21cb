#include "core/check/problems.h"
#include "core/edit/editor.h"
#include "core/infer/declarations.h"
#include "core/model/export.h"
#include "core/model/importer.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "tests/support/models.h"
#include "tests/support/random_edits.h"

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>
#include <rapidcheck/gtest.h>

namespace graft::testing {
namespace {

const Model& anyModel() {
    return modelsToEdit()[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, modelsToEdit().size()))];
}

std::vector<std::uint32_t> anySeeds() {
    return *rc::gen::container<std::vector<std::uint32_t>>(
        rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>())));
}

/// A command, or now and then an undo or a redo. A refused command must change nothing.
void takeStep(Editor& editor, std::uint32_t seed) {
    if (seed % 9 < 2) {
        RC_LOG() << (seed % 9 == 0 ? "undo\n" : "redo\n");
        std::ignore = seed % 9 == 0 ? editor.undo() : editor.redo();
        return;
    }
    const Words words = randomCommand(editor.model(), seed);
    const std::string before = bytesOf(editor.model());
    try {
        editor.apply(words);
        RC_LOG() << joinWords(words) << '\n';
    } catch (const Error&) {
        RC_ASSERT(bytesOf(editor.model()) == before);
    }
}

/// Every type and fault, in an order that does not depend on ids.
std::vector<std::string> findings(const Model& model, const Shapes& shapes) {
    std::vector<std::string> lines;
    for (const GraphId graph : model.graphs()) {
        for (const Port& input : model.graph(graph).inputs)
            lines.push_back(model.value(input.value).name + ": " + typeText(shapes.type(input.value)));
        for (const NodeId id : model.nodes(graph)) {
            lines.push_back(model.node(id).opType() + ": " + std::string(shapes.fault(id)));
            for (const auto* values : {&model.node(id).inputs, &model.node(id).outputs})
                for (const ValueId value : *values)
                    lines.push_back(value ? model.value(value).name + ": " + typeText(shapes.type(value)) : "");
        }
    }
    return lines;
}

RC_GTEST_PROP(EditProperty, UndoingAllRestoresTheFirstBytesAndRedoingAllTheLast, ()) {
    const Model& first = anyModel();
    Editor editor(first, workerRuntimes());
    for (const std::uint32_t seed : anySeeds())
        takeStep(editor, seed);
    const auto saved = [&editor] { return bytesOf(withTrueDeclarations(editor.model(), editor.shapes())); };
    const std::string last = saved();
    const std::size_t steps = editor.appliedSteps();
    while (editor.canUndo())
        editor.undo();
    RC_ASSERT(saved() == bytesOf(first));
    while (editor.appliedSteps() < steps)
        editor.redo();
    RC_ASSERT(saved() == last);
}

RC_GTEST_PROP(EditProperty, IncrementalShapesEqualAFreshInference, ()) {
    Editor editor(anyModel(), workerRuntimes());
    editor.shapes();
    for (const std::uint32_t seed : anySeeds()) {
        takeStep(editor, seed);
        // Sometimes several edits pile up first, as they do while the window is busy.
        if (seed % 5 == 0)
            continue;
        const std::vector<std::string> fresh = findings(editor.model(), Shapes(editor.model()));
        const std::vector<std::string> incremental = findings(editor.model(), editor.shapes());
        for (std::size_t i = 0; i < fresh.size(); ++i)
            RC_ASSERT(incremental[i] == fresh[i]);
        findProblems(editor.model(), editor.shapes());
    }
}

RC_GTEST_PROP(EditProperty, ReplayingTheRecordedLinesGivesTheSameModel, ()) {
    const Model& first = anyModel();
    Editor editor(first, workerRuntimes());
    for (const std::uint32_t seed : anySeeds())
        takeStep(editor, seed);
    Editor replay(first, workerRuntimes());
    for (const Editor::Step& step : std::span(editor.steps()).first(editor.appliedSteps()))
        replay.apply(splitWords(step.line));
    RC_ASSERT(bytesOf(replay.model()) == bytesOf(editor.model()));
}

RC_GTEST_PROP(EditProperty, ASortedGraphStaysSortedAndItsLinksAreThoseOfTheSavedFile, ()) {
    Editor editor(modelsToEdit()[*rc::gen::element(0, 1)], workerRuntimes());
    for (const std::uint32_t seed : anySeeds())
        takeStep(editor, seed);
    const auto links = [](const Model& model) {
        std::multiset<std::tuple<std::string, std::size_t, std::size_t>> all;
        for (const ValueId id : model.values())
            if (model.isDefined(id))
                all.emplace(model.value(id).name, model.uses(id).size(), model.returnedBy(id).size());
        return all;
    };
    for (const GraphId graph : editor.model().graphs())
        RC_ASSERT(isSorted(editor.model(), graph));
    RC_ASSERT(links(modelFromProto(toProto(editor.model()))) == links(editor.model()));
}

RC_GTEST_PROP(WordsProperty, AnyBytesSurviveBeingQuoted, (const Words& words)) {
    const std::string line = joinWords(words);
    RC_ASSERT(!line.contains('\n'));
    RC_ASSERT(splitWords(line) == words);
}

} // namespace
} // namespace graft::testing

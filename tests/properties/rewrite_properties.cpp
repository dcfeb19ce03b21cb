#include "core/base/text.h"
#include "core/edit/editor.h"
#include "core/infer/declarations.h"
#include "core/io/save.h"
#include "core/runtime/run_session.h"
#include "core/samples/inputs.h"
#include "tests/support/models.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace graft::testing {
namespace {

int upTo(int end) {
    return *rc::gen::resize(100, rc::gen::inRange(0, end));
}

/// Values v0 to vN, all N×4, each made from earlier ones, with bodies, calls and sizes among the nodes.
struct RandomGraph {
    int count = 3 + upTo(12);
    std::vector<std::set<int>> reads{{}};
    Model model;

    RandomGraph() {
        const std::vector<std::string> forms{
            "v{0} = Tanh (v{1})",
            "v{0} = Add (v{1}, v{2})",
            "v{0} = Mul (v{1}, w)",
            "v{0} = local.Mix (v{1}, v{2})",
            "v{0} = Softmax <axis = 0> (v{1})",
            "t{0} = Transpose <perm = [1, 0]> (v{1}) v{0} = Transpose <perm = [1, 0]> (t{0})",
            "s{0} = Shape (v{2}) f{0} = Flatten <axis = 0> (v{1}) v{0} = Reshape (f{0}, s{0})",
            ("v{0} = If (yes) <then_branch = t () => (float[N, 4] a{0}) {{ a{0} = Sub (v{1}, w) }}, else_branch = e () "
             "=> (float[N, 4] b{0}) {{ b{0} = Neg (v{2}) }}>")};
        std::string nodes;
        for (int made = 1; made <= count; ++made) {
            const std::string& form = forms[upTo(static_cast<int>(forms.size()))];
            const int first = made - 1;
            const int second = upTo(made);
            nodes += std::vformat(form, std::make_format_args(made, first, second)) + "\n";
            reads.push_back(form.contains("{2}") ? std::set{first, second} : std::set{first});
        }
        RC_LOG() << nodes;
        model = parseModel(formatted(
            "g (float[N, 4] v0) => (float[N, 4] v{}) <float[4] w = {{1, -2, 0.5, 3}}, bool yes = {{{}}}> {{ {} }}"
            "<domain: \"local\", opset_import: [\"\" : 18]> Mix (a, b) => (c) {{ n = Neg (b) c = Max (a, n) }}",
            count, upTo(2), nodes));
    }
};

/// One worker serves all cases, which take less time than starting one.
std::string outputOf(Editor& editor, Runtime& runtime) {
    const Model& model = editor.model();
    RunSession session(model, editor.shapes(), runtime, makeInputs(model, editor.shapes(), {.dims = {{"N", 3}}}).data,
                       modelOutputs(model));
    session.runAll();
    RC_ASSERT(modelOutputs(model).size() == 1U);
    return std::string(session.values().at(modelOutputs(model).front()).tensor.bytes.view());
}

TEST(RewriteProperty, TwoHalvesMergeIntoTheSameOutputs) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    EXPECT_TRUE(rc::check([&runtime] {
        const RandomGraph graph;
        const int cut = 1 + upTo(graph.count - 1);
        std::set<int> crossing;
        for (const std::set<int>& read : graph.reads | std::views::drop(cut + 1))
            crossing.insert(read.begin(), read.upper_bound(cut));
        const std::string border = joined(crossing, ",", [](int value) { return formatted("v{}", value); });
        const Folder folder;
        Editor second(graph.model, workerRuntimes());
        second.apply({"extract", "--inputs", border});
        second.apply({"set-opset", std::to_string(18 + upTo(4))});
        saveModel(withTrueDeclarations(second.model(), second.shapes()), folder / "second.onnx");

        Editor editor(graph.model, workerRuntimes());
        const std::string whole = outputOf(editor, runtime);
        editor.apply({"extract", "--outputs", border});
        RC_ASSERT(editor.model().nodeCount() < graph.model.nodeCount());
        Words merge{"merge", folder / "second.onnx"};
        for (const int value : crossing)
            merge.append_range(Words{"--connect", formatted("v{0}=v{0}", value)});
        editor.apply(merge);
        RC_ASSERT(outputOf(editor, runtime) == whole);
    }));
}

TEST(RewriteProperty, EditsThatShouldKeepTheOutputsDo) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    EXPECT_TRUE(rc::check([&runtime] {
        const RandomGraph graph;
        Editor editor(graph.model, workerRuntimes());
        const std::string whole = outputOf(editor, runtime);
        const std::vector<Words> edits{
            {"simplify"},         {"inline"},
            {"inline-ifs"},       {"fold-constants"},
            {"merge-chains"},     {"drop-no-ops"},
            {"merge-duplicates"}, {"set-opset", "13"},
            {"set-opset", "22"},  {"make-function", "Made", formatted("@v{}", graph.count), "--all"}};
        for (int step = 0; step < 3; ++step) {
            const Words& edit = edits[upTo(static_cast<int>(edits.size()) - (step == 0 ? 0 : 1))];
            RC_LOG() << joinWords(edit) << '\n';
            editor.apply(edit);
        }
        RC_ASSERT(outputOf(editor, runtime) == whole);
    }));
}

} // namespace
} // namespace graft::testing

#include "core/debug/debugger.h"
#include "core/edit/editor.h"
#include "core/model/naming.h"
#include "core/samples/inputs.h"
#include "core/tensor/tensor_math.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

namespace graft::testing {
namespace {

using ::testing::ElementsAre;

constexpr const char* fork = R"(g (float[2] x) => (float[2] y, float[2] side) {
    [first] a = Neg (x)
    [aside] side = Exp (x)
    [leaky] b = LeakyRelu <alpha = 0.5> (a)
    [last] y = Add (b, b) })";

constexpr const char* doubling = R"(g (float[2] x) => (float[2] y) <int64 trips = {3}> {
    [loop] y = Loop (trips, "", x) <body = turn (int64 i, bool go, float[2] v) => (bool on, float[2] w) {
        [twice] w = Add (v, v)
        [goes] on = Identity (go) }> })";

/// A debugger on a model whose input is typed.
struct Session {
    explicit Session(const std::string& text, const std::string& x = "2, 4")
        : editor(parseModel(text), workerRuntimes()), typed(x) {
        load();
    }

    void load() {
        debugger.load(editor.model(), editor.shapes(),
                      makeInputs(editor.model(), editor.shapes(), {.given = {{"x", {.text = typed}}}}).data);
    }
    ValueId value(const std::string& name) const { return findValue(editor.model(), {}, name); }
    std::vector<double> numbers(const std::string& name) {
        return numbersIn(debugger.valueOf(value(name))->datum.tensor);
    }
    std::string at() { return editor.model().node(debugger.pause().node()).name(); }
    std::size_t runs() { return debugger.evaluator().requestCount(); }

    Editor editor;
    std::string typed;
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    Debugger debugger{runtime};
};

TEST(Debugger, RunsOnlyWhatAValueNeedsAndOnlyWhatAnEditChanged) {
    Session session(fork);
    EXPECT_THAT(session.numbers("b"), ElementsAre(-1, -2));
    EXPECT_EQ(session.runs(), 2);
    session.debugger.resume();
    EXPECT_EQ(session.runs(), 4);

    session.editor.apply({"set-attr", "leaky", "alpha", "0.25"});
    session.editor.apply({"rename", "a", "negated"});
    session.load();
    for (const auto& [name, isStale] : {std::pair("negated", false), {"side", false}, {"b", true}, {"y", true}})
        EXPECT_EQ(session.debugger.seen()[session.value(name)].isStale, isStale) << name;
    EXPECT_THAT(session.numbers("y"), ElementsAre(-1, -2));
    EXPECT_EQ(session.runs(), 6);
}

TEST(Debugger, StepsUpToABreakAndGoesOnOnceItIsMended) {
    Session session(fork);
    session.editor.apply({"set-const", "last", "1", "1,2,3"});
    session.load();
    EXPECT_THAT([&] { session.debugger.resume(); }, failsWith("Add \"last\""));
    EXPECT_EQ(session.at(), "last");
    EXPECT_THAT(session.numbers("b"), ElementsAre(-1, -2));
    session.editor.apply({"set-const", "last", "1", "1,2"});
    session.load();
    session.debugger.resume();
    EXPECT_THAT(session.numbers("y"), ElementsAre(0, 0));
}

TEST(Debugger, OverwritesOneIterationUntilARestart) {
    Session session(doubling);
    session.debugger.breakpoints.add(session.editor.model(), "node=twice");
    session.debugger.resume();
    session.debugger.resume();
    EXPECT_EQ(session.debugger.pause().stack.back().iteration, 1);
    EXPECT_THAT(session.numbers("w"), ElementsAre(8, 16));
    session.debugger.overwrite(session.value("w"),
                               {.tensor = numbersTensor(dtype::float32, std::array{1.0, 3.0}, {2})});
    session.debugger.breakpoints = {};
    session.debugger.stepOut();
    EXPECT_EQ(session.at(), "loop");
    EXPECT_THAT(session.numbers("y"), ElementsAre(2, 6));
    session.debugger.restart();
    session.load();
    EXPECT_THAT(session.numbers("y"), ElementsAre(16, 32));
}

TEST(Debugger, StepsBackIntoTheIterationBefore) {
    Session session(doubling);
    for (int step = 0; step < 3; ++step)
        session.debugger.stepInto();
    EXPECT_EQ(session.at(), "twice");
    session.debugger.stepBack();
    EXPECT_EQ(session.at(), "goes");
    EXPECT_EQ(session.debugger.pause().stack.back().iteration, 0);
    EXPECT_THAT(session.numbers("w"), ElementsAre(4, 8));
}

TEST(Debugger, KeepsToItsBudgetAndNeverDrawsRandomNumbersTwice) {
    Session session(R"(g (float[300000] x) => (float[300000] y) {
        noise = RandomUniformLike (x)
        a = Add (x, noise)
        b = Neg (a)
        c = Neg (b)
        y = Sub (c, a) })",
                    "1");
    constexpr std::uint64_t budget = 2'000'000;
    session.debugger.evaluator().setOptions({}, budget);
    const std::vector<double> first = session.numbers("b");
    session.debugger.resume();
    EXPECT_LE(session.debugger.evaluator().store().bytesInMemory(), budget);
    const std::size_t before = session.runs();
    EXPECT_TRUE(session.numbers("b") == first);
    EXPECT_GT(session.runs(), before);
    EXPECT_THAT(session.numbers("y"), ::testing::Each(0));
}

} // namespace
} // namespace graft::testing

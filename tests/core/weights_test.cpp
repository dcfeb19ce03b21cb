#include "core/debug/debugger.h"
#include "core/edit/editor.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/runtime/run_session.h"
#include "core/samples/inputs.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <onnx/checker.h>

#include <QCoreApplication>
#include <csignal>
#include <fstream>
#include <thread>

namespace graft::testing {
namespace {

std::string weightBytes(const Model& model, const char* name) {
    return std::string(loadTensor(model, *model.value(findValue(model, {}, name)).initializer).bytes.view());
}

std::string outputBytes(const Model& model, Runtime& runtime) {
    RunSession session(model, Shapes(model), runtime, makeInputs(model, Shapes(model), {}).data, modelOutputs(model));
    session.runAll();
    return std::string(session.values().at(modelOutputs(model).front()).tensor.bytes.view());
}

class Weights : public ::testing::Test {
protected:
    void SetUp() override { saveModel(original, path); }

    const Folder folder;
    const std::filesystem::path path = folder / "model.onnx";
    const Model original = twoLayers();
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
};

TEST_F(Weights, StayInTheirFileWhenAModelOpens) {
    const Model model = openModel(path).model;
    EXPECT_LT(bytesOf(model).size(), 500);
    EXPECT_EQ(weightBytes(model, "w"), weightBytes(original, "w"));
    EXPECT_EQ(outputBytes(model, runtime), outputBytes(original, runtime));
}

TEST_F(Weights, GoToAnAlignedDataFileWhenTheModelWouldBeTooLarge) {
    saveModel(openModel(path).model, folder / "big.onnx", {.largestModelFile = 20'000});
    EXPECT_LT(std::filesystem::file_size(folder / "big.onnx"), 500);
    EXPECT_NO_THROW(onnx::checker::check_model((folder / "big.onnx").string(), true));
    const Model model = openModel(folder / "big.onnx").model;
    const Blob& blob = *model.blobOf(*model.value(findValue(model, {}, "w")).initializer);
    EXPECT_EQ(blob.location, "big.onnx.data");
    EXPECT_EQ(blob.offset % 4096, 0);
    EXPECT_EQ(outputBytes(model, runtime), outputBytes(original, runtime));
}

TEST_F(Weights, ThatASaveDroppedComeBackWithUndo) {
    const std::string first = readFile(path);
    Editor editor(openModel(path).model, workerRuntimes());
    editor.apply({"remove", "first", "--bypass"});
    editor.moveBlobs(saveModel(editor.model(), path, {.origin = path}).moved);
    ASSERT_LT(std::filesystem::file_size(path), first.size() * 3 / 4);
    editor.undo();
    EXPECT_EQ(outputBytes(editor.model(), runtime), outputBytes(original, runtime));
    saveModel(editor.model(), path, {.origin = path});
    EXPECT_EQ(readFile(path), first);
}

TEST_F(Weights, CountAsLostOnceAnotherProgramRewritesTheFile) {
    const Model model = openModel(path).model;
    std::ofstream(path) << "something else";
    EXPECT_THAT([&] { saveModel(model, folder / "copy.onnx"); }, failsWith("rewritten"));
    EXPECT_THAT([&] { outputBytes(model, runtime); }, failsWith("rewritten"));
    EXPECT_FALSE(std::filesystem::exists(folder / "copy.onnx"));
}

TEST_F(Weights, CountAsLostOnceTheirDataFileIsCutShort) {
    saveModel(original, path, {.layout = WeightLayout::DataFile});
    const Model model = openModel(path).model;
    const Shapes shapes(model);
    RunSession loaded(model, shapes, runtime, makeInputs(model, shapes, {}).data, modelOutputs(model));
    loaded.runAll({}, {}, KeepLoaded::Yes);
    std::filesystem::resize_file(folder / "model.onnx.data", 5000);
    EXPECT_THROW(loaded.runAll({}, {}, KeepLoaded::Yes), Error);
    EXPECT_THAT([&] { outputBytes(model, runtime); }, failsWith("rewritten"));
    EXPECT_THAT([&] { weightBytes(model, "w"); }, failsWith("rewritten"));
    EXPECT_THAT([&] { saveModel(model, folder / "copy.onnx"); }, failsWith("rewritten"));
    EXPECT_FALSE(std::filesystem::exists(folder / "copy.onnx"));
}

TEST_F(Weights, OutliveADataFileThatIsReplaced) {
    saveModel(original, path, {.layout = WeightLayout::DataFile});
    const Model model = openModel(path).model;
    const std::filesystem::path data = folder / "model.onnx.data";
    writeFile(data, std::string(std::filesystem::file_size(data), '\0'));
    EXPECT_EQ(outputBytes(model, runtime), outputBytes(original, runtime));
    for (const std::filesystem::path& target : {folder / "copy.onnx", path}) {
        saveModel(model, target, {.origin = path});
        EXPECT_EQ(weightBytes(openModel(target).model, "w"), weightBytes(original, "w"));
    }
}

TEST_F(Weights, AreSharedWithTheModelThatAGraphIsCopiedInto) {
    const Model source = openModel(path).model;
    Model model = parseModel("g () => () {}");
    Transaction transaction(model);
    transaction.CopyFrom(model.main(), source, source.main());
    transaction.commit();
    EXPECT_LT(bytesOf(model).size(), 500);
    EXPECT_EQ(weightBytes(model, "v"), weightBytes(original, "v"));
}

TEST_F(Weights, ACancelledSaveLeavesNothingBehind) {
    const std::stop_source stop;
    const Progress cancelling{stop.get_token(), [&stop](double fraction) {
                                  if (fraction > 0.9)
                                      stop.request_stop();
                              }};
    EXPECT_THROW(
        saveModel(openModel(path).model, folder / "copy.onnx", {.largestModelFile = 0, .progress = cancelling}),
        Cancelled);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / ""), {}), 1);
}

/// The process that this one has started, or 0.
qint64 childProcessId() {
    qint64 id = 0;
    std::ifstream(formatted("/proc/self/task/{}/children", QCoreApplication::applicationPid())) >> id;
    return id;
}

class Worker : public ::testing::Test {
protected:
    /// Starts a run that never ends, and calls `interrupt` once the worker is up.
    void runForever(const std::function<void(qint64)>& interrupt, const Progress& progress = {}) {
        const Model endless = parseModel(R"(g (bool go) => (bool y) {
            [spin] y = Loop ("", go, go) <body = b (int64 i, bool c, bool v) => (bool d, bool w) { d = Identity (c)
                                                                                                 w = Identity (v) }> })");
        outputBytes(quick, runtime);
        const std::jthread other([&interrupt, id = childProcessId()] {
            std::this_thread::sleep_for(std::chrono::milliseconds(200));
            interrupt(id);
        });
        Debugger debugger(runtime);
        debugger.load(endless, Shapes(endless), makeInputs(endless, Shapes(endless), {}).data);
        debugger.resume(progress);
    }

    const Model quick = twoLayers();
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
};

TEST_F(Worker, StartsOnlyWhenNeeded) {
    EXPECT_EQ(childProcessId(), 0);
    outputBytes(quick, runtime);
    EXPECT_NE(childProcessId(), 0);
}

TEST_F(Worker, HoldsSeveralModelsUntilTheyAreUnloadedOrItDies) {
    const auto loadOp = [this](const std::string& op) {
        const std::string text = formatted("g (float x) => (float y) {{ y = {} (x) }}", op);
        return runtime.load({.bytes = parseProto(text).SerializeAsString()}, {});
    };
    const RunCall call{.feeds = {{"x", {.tensor = scalarTensor(dtype::float32, 4)}}}, .fetch = {"y"}};
    const ModelHandle negation = loadOp("Neg");
    const ModelHandle root = loadOp("Sqrt");
    EXPECT_EQ(runtime.run(negation, call, {}).front().tensor.numberAt(0), -4);
    runtime.unload(negation);
    EXPECT_THAT([&] { runtime.run(negation, call, {}); }, failsWith("no longer loaded"));
    EXPECT_EQ(runtime.run(root, call, {}).front().tensor.numberAt(0), 2);

    ::kill(static_cast<pid_t>(childProcessId()), SIGKILL);
    EXPECT_THROW(runtime.run(root, call, {}), RuntimeFailure);
    EXPECT_FALSE(runtime.isLoaded(root));
}

TEST_F(Worker, ADeathNamesTheNodeAndTheNextRunWorks) {
    EXPECT_THAT([&] { runForever([](qint64 id) { ::kill(static_cast<pid_t>(id), SIGKILL); }); },
                failsWith("Loop \"spin\". The runtime's process was killed"));
    EXPECT_EQ(outputBytes(quick, runtime).size(), 64 * sizeof(float));
}

TEST_F(Worker, StopEndsARunThatWouldNeverEnd) {
    const std::stop_source stop;
    EXPECT_THROW(runForever([&stop](qint64) { stop.request_stop(); }, {stop.get_token()}), Cancelled);
    EXPECT_EQ(outputBytes(quick, runtime).size(), 64 * sizeof(float));
}

} // namespace
} // namespace graft::testing

// ONNX's own node tests, whose real outputs judge the inferred shapes and stepping.

#include "core/check/problems.h"
#include "core/debug/debugger.h"
#include "core/formula/formula.h"
#include "core/io/datum_files.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/judge/discrepancy.h"
#include "core/model/importer.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/runtime/worker/worker_runtime.h"
#include "core/samples/inputs.h"

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

namespace graft::testing {
namespace {

namespace fs = std::filesystem;

template <class Proto>
Proto readProto(const fs::path& path) {
    Proto proto;
    EXPECT_TRUE(proto.ParseFromString(readFile(path))) << path;
    return proto;
}

/// Names the sizes of the inputs, and makes constants of those that steer shapes, so that formulas arise.
DimValues makeSymbolic(onnx::GraphProto& graph, const fs::path& data) {
    DimValues sizes;
    for (int k = graph.input_size(); k-- > 0;) {
        onnx::ValueInfoProto& input = *graph.mutable_input(k);
        if (elementTypeOf(&input.type()) == dtype::int64 || input.name() == "scales" || input.name() == "roi") {
            (*graph.add_initializer() = readProto<onnx::TensorProto>(data / formatted("input_{}.pb", k)))
                .set_name(input.name());
            graph.mutable_input()->DeleteSubrange(k, 1);
            continue;
        }
        for (int axis = 0; axis < input.type().tensor_type().shape().dim_size(); ++axis) {
            auto& dim = *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(axis);
            if (dim.dim_value() > 1)
                dim.set_dim_param(sizes.emplace(formatted("d{}_{}", k, axis), dim.dim_value()).first->first);
        }
    }
    return sizes;
}

/// Returns how many dimensions were formulas.
int expectTrueShapes(const onnx::ModelProto& proto, const DimValues& sizes, const fs::path& data) {
    const Model model = modelFromProto(proto);
    const Shapes shapes(model);
    for (const Problem& problem : findProblems(model, shapes))
        EXPECT_FALSE(problem.isError()) << data << subjectOf(model, problem) << ": " << problem.message;
    int formulas = 0;
    for (int k = 0; k < proto.graph().output_size(); ++k) {
        const onnx::TypeProto* type = shapes.type(model.graph(model.main()).outputs[k].value);
        if (!shapeOf(type) || !proto.graph().output(k).type().has_tensor_type())
            continue;
        const Dims real = dimsOf(readProto<onnx::TensorProto>(data / formatted("output_{}.pb", k)));
        const auto agrees = [&](const onnx::TensorShapeProto::Dimension& dim, std::int64_t size) {
            const auto sizeNamed = [&sizes](const std::string& name) {
                return sizes.contains(name) ? Formula(sizes.at(name)) : Formula();
            };
            const Formula value = dim.has_dim_value() ? dim.dim_value() : Formula::parse(dim.dim_param(), sizeNamed);
            formulas += dim.has_dim_param() && value.isKnown() ? 1 : 0;
            return !value.isKnown() || value.is(size);
        };
        EXPECT_TRUE(std::ranges::equal(shapeOf(type)->dim(), real, agrees))
            << data << typeText(type) << " is " << dimsText(real);
    }
    return formulas;
}

TEST(BackendNodeTests, GetNoErrorAndNoWrongShapeWithSizesOrWithNames) {
    int formulas = 0;
    for (const fs::directory_entry& test : fs::directory_iterator(GRAFT_NODE_TESTS)) {
        const fs::path data = test.path() / "test_data_set_0";
        auto proto = readProto<onnx::ModelProto>(test.path() / "model.onnx");
        expectTrueShapes(proto, {}, data);
        const DimValues sizes = makeSymbolic(*proto.mutable_graph(), data);
        formulas += expectTrueShapes(proto, sizes, data);
    }
    EXPECT_GT(formulas, 3000);
}

/// Empty if the run gives the test's outputs, within the tolerance of ONNX's own runner.
std::string faultOf(const Model& model, const fs::path& data, const std::function<ValueData()>& run) try {
    const ValueData got = run();
    for (const auto& [k, port] : std::views::enumerate(model.graph(model.main()).outputs)) {
        const Datum expected = readDatumFile(data / formatted("output_{}.pb", k), &port.info->type()).datum;
        if (std::string difference = differenceOf(expected, got.at(port.value), {1e-7, 1e-3}); !difference.empty())
            return difference;
    }
    return {};
} catch (const Error& error) {
    return error.what();
}

TEST(BackendNodeTests, PassInStepsIfTheyPassInOneGo) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    int passed = 0;
    for (const fs::directory_entry& test : fs::directory_iterator(GRAFT_NODE_TESTS)) {
        const fs::path data = test.path() / "test_data_set_0";
        const Model model = openModel(test.path() / "model.onnx").model;
        const Shapes shapes(model);
        const auto inOneGo = [&] {
            RunSession session(model, shapes, runtime, makeInputs(model, shapes, {.set = data}).data,
                               modelOutputs(model));
            session.runAll();
            return session.values();
        };
        const auto inSteps = [&] {
            Debugger debugger(runtime);
            debugger.entersAll = true;
            debugger.load(model, shapes, makeInputs(model, shapes, {.set = data}).data);
            debugger.resume();
            ValueData values;
            for (const ValueId id : modelOutputs(model))
                values[id] = debugger.valueOf(id)->datum;
            return values;
        };
        if (!faultOf(model, data, inOneGo).empty())
            continue;
        ++passed;
        EXPECT_EQ(faultOf(model, data, inSteps), "") << test.path().filename();
    }
    EXPECT_GT(passed, 1300);
    RecordProperty("passed", passed);
}

} // namespace
} // namespace graft::testing

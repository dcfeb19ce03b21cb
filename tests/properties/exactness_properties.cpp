// Random nets go through each rewrite. A result must be right, as ONNX Runtime and plain arithmetic judge it here, and
// few may be refused. Graft's own verification is no part of the judging, so a wrong result fails whatever that says.

#include "core/base/text.h"
#include "core/edit/editor.h"
#include "core/edit/step_verification.h"
#include "core/infer/declarations.h"
#include "core/model/export.h"
#include "core/model/topology.h"
#include "core/runtime/run_session.h"
#include "core/samples/inputs.h"
#include "core/tensor/statistics.h"
#include "core/tensor/tensor_math.h"
#include "core/trial/trial_copies.h"
#include "tests/support/runnable_graphs.h"

#include <gtest/gtest.h>
#include <onnx/checker.h>
#include <onnx/defs/printer.h>
#include <rapidcheck.h>

#include <iostream>
#include <random>

namespace graft::testing {
namespace {

using enum GraphForm::Trait;

Tensor randomMap(const Dims& dims) {
    std::mt19937 random(dims.back());
    std::vector<double> numbers(elementCount(dims).value_or(0));
    for (double& number : numbers)
        number = 2.0 * static_cast<double>(random()) / std::mt19937::max() - 1;
    return numbersTensor(dtype::float32, numbers, dims);
}

bool passesFullCheck(const Model& model) {
    try {
        onnx::ModelProto proto = toProto(model);
        onnx::checker::check_model(proto, true);
        return true;
    } catch (const std::exception& error) {
        RC_LOG() << error.what() << '\n';
        return false;
    }
}

class ExactnessProperty : public ::testing::Test {
protected:
    /// Runs a fifth as many cases as other properties do, since each starts workers.
    void check(const std::function<void()>& property) {
        rc::detail::TestParams parameters = rc::detail::configuration().testParams;
        parameters.maxSuccess /= 5;
        const rc::detail::TestResult result =
            rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
        std::ostringstream message;
        rc::detail::printResultMessage(result, message);
        EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
        std::cout << m_refused << " of " << m_cases << " were refused.\n";
        EXPECT_LE(m_refused, 1 + m_cases / 100);
    }

    Tensor run(const Model& model, const Tensor& input) {
        const Shapes shapes(model);
        const Model rounded = withHalvesRounded(model, shapes);
        const Shapes roundedShapes(rounded);
        RunSession session(rounded, roundedShapes, m_runtime, {{requiredInputs(model).front(), {.tensor = input}}},
                           modelOutputs(model));
        session.runAll({}, RuntimeOptions::optimised(false));
        return session.values().at(modelOutputs(model).front()).tensor;
    }

    /// Discards the case if the runtime has no kernel for a node.
    Tensor expectedOf(const Model& model, const Tensor& input) {
        RC_LOG() << onnx::ProtoToString(toProto(model).graph().node()) << '\n';
        try {
            return run(model, input);
        } catch (const RunError& error) {
            RC_DISCARD(error.what());
        }
    }

    /// Applies the command with default options, and holds the result to `expected`.
    void requireRight(const Model& model, const std::string& command, const Tensor& input, const Tensor& expected,
                      double tolerance = 1e-4) {
        RC_LOG() << command << " from opset " << opsetOf(model, model.main(), "") << '\n';
        ++m_cases;
        Editor editor(model, workerRuntimes());
        try {
            editor.apply(splitWords(command));
        } catch (const Error& error) {
            countRefusal(command, error.what());
            return;
        }
        const Verification verification = verificationOf(editor, 0)({});
        if (verification.result == Verification::Result::Failed) {
            countRefusal(command, verification.text);
            return;
        }
        const Model result = withTrueDeclarations(editor.model(), editor.shapes());
        RC_ASSERT(passesFullCheck(result) || !passesFullCheck(model));
        const Tensor got = run(result, input);
        RC_ASSERT(got.dims == expected.dims);
        const double allowed = tolerance * std::max(statisticsOf(expected).magnitude(), 0.1);
        double error = 0;
        for (const auto& [one, other] : std::views::zip(numbersIn(got), numbersIn(expected)))
            error = std::isnan(one) == std::isnan(other) ? std::max(error, std::abs(one - other)) : INFINITY;
        RC_ASSERT(error <= allowed);
    }

    /// A net with fixed or named sizes must give what it gave.
    void requireKept(const std::set<GraphForm::Trait>& traits,
                     const std::function<std::string(const NetPlan&)>& commandFor, double tolerance = 1e-4) {
        const std::array shapes{"2,4,14,18", "N,4,14,18", "N,4,H,W"};
        const std::string shape = shapes.at(pickBelow(shapes.size()));
        const NetPlan plan = NetPlan::pick({shape, "2,4,14,18"}, traits);
        const Model model = plan.build(shape);
        const Tensor input = randomMap({2, 4, 14, 18});
        requireRight(model, commandFor(plan), input, expectedOf(model, input), tolerance);
    }

    /// A net that was built at one size and resized must equal the one that is built at the other.
    void requireResized(const std::string& command, const Dims& sizes, const std::set<GraphForm::Trait>& traits) {
        const std::string shape = joined(sizes, ",", [](std::int64_t size) { return std::to_string(size); });
        const NetPlan plan = NetPlan::pick({"1,4,28,44", shape}, traits);
        const Tensor input = randomMap(sizes);
        requireRight(plan.build("1,4,28,44"), command, input, expectedOf(plan.build(shape), input));
    }

private:
    void countRefusal(const std::string& command, const std::string& cause) {
        ++m_refused;
        std::cout << command << " was refused. " << cause << '\n';
    }

    const std::unique_ptr<Runtime> m_ownRuntime = workerRuntimes()();
    Runtime& m_runtime = *m_ownRuntime;
    int m_cases = 0;
    int m_refused = 0;
};

TEST_F(ExactnessProperty, SimplifyKeepsTheOutputs) {
    check([this] { requireKept({Plain, Jumps, DependsOnSize}, [](const NetPlan&) { return "simplify"; }); });
}

TEST_F(ExactnessProperty, SetOpsetKeepsTheOutputs) {
    const auto command = [](const NetPlan& plan) {
        constexpr int newest = 23;
        return formatted("set-opset {}", plan.oldestOpset + pickBelow(newest - plan.oldestOpset + 1));
    };
    check([&] { requireKept({Plain, Jumps, DependsOnSize}, command); });
}

TEST_F(ExactnessProperty, Float16KeepsTheOutputsButForRounding) {
    check([this] { requireKept({Plain, DependsOnSize}, [](const NetPlan&) { return "to-fp16"; }, 4e-2); });
}

TEST_F(ExactnessProperty, ANewBatchEqualsTheNetBuiltForIt) {
    check([this] {
        requireResized(pickBelow(2) == 0 ? "set-batch 3" : "set-batch n", {3, 4, 28, 44},
                       {Plain, Jumps, DependsOnSize});
    });
}

TEST_F(ExactnessProperty, ANewSizeEqualsTheNetBuiltForIt) {
    check([this] {
        requireResized(pickBelow(2) == 0 ? "set-shape x 1,4,40,24" : "set-shape x 1,4,h,w", {1, 4, 40, 24},
                       {Plain, Jumps});
    });
}

} // namespace
} // namespace graft::testing

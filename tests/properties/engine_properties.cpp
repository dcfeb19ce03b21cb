#include "core/base/text.h"
#include "core/judge/discrepancy.h"
#include "core/model/importer.h"
#include "core/runtime/engine_swap.h"
#include "core/samples/inputs.h"
#include "core/tensor/tensor_math.h"
#include "tests/support/models.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace graft::testing {
namespace {

std::int64_t between(std::int64_t least, std::int64_t most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

bool sometimes() {
    return between(0, 1) == 1;
}

std::string oneOf(const std::vector<std::string>& texts) {
    return texts[between(0, std::ssize(texts) - 1)];
}

Dims several(std::size_t count, std::int64_t least, std::int64_t most) {
    Dims dims(count);
    std::ranges::generate(dims, [=] { return between(least, most); });
    return dims;
}

std::string listOf(const Dims& dims) {
    return "[" + joined(dims, ", ", [](std::int64_t dim) { return std::to_string(dim); }) + "]";
}

/// bfloat16 holds such a number exactly, so its kernels must give the results of float32.
double coarse(double number) {
    return std::round(std::clamp(number, -4.0, 4.0) * 64) / 64;
}

onnx::ModelProto withCoarseWeights(onnx::ModelProto proto) {
    for (onnx::TensorProto& weight : *proto.mutable_graph()->mutable_initializer())
        for (float& number : *weight.mutable_float_data())
            number = static_cast<float>(coarse(number));
    return proto;
}

/// One node, perhaps more from its `t` to `u`, and perhaps an activation.
class Case {
public:
    explicit Case(Runtime& runtime) : m_runtime(runtime) {}

    void input(const std::string& name, const Dims& dims) {
        m_inputs.push_back(formatted("float{} {}", dims.empty() ? "" : listOf(dims), name));
    }

    /// As an input or as a constant, which the engine keeps in a layout of its own.
    void weight(const std::string& name, const Dims& dims) {
        if (sometimes())
            return input(name, dims);
        const auto elements = std::views::iota(0UZ, elementCount(dims).value_or(0));
        m_weights.push_back(formatted(
            "float{} {} = {{{}}}", dims.empty() ? "" : listOf(dims), name,
            joined(elements, ", ", [](std::size_t i) { return formatted("{:.3f}", std::sin(i * i + 1.0)); })));
    }

    void attribute(const std::string& name, const std::string& value) { m_attributes.push_back(name + " = " + value); }

    void check(const std::string& op, const std::string& operands, const std::string& then = {}, int opset = 20) {
        const std::string activation =
            opset < 20 ? "Identity (u)"
                       : oneOf({"Identity (u)", "Relu (u)", "LeakyRelu <alpha = 0.3> (u)", "Elu (u)", "Tanh (u)",
                                "Sigmoid (u)", "HardSwish (u)", "HardSigmoid <beta = 0.4> (u)", "Gelu (u)",
                                "Gelu <approximate = \"tanh\"> (u)", "Clip (u, low)", "Clip (u, low, high)"});
        m_weights.emplace_back("float low = {-0.25}, float high = {0.5}");
        const bool isDirect = then.empty();
        const std::string text =
            formatted("g ({}) => (y) <{}> {{ {} = {} {} ({})\n {}\n y = {} }}", joined(m_inputs, ", "),
                      joined(m_weights, ", "), isDirect ? "u" : "t", op,
                      m_attributes.empty() ? "" : "<" + joined(m_attributes, ", ") + ">", operands, then, activation);
        RC_LOG() << text << '\n';
        onnx::ModelProto proto = parseProto(text);
        proto.mutable_opset_import(0)->set_version(opset);
        compare(modelFromProto(proto), Engine::Kind::OneDnn, 1e-4);
        // oneDNN's pools round their result, before the activation and after it.
        if (__builtin_cpu_supports("avx512bf16"))
            compare(modelFromProto(withCoarseWeights(proto)), Engine::Kind::OneDnnBfloat16,
                    op.ends_with("Pool") ? 1.0 / 64 : 1e-4);
    }

private:
    void compare(const Model& model, Engine::Kind engine, double tolerance) {
        const Shapes shapes(model);
        RuntimeOptions options{.threads = static_cast<int>(between(1, 3)), .engine = {engine}};
        RC_PRE(runsAnyNode(options.engine, model, shapes));
        const ValueId output = modelOutputs(model).front();
        ValueData inputs = makeInputs(model, shapes, {}).data;
        // float32 keeps every bit, or a kernel that dropped some would pass.
        if (engine == Engine::Kind::OneDnnBfloat16)
            for (auto& [id, datum] : inputs) {
                std::vector<double> numbers = numbersIn(datum.tensor);
                std::ranges::transform(numbers, numbers.begin(), coarse);
                datum.tensor = numbersTensor(datum.tensor.type, numbers, datum.tensor.dims);
            }
        RunSession session(model, shapes, m_runtime, inputs, {output});
        session.runAll();
        const Datum expected = session.values().at(output);
        // The second run finds its primitive and its weights in the caches.
        for (int run = 0; run < 2; ++run) {
            session.runAll({}, options, KeepLoaded::Yes);
            RC_ASSERT(differenceOf(expected, session.values().at(output), {2e-5, tolerance, true}) == std::string());
        }
    }

    Runtime& m_runtime;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_weights;
    std::vector<std::string> m_attributes;
};

/// Returns the kernel's shape, and gives `image` sizes that it fits into.
Dims addWindow(Case& test, Dims& image, bool mayDilate) {
    const auto rank = static_cast<std::size_t>(between(1, 3));
    Dims kernel = several(rank, 1, 3);
    const Dims dilations = several(rank, 1, mayDilate ? 2 : 1);
    Dims pads;
    for (std::size_t side = 0; side < 2 * rank; ++side)
        pads.push_back(between(0, kernel[side % rank] - 1));
    for (std::size_t axis = 0; axis < rank; ++axis)
        image.push_back((kernel[axis] - 1) * dilations[axis] + between(1, 7));
    test.input("x", image);
    if (mayDilate)
        test.attribute("dilations", listOf(dilations));
    if (sometimes())
        test.attribute("strides", listOf(several(rank, 1, 3)));
    if (const std::string padding = oneOf({"pads", "pads", "pads", "none", "VALID", "SAME_UPPER", "SAME_LOWER"});
        padding != "none")
        padding == "pads" ? test.attribute("pads", listOf(pads)) : test.attribute("auto_pad", '"' + padding + '"');
    test.attribute("kernel_shape", listOf(kernel));
    return kernel;
}

TEST(EngineProperty, ConvolutionsMatchTheRuntime) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    EXPECT_TRUE(rc::check([&runtime] {
        Case test(runtime);
        const std::int64_t groups = between(1, 4);
        Dims weights{groups * between(1, 5), between(1, 5)};
        Dims image{between(1, 2), groups * weights[1]};
        weights.append_range(addWindow(test, image, sometimes()));
        test.attribute("group", std::to_string(groups));
        test.weight("w", weights);
        test.weight("b", {weights[0]});
        test.check("Conv", sometimes() ? "x, w, b" : "x, w", oneOf({"", "s = Mul (t, high)\n u = Add (s, t)"}));
    }));
}

TEST(EngineProperty, PoolsMatchTheRuntime) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    EXPECT_TRUE(rc::check([&runtime] {
        Case test(runtime);
        Dims image{between(1, 2), between(1, 19)};
        const std::string op =
            oneOf({"MaxPool", "MaxPool", "AveragePool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool"});
        // From opset 19 on the runtime miscounts pads at the end, where oneDNN agrees with ONNX's reference.
        const bool countsPads = op == "AveragePool" && sometimes();
        if (op.starts_with("Global")) {
            image.append_range(several(between(1, 3), 1, 6));
            test.input("x", image);
        } else {
            addWindow(test, image, !countsPads && between(0, 3) == 0);
            test.attribute("ceil_mode", oneOf({"0", "0", "1"}));
        }
        if (countsPads)
            test.attribute("count_include_pad", "1");
        test.check(op, "x", "", countsPads ? 18 : 20);
    }));
}

TEST(EngineProperty, MatMulsMatchTheRuntime) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    EXPECT_TRUE(rc::check([&runtime] {
        Case test(runtime);
        const Dims batch = several(2, 1, 3);
        const std::int64_t inner = between(1, 20);
        const auto operand = [&](const Dims& matrix) {
            Dims dims{sometimes() ? batch[0] : 1, sometimes() ? batch[1] : 1};
            dims.append_range(matrix);
            dims.erase(dims.begin(), dims.begin() + between(0, 2));
            return between(0, 5) == 0 ? Dims{inner} : dims;
        };
        const Dims b = operand({inner, between(1, 20)});
        test.input("a", operand({between(b.size() == 2 ? 0 : 1, 20), inner}));
        test.weight("b", b);
        test.weight("c", {b.size() > 1 && sometimes() ? b.back() : 1});
        test.check("MatMul", "a, b", oneOf({"", "u = Add (t, c)", "u = Add (c, t)"}));
    }));
}

TEST(EngineProperty, GemmsMatchTheRuntime) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    EXPECT_TRUE(rc::check([&runtime] {
        Case test(runtime);
        const auto [m, k, n] = std::array{between(1, 20), between(1, 20), between(1, 20)};
        const auto turned = [&test](const char* name, std::int64_t rows, std::int64_t columns) {
            const bool isTurned = sometimes();
            test.attribute(name, isTurned ? "1" : "0");
            return isTurned ? Dims{columns, rows} : Dims{rows, columns};
        };
        test.input("a", turned("transA", m, k));
        test.weight("b", turned("transB", k, n));
        test.weight("c", std::vector<Dims>{{}, {1}, {n}, {n}, {1, n}, {m, 1}, {m, n}}[between(0, 6)]);
        test.attribute("alpha", oneOf({"1.0", "1.0", "-0.5"}));
        test.attribute("beta", oneOf({"1.0", "1.0", "0.0", "2.0"}));
        test.check("Gemm", sometimes() ? "a, b, c" : "a, b");
    }));
}

TEST(EngineProperty, SoftmaxAndLayerNormalizationMatchTheRuntime) {
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    EXPECT_TRUE(rc::check([&runtime] {
        Case test(runtime);
        const Dims dims = several(between(2, 4), 3, 6);
        const std::int64_t axis = between(0, std::ssize(dims) - 1);
        test.input("x", dims);
        test.attribute("axis", std::to_string(sometimes() ? axis : axis - std::ssize(dims)));
        if (sometimes())
            return test.check("Softmax", "x", "", sometimes() ? 11 : 20);
        test.attribute("epsilon", oneOf({"0.001", "0.5"}));
        test.weight("scale", {dims.begin() + axis, dims.end()});
        test.weight("bias", {dims.begin() + axis, dims.end()});
        test.check("LayerNormalization", sometimes() ? "x, scale, bias" : "x, scale");
    }));
}

} // namespace
} // namespace graft::testing

#include "core/document/sample_model.h"

#include "core/surgery/regions.h"

#include "core/io/save.h"
#include "core/io/state_folder.h"
#include "core/model/importer.h"
#include "core/model/tensor_proto.h"

#include <onnx/defs/parser.h>

#include <random>

namespace graft {
namespace {

constexpr const char* sampleText = R"(
<ir_version: 8, opset_import: ["" : 17, "sample" : 1], producer_name: "Graft",
 doc_string: "A small image classifier with random weights, for trying Graft.">
sample (float[batch, 3, 32, 32] image, bool probabilities) => (float[batch, 10] scores) {
    ["stem/conv"] stem = Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]> (image, "stem.weight", "stem.bias")
    ["stem/relu"] features = Relu (stem)
    ["block/conv1"] conv1 = Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (features, "conv1.weight", "conv1.bias")
    ["block/act"] act = sample.Swish (conv1)
    ["block/conv2"] conv2 = Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (act, "conv2.weight", "conv2.bias")
    ["block/skip"] sum = Add (conv2, features)
    ["head/pool"] pooled = GlobalAveragePool (sum)
    ["head/flatten"] flat = Flatten (pooled)
    ["head/linear"] logits = Gemm <transB = 1> (flat, "linear.weight", "linear.bias")
    ["head/choose"] scores = If (probabilities) <
        then_branch = normalised () => (float[batch, 10] shares) { ["softmax"] shares = Softmax (logits) },
        else_branch = raw () => (float[batch, 10] same) { ["keep"] same = Identity (logits) }>
}
<domain: "sample", opset_import: ["" : 17], doc_string: "x times its sigmoid.">
Swish (x) => (y) {
    ["gate"] gate = Sigmoid (x)
    ["product"] y = Mul (x, gate)
}
)";

void addLayer(onnx::GraphProto& graph, const std::string& name, const Dims& dims, std::seed_seq& seed) {
    std::mt19937 random(seed);
    const double fanIn = static_cast<double>(elementCount(dims).value_or(1)) / static_cast<double>(dims.front());
    for (const auto& [suffix, shape] : {std::pair(".weight", dims), std::pair(".bias", Dims{dims.front()})}) {
        TensorBuilder builder(dtype::float32);
        for (std::uint64_t i = 0; i < elementCount(shape); ++i)
            builder.addNumber((static_cast<double>(random()) * 0x1p-31 - 1) * std::sqrt(6 / fanIn));
        *graph.add_initializer() = toProto(builder.finish(shape), name + suffix);
    }
}

} // namespace

Model sampleModel() {
    onnx::ModelProto proto;
    if (const auto status = onnx::OnnxParser(sampleText).Parse(proto); !status.IsOK())
        fail("The sample model cannot be built: {}", status.ErrorMessage());
    const std::vector<std::pair<std::string, Dims>> layers{
        {"stem", {16, 3, 3, 3}}, {"conv1", {16, 16, 3, 3}}, {"conv2", {16, 16, 3, 3}}, {"linear", {10, 16}}};
    for (const auto& [name, dims] : layers) {
        std::seed_seq seed(name.begin(), name.end());
        addLayer(*proto.mutable_graph(), name, dims, seed);
    }
    return modelFromProto(std::move(proto));
}

std::filesystem::path sampleModelPath() {
    return cacheFolder("sample") / "sample.onnx";
}

std::filesystem::path writeSampleModel() {
    std::filesystem::path path = sampleModelPath();
    if (!std::filesystem::exists(path))
        saveModel(sampleModel(), path);
    return path;
}

std::filesystem::path emptyModelPath(int number) {
    return stateFolder("new") / (number == 1 ? "untitled.onnx" : formatted("untitled-{}.onnx", number));
}

std::filesystem::path writeEmptyModel(int number) {
    std::filesystem::path path = emptyModelPath(number);
    if (!std::filesystem::exists(path))
        saveModel(emptyModel(), path);
    return path;
}

bool isNameless(const std::filesystem::path& path) {
    // The Python client writes a ModelProto into a scratch folder of this name.
    if (path.parent_path().filename() == "graft-nameless")
        return true;
    return path == sampleModelPath() || path.parent_path() == emptyModelPath(1).parent_path();
}

} // namespace graft

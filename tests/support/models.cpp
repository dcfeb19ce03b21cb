#include "tests/support/models.h"

#include "core/model/export.h"
#include "core/model/importer.h"
#include "core/model/tensor_proto.h"

#include <onnx/defs/parser.h>

namespace graft::testing {

onnx::ModelProto parseProto(const std::string& text) {
    const std::string whole = R"(<ir_version: 10, opset_import: ["" : 18, "local" : 1]>)" + text;
    onnx::ModelProto proto;
    if (const auto status = onnx::OnnxParser(whole.c_str()).Parse(proto); !status.IsOK())
        throw std::invalid_argument(status.ErrorMessage());
    return proto;
}

Model parseModel(const std::string& text) {
    return modelFromProto(parseProto(text));
}

std::string bytesOf(const Model& model) {
    return toProto(model).SerializeAsString();
}

Model twoLayers() {
    onnx::ModelProto proto =
        parseProto("g (float[1, 64] x) => (float[1, 64] y) { [first] a = MatMul (x, v)\n [second] y = MatMul (a, w) }");
    int next = 0;
    for (const char* name : {"v", "w"}) {
        TensorBuilder builder(dtype::float32);
        for (int i = 0; i < 64 * 64; ++i)
            builder.addNumber(next++ % 7);
        *proto.mutable_graph()->add_initializer() = toProto(builder.finish({64, 64}), name);
    }
    return modelFromProto(std::move(proto));
}

std::filesystem::path sharedModel(const std::string& name) {
    return GRAFT_SOURCE_DIR "/../shared/models/" + name + ".onnx";
}

std::filesystem::path sharedInputs(const std::string& name) {
    return sharedModel(name).parent_path() / "expected" / name;
}

bool skipsSharedTests() {
    return !std::filesystem::exists(sharedModel("").parent_path());
}

std::filesystem::path Folder::operator/(const std::string& name) const {
    return std::filesystem::canonical(m_folder.path().toStdString()) / name;
}

void useHome(const Folder& home) {
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"})
        qputenv(variable, (home / variable).c_str());
}

} // namespace graft::testing

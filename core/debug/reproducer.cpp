#include "core/debug/reproducer.h"

#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/model/importer.h"
#include "core/model/proto_walk.h"
#include "core/surgery/regions.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;
namespace {

void setShape(onnx::ValueInfoProto& info, const Datum& datum) {
    if (datum.kind != Datum::Kind::Tensor || info.type().has_optional_type())
        return;
    onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
    type.set_elem_type(datum.tensor.type);
    type.mutable_shape()->clear_dim();
    for (const std::int64_t size : datum.tensor.dims)
        type.mutable_shape()->add_dim()->set_dim_value(size);
}

void restoreNames(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, const RunCopier& copier) {
    std::set<std::string> taken;
    for (onnx::NodeProto& node : nodes) {
        const NodeId id = copier.nodeIn(node.name());
        node.set_name(id && taken.insert(copier.model().node(id).name()).second ? copier.model().node(id).name() : "");
        forEachBody(node, [&copier](const std::string&, onnx::GraphProto& body) {
            restoreNames(*body.mutable_node(), copier);
        });
    }
}

} // namespace

void saveReproducer(Debugger& debugger, NodeId id, const fs::path& folder, const Progress& progress) {
    Evaluator& evaluator = debugger.evaluator();
    const Model& model = evaluator.model();
    const ActivationPtr at = debugger.activationOf(model.node(id).graph, progress);
    std::vector<ValueId> outputs = model.node(id).outputs;
    std::erase(outputs, ValueId{});
    RunCall call;
    onnx::ModelProto proto =
        evaluator.copier().part({&id, 1}, evaluator.feedsOf(*at, id, progress), outputs, at->binding.get(), call);
    proto.set_producer_name("Graft");
    onnx::GraphProto& graph = *proto.mutable_graph();
    graph.set_name("reproducer");
    restoreNames(*graph.mutable_node(), evaluator.copier());
    for (onnx::FunctionProto& function : *proto.mutable_functions())
        restoreNames(*function.mutable_node(), evaluator.copier());

    const fs::path data = folder / "test_data_set_0";
    std::error_code error;
    if (fs::exists(folder / "model.onnx") || fs::exists(data))
        fail("{} holds a model or test data already. Choose a new folder for the reproducer.", folder.string());
    if (fs::create_directories(data, error); error)
        fail("Cannot make the folder {}: {}.", data.string(), error.message());
    for (int k = 0; k < graph.input_size(); ++k) {
        const auto& [name, datum] = call.feeds[static_cast<std::size_t>(k)];
        setShape(*graph.mutable_input(k), datum);
        writeFile(data / formatted("input_{}.pb", k), serializeDatum({name, datum}, &graph.input(k).type()));
    }
    for (int k = 0; k < graph.output_size(); ++k) {
        const ValueId output = outputs[static_cast<std::size_t>(k)];
        onnx::ValueInfoProto& info = *graph.mutable_output(k) = declarationOf(model, evaluator.shapes(), output);
        if (const Held value = evaluator.known(*at, output); value && !evaluator.isOverwrite(value)) {
            setShape(info, value->datum);
            writeFile(data / formatted("output_{}.pb", k), serializeDatum({info.name(), value->datum}, &info.type()));
        }
    }
    saveModel(modelFromParts(std::move(proto), model), folder / "model.onnx",
              {.progress = progress, .layout = WeightLayout::OneFile});
}

} // namespace graft

#include "core/edit/editor.h"
#include "core/groups/grouping.h"
#include "core/idioms/idiom.h"
#include "core/io/open.h"
#include "core/model/export.h"
#include "core/model/naming.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"
#include "core/runtime/worker/worker_runtime.h"
#include "tests/bench/probes.h"

#include <onnx/shape_inference/implementation.h>

namespace graft::bench {

QJsonObject inference(const std::filesystem::path& model) {
    Editor editor(openModel(model).model, workerRuntimes());
    onnx::ModelProto proto = toProto(editor.model());
    forEachTensor(proto, [&editor](onnx::TensorProto& tensor, TensorRole) { loadInto(editor.model(), tensor); });
    proto.mutable_graph()->clear_value_info();
    editor.shapes();

    // An Identity fits after any value.
    std::vector<double> edits;
    constexpr std::size_t editCount = 20;
    for (std::size_t k = 0; k < editCount; ++k) {
        const std::span<const NodeId> nodes = editor.model().nodes(editor.model().main());
        const Words words{
            "add", "Identity", "--after",
            valueReference(editor.model(),
                           editor.model().node(nodes[(2 * k + 1) * nodes.size() / (2 * editCount)]).outputs.front())};
        edits.push_back(secondsOf([&] {
            editor.apply(words);
            editor.shapes();
        }));
    }
    std::vector<double> full;
    std::vector<double> library;
    for (int run = 0; run < 5; ++run) {
        std::optional<Shapes> shapes;
        full.push_back(secondsOf([&] { shapes.emplace(editor.model()); }));
        onnx::ModelProto copy = proto;
        library.push_back(secondsOf([&] { onnx::shape_inference::InferShapes(copy); }));
    }
    return {{"full", quantile(full, 0.5)},
            {"library", quantile(library, 0.5)},
            {"edit", quantile(edits, 0.5)},
            {"slowest_edit", quantile(edits, 1)}};
}

QJsonObject idioms(const std::filesystem::path& model) {
    constexpr int runs = 9;
    const Model opened = openModel(model).model;
    const Shapes shapes(opened);
    std::vector<double> with;
    std::vector<double> without;
    for (int run = 0; run < runs; ++run) {
        with.push_back(secondsOf([&] {
            const std::vector<Idiom> found = findIdioms(opened, shapes, opened.main());
            const Grouping grouping(opened, opened.main(), {}, [&found] { return std::span(found); });
        }));
        without.push_back(secondsOf([&] { const Grouping grouping(opened, opened.main()); }));
    }
    return {{"added", quantile(with, 0.5) - quantile(without, 0.5)}};
}

} // namespace graft::bench

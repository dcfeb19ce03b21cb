#include "core/reduce/model_cutter.h"

#include "core/model/export.h"
#include "core/model/importer.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/samples/inputs.h"
#include "core/surgery/regions.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool lacksShape(const onnx::TypeProto& type) {
    return type.value_case() == onnx::TypeProto::VALUE_NOT_SET || (type.has_tensor_type() && !shapeOf(&type));
}

} // namespace

std::size_t TestCase::nodeCount() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(model.nodes(model.main()), [this](NodeId id) { return !model.node(id).is("Constant"); }));
}

std::vector<Datum> runCase(const TestCase& test, Runtime& runtime, const RuntimeOptions& options,
                           const Progress& progress) {
    std::vector<ValueId> computed;
    for (const ValueId id : modelOutputs(test.model))
        if (!test.inputs.contains(id) && !std::ranges::contains(computed, id))
            computed.push_back(id);
    if (computed.empty())
        fail("The model computes no output, so there is nothing to run.");
    RunCopier copier(test.model, Shapes(test.model, {}, progress), runtime.scratch());
    const RuntimeRequest request = copier.request(neededNodes(test.model, computed), test.inputs, computed, options);
    ValueData values = test.inputs;
    try {
        for (auto&& [id, datum] : std::views::zip(computed, runtime.runOnce(request, progress)))
            values[id] = std::move(datum);
    } catch (const RuntimeDeath&) {
        throw;
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(copier, error);
    }
    return {std::from_range,
            modelOutputs(test.model) | std::views::transform([&values](ValueId id) { return values.at(id); })};
}

ModelCutter::ModelCutter(TestCase whole, Runtime& reference, RuntimeOptions options, const Progress& progress)
    : m_whole(std::move(whole)),
      m_shapes(m_whole.model, {}, progress),
      m_reference(reference),
      m_options(std::move(options)),
      m_progress(progress) {}

ValueData ModelCutter::compute(const std::vector<ValueId>& wanted) {
    if (wanted.empty())
        return {};
    try {
        RunCopier copier(model(), m_shapes, m_reference.scratch());
        const RuntimeRequest request = copier.request(neededNodes(model(), wanted), m_whole.inputs, wanted, m_options);
        return {std::from_range, std::views::zip(wanted, m_reference.runOnce(request, m_progress))};
    } catch (const RuntimeFailure&) {
        return {};
    }
}

TestCase ModelCutter::cut(const std::vector<NodeId>& nodes) {
    const Region region = regionOf(model(), nodes);
    std::vector<ValueId> inner = region.inputs;
    std::erase_if(inner, [this](ValueId id) { return !model().producer(id) || isConstant(model(), id); });
    ValueData known = compute(inner);
    known.insert_range(m_whole.inputs);
    std::vector<ValueId> untyped = region.outputs;
    std::erase_if(untyped, [this](ValueId id) { return !lacksShape(declarationOf(model(), m_shapes, id).type()); });
    known.merge(compute(untyped));

    // Sizes stay as dynamic as they were, since that decides what a provider does.
    const Model part = toModel(model(), m_shapes, region);
    onnx::ModelProto proto = toProto(part);
    for (auto* infos : {proto.mutable_graph()->mutable_input(), proto.mutable_graph()->mutable_output()}) {
        for (onnx::ValueInfoProto& info : *infos) {
            const auto datum = known.find(findVisible(model(), model().main(), info.name()));
            if (lacksShape(info.type()) && datum != known.end())
                *info.mutable_type() = typeWithShapeOf(datum->second);
        }
    }
    TestCase test{.model = modelFromParts(std::move(proto), part), .hasMadeUpInputs = m_whole.hasMadeUpInputs};
    for (const ValueId id : requiredInputs(test.model))
        if (const auto datum = known.find(findVisible(model(), model().main(), test.model.value(id).name));
            datum != known.end())
            test.inputs[id] = datum->second;
    if (test.inputs.size() < requiredInputs(test.model).size()) {
        test.hasMadeUpInputs = true;
        test.inputs.merge(makeInputs(test.model, Shapes(test.model, {}, m_progress), {}).data);
    }
    return test;
}

} // namespace graft

#include "core/check/model_pair.h"

#include "core/check/loop_limits.h"
#include "core/check/output_comparison.h"
#include "core/model/call_expansion.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"
#include "core/rewrite/constants.h"
#include "core/run/generated_inputs.h"
#include "core/run/run_session.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using enum Verification::Result;

bool isRandom(const Model& model) {
    return std::ranges::any_of(model.graphs(), [&model](GraphId graph) {
        return std::ranges::any_of(model.nodes(graph), [&model](NodeId id) {
            const Shared<OpDef> op = findOp(model, model.node(id));
            return op && op->isStateful;
        });
    });
}

/// Generated floats are never negative and masks hide nothing, which would let a lost Relu or mask pass.
void roughen(Tensor& tensor, const std::string& name) {
    if (!elementType(tensor.type).isReal() || tensor.count() < 2)
        return;
    std::vector<double> numbers = numbersIn(tensor);
    const bool isMask = lowerCase(name).contains("mask");
    if (isMask && tensor.dims.back() > 1)
        numbers.back() = 0;
    for (double& number : !isMask && elementType(tensor.type).kind == ElementType::Kind::Float ? std::span(numbers)
                                                                                               : std::span<double>())
        number = 2 * number - 1;
    tensor = numbersTensor(tensor.type, numbers, tensor.dims);
}

/// The runtime inlines every call, and takes minutes to load a hundred thousand nodes. That is accepted for a model
/// which is as large itself, and not for a small one whose calls multiply.
std::string refusalOfCalls(const Model& model) {
    constexpr std::uint64_t alwaysAccepted = 50'000;
    constexpr std::uint64_t acceptedPerNode = 200;
    const std::uint64_t most =
        std::clamp<std::uint64_t>(acceptedPerNode * model.nodeCount(), alwaysAccepted, limits::nodes);
    return expansionRefusal(model, model.nodes(model.main()), most);
}

class Pair {
public:
    Pair(std::span<const Model> models, bool compares, const VerifyOptions& options, WorkerClient& worker,
         const Progress& progress)
        : m_before(models.front()),
          m_after(models.back()),
          m_shapesBefore(m_before, {}, progress),
          m_shapesAfter(m_after, {}, progress),
          m_options(options),
          m_worker(worker),
          m_progress(progress),
          m_limitedBefore(m_before, m_shapesBefore),
          m_limitedAfter(m_after, m_shapesAfter),
          m_copier(m_limitedAfter.model(), m_shapesAfter, worker.scratch()),
          m_compares(compares && !isRandom(m_before)) {
        matchInputs();
        findFrozenInputs(models);
        matchOutputs();
    }

    Verification verify() {
        Verification result =
            m_compares ? tryTwoSizes(m_before, m_shapesBefore, &Pair::compareAt) : Verification{Untested};
        if (result.result != Untested)
            return result;
        m_pinned.clear();
        Verification runs = tryTwoSizes(m_after, m_shapesAfter, &Pair::runAt);
        if (runs.result == Passed && m_compares)
            runs.text += " It was not compared, since the model did not run before.";
        if (runs.result != Untested)
            return runs;
        if (m_compares || tryTwoSizes(m_before, m_shapesBefore, &Pair::runBeforeAt).result != Passed)
            return {Untested, "The model does not run, before the edits or after. " + runs.text};
        return {.result = Failed, .text = runs.text, .isBroken = true};
    }

private:
    /// What the earlier model was given and gave.
    struct Sample {
        ValueData inputs;
        ValueData values;
    };

    bool wasGiven(ValueId id) const {
        return m_before.has(id) && m_before.isInput(id) && !m_before.value(id).isWeight();
    }
    bool wasKnown(ValueId id) const {
        return m_before.has(id) && m_before.isDefined(id) && m_before.value(id).graph == m_before.main();
    }

    void matchInputs() {
        InputTypes typesBefore(m_before);
        InputTypes typesAfter(m_after);
        for (const ValueId id : requiredInputs(m_after)) {
            m_compares = m_compares && wasKnown(id);
            if (!wasGiven(id)) {
                m_wanted.push_back(id);
                continue;
            }
            const onnx::TypeProto old = typesBefore.of(id);
            const onnx::TypeProto now = typesAfter.of(id);
            const auto& oldDims = old.tensor_type().shape().dim();
            m_compares = m_compares && typeName(&old) == typeName(&now) &&
                         (!shapeOf(&old) || oldDims.size() == now.tensor_type().shape().dim_size());
            for (int axis = 0; m_compares && axis < oldDims.size(); ++axis) {
                const onnx::TensorShapeProto::Dimension& dim = shapeOf(&now)->dim(axis);
                if (oldDims[axis].has_dim_param() && dim.has_dim_value())
                    m_pinned[oldDims[axis].dim_param()] = dim.dim_value();
                // A batch of one that has grown is compared sample by sample.
                else if (oldDims[axis].dim_value() == 1 && dim.dim_value() != 1 && (axis == 0 || !m_batchAxes.empty()))
                    m_compares = m_batchAxes.emplace(id, axis).second && (m_batch = dim.dim_value()) >= 0;
                else if (oldDims[axis].has_dim_value() && oldDims[axis].dim_value() != dim.dim_value())
                    m_compares = false;
            }
        }
    }

    /// In any of the models, since the last may have folded them away.
    void findFrozenInputs(std::span<const Model> models) {
        for (const ValueId id : requiredInputs(m_before)) {
            const auto frozen = std::ranges::find_if(
                models, [id](const Model& model) { return model.has(id) && model.value(id).initializer; });
            if (frozen == models.end())
                continue;
            const Tensor& tensor = (m_frozen[id] = {.tensor = loadConstant(*frozen, id)}).tensor;
            const onnx::TypeProto old = inputType(m_before, id, {});
            for (const auto& [dim, size] : std::views::zip(old.tensor_type().shape().dim(), tensor.dims))
                if (dim.has_dim_param())
                    m_pinned[dim.dim_param()] = size;
        }
    }

    void matchOutputs() {
        for (const ValueId id : modelOutputs(m_after)) {
            ValueId old = wasKnown(id) ? id : findVisible(m_before, m_before.main(), m_after.value(id).name);
            if (old != id && !std::ranges::contains(m_before.returnedBy(old), m_before.main()))
                old = {};
            m_counterparts.push_back(old);
            if (old)
                m_wanted.push_back(old);
        }
        m_compares =
            m_compares && std::ranges::any_of(m_counterparts, [](ValueId id) { return static_cast<bool>(id); });
    }

    /// Lengths that a model needs and inference cannot tell are found by trying.
    Verification tryTwoSizes(const Model& model, const Shapes& shapes,
                             Verification (Pair::*attempt)(const DimValues&)) {
        DimValues pinned = m_options.inputs.dims;
        std::erase_if(pinned, [symbols = inputSymbols(model)](const auto& dim) {
            return !std::ranges::contains(symbols, dim.first, &Symbol::name);
        });
        for (const auto& [name, size] : m_pinned)
            pinned[name] = size;
        std::string passed;
        std::set<DimValues> sizes;
        Verification first{Untested};
        for (const int variant : {0, 1}) {
            std::set<DimValues> tried;
            for (const std::int64_t length : {0, 16, 256, 512, 16384}) {
                const DimValues dims = fittingSizes(model, shapes, pinned, variant, length);
                if (!tried.insert(dims).second)
                    continue;
                m_variant = variant;
                Verification result = (this->*attempt)(dims);
                if (result.result == Failed) {
                    result.text += dims.empty() ? "" : " The sizes were " + sizesText(dims) + ".";
                    return result;
                }
                if (result.result == Passed) {
                    passed = result.text;
                    sizes.insert(dims);
                    break;
                }
                first.text = first.text.empty() ? result.text : first.text;
                if (!m_failedInKernel)
                    return first;
            }
        }
        if (passed.empty())
            return first;
        return {Passed,
                formatted("{} at {}, with optimisation off and on.", passed,
                          sizes.size() == 1 && (m_batchAxes.empty() || m_batch > 0) ? "one size" : "two sizes")};
    }

    ValueData inputsFor(const Model& model, const DimValues& dims, std::uint64_t sample) const {
        InputSpec spec = &model == &m_before ? m_options.inputs : InputSpec{.seed = m_options.inputs.seed};
        std::erase_if(spec.given, [&model](const auto& file) { return model.valuesNamed(file.first).empty(); });
        // Sizes follow from what is given.
        spec.dims = spec.givesAny() ? spec.dims : dims;
        spec.seed += sample;
        Inputs inputs = makeInputs(model, &model == &m_before ? m_shapesBefore : m_shapesAfter, spec);
        for (const ValueId id : m_variant == 1 ? inputs.generated : std::vector<ValueId>())
            roughen(inputs.data[id].tensor, model.value(id).name);
        return std::move(inputs.data);
    }

    Sample runBefore(const DimValues& dims, std::uint64_t number, bool optimise, std::vector<ValueId> wanted) {
        Sample sample{inputsFor(m_before, dims, number)};
        for (const auto& [id, datum] : m_frozen)
            sample.inputs[id] = datum;
        if (const std::string refusal = refusalOfCalls(m_before); !refusal.empty())
            throw Error(refusal);
        RunSession session(m_limitedBefore.model(), m_shapesBefore, m_worker, sample.inputs, std::move(wanted));
        try {
            session.runAll(m_progress, RuntimeOptions::optimised(optimise));
        } catch (const RunError& error) {
            if (const std::string refusal = m_limitedBefore.refusalAt(error.node()); !refusal.empty())
                throw Error(refusal);
            throw;
        }
        sample.values = session.values();
        return sample;
    }

    /// As it would be saved, with its declared types, which the runtime also acts on.
    std::vector<Datum> runAfter(const ValueData& inputs, bool optimise) {
        if (const std::string refusal = refusalOfCalls(m_after); !refusal.empty())
            throw Error(refusal);
        RunRequest request = m_copier.wholeModel(RunRequest::Task::Run);
        request.options = RuntimeOptions::optimised(optimise);
        for (const ValueId id : requiredInputs(m_after))
            request.feeds.emplace_back(m_after.value(id).name, inputs.at(id));
        for (const ValueId id : modelOutputs(m_after))
            request.fetch.push_back(m_after.value(id).name);
        try {
            return m_worker.run(request, m_progress);
        } catch (const WorkerError& error) {
            if (const std::string refusal = m_limitedAfter.refusalIn(error.what()); !refusal.empty())
                throw Error(refusal);
            const std::string cause = m_copier.translate(error.what());
            throw RunError(formatted("With optimisation {} the result does not run. {}{}", optimise ? "on" : "off",
                                     cause, cause.ends_with('.') ? "" : "."),
                           {}, error);
        }
    }

    /// Untested, with the cause, if `work` cannot run a model.
    Verification attempted(const std::function<Verification()>& work) {
        m_failedInKernel = false;
        try {
            return work();
        } catch (const Cancelled&) {
            throw;
        } catch (const Error& error) {
            const auto* inRun = dynamic_cast<const RunError*>(&error);
            m_failedInKernel = inRun && inRun->inKernel();
            return {Untested, error.what()};
        }
    }

    Verification runBeforeAt(const DimValues& dims) {
        return attempted([&] {
            runBefore(dims, 0, false, modelOutputs(m_before));
            return Verification();
        });
    }

    Verification runAt(const DimValues& dims) {
        return attempted([&] {
            const ValueData inputs = inputsFor(m_after, dims, 0);
            for (const bool optimise : {false, true})
                runAfter(inputs, optimise);
            return Verification{Passed, "The result runs"};
        });
    }

    /// The samples by turns, along `axis`.
    static Datum stacked(std::span<const Sample> samples, ValueId id, std::size_t axis, std::int64_t count) {
        std::vector<Tensor> parts;
        Datum sequence{.kind = Datum::Kind::Sequence};
        for (std::int64_t k = 0; k < count; ++k) {
            parts.push_back(samples[k % samples.size()].values.at(id).tensor);
            sequence.items.append_range(samples[k % samples.size()].values.at(id).items);
        }
        return sequence.items.empty() ? Datum{.tensor = concatenateTensors(parts, axis)} : sequence;
    }

    std::string difference(std::span<const Sample> samples, std::span<const Datum> outputs, std::int64_t batch) const {
        const Tolerance tolerance = m_options.tolerance.between(m_before, m_shapesBefore, m_after, m_shapesAfter);
        for (const auto& [id, old, got] : std::views::zip(modelOutputs(m_after), m_counterparts, outputs)) {
            if (!old)
                continue;
            Datum expected = samples.front().values.at(old);
            const Dims& dims = expected.tensor.dims;
            const std::size_t axis = std::ranges::mismatch(dims, got.tensor.dims).in1 - dims.begin();
            if (samples.size() > 1 && (axis < dims.size() || expected.items.size() < got.items.size()) &&
                samples.back().values.at(old).tensor.dims == dims)
                expected = stacked(samples, old, axis, batch);
            else if (!differenceOf(expected, samples.back().values.at(old), tolerance).empty())
                return formatted("the output \"{}\" does not hold a result for each sample.", m_after.value(id).name);
            if (const std::string text = differenceOf(expected, got, tolerance); !text.empty())
                return formatted("the output \"{}\" {}.", m_after.value(id).name, text);
        }
        return {};
    }

    Verification compareAt(const DimValues& dims) {
        const std::int64_t batch = m_batchAxes.empty() ? 1 : m_batch > 0 ? m_batch : 1 + 2 * m_variant;
        std::vector<Sample> samples;
        const auto sampleAll = [&](bool optimise) {
            return attempted([&] {
                samples.clear();
                for (std::int64_t number = 0; number < std::min<std::int64_t>(batch, 2); ++number)
                    samples.push_back(runBefore(dims, static_cast<std::uint64_t>(number), optimise, m_wanted));
                return Verification();
            });
        };
        if (Verification before = sampleAll(false); before.result != Passed)
            return before;
        ValueData inputs = samples.front().values;
        for (const auto& [id, axis] : m_batchAxes)
            inputs[id] = stacked(samples, id, static_cast<std::size_t>(axis), batch);
        for (const bool optimise : {false, true}) {
            std::vector<Datum> outputs;
            const Verification run = attempted([&] {
                outputs = runAfter(inputs, optimise);
                return Verification();
            });
            if (run.result != Passed)
                return {.result = Failed, .text = run.text, .isBroken = true};
            std::string text = difference(samples, outputs, batch);
            // Optimisation alone changes the outputs of some models, quantised ones above all.
            if (!text.empty() && optimise && sampleAll(true).result == Passed)
                text = difference(samples, outputs, batch);
            if (!text.empty())
                return {Failed, formatted("With optimisation {} {}", optimise ? "on" : "off", text)};
        }
        return {Passed, "The outputs agree"};
    }

    const Model& m_before;
    const Model& m_after;
    Shapes m_shapesBefore;
    Shapes m_shapesAfter;
    const VerifyOptions& m_options;
    WorkerClient& m_worker;
    const Progress& m_progress;
    LoopLimits m_limitedBefore;
    LoopLimits m_limitedAfter;
    RunCopier m_copier;
    bool m_compares;
    bool m_failedInKernel = false;
    /// Which of the two tries it is.
    int m_variant = 0;
    /// Names of the earlier model that are sizes in the later.
    DimValues m_pinned;
    ValueData m_frozen;
    std::map<ValueId, int> m_batchAxes;
    /// 0 if it is dynamic.
    std::int64_t m_batch = 0;
    /// Of the earlier model: what the later takes and gives.
    std::vector<ValueId> m_wanted;
    std::vector<ValueId> m_counterparts;
};

} // namespace

Verification verifyPair(std::span<const Model> models, bool compares, const VerifyOptions& options,
                        WorkerClient& worker, const Progress& progress) {
    return Pair(models, compares, options, worker, progress).verify();
}

} // namespace graft

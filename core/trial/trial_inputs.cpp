#include "core/trial/trial_inputs.h"

#include "core/infer/symbols.h"
#include "core/model/type_text.h"
#include "core/runtime/run_session.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/sample_stream.h"
#include "core/tensor/statistics.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool fitsType(const Datum& datum, const onnx::TypeProto& type) {
    if (!type.has_tensor_type())
        return true;
    const auto fitsSize = [](std::int64_t declared, std::int64_t size) { return declared < 0 || declared == size; };
    return datum.tensor.type == elementTypeOf(&type) &&
           (!shapeOf(&type) || std::ranges::equal(declaredSizes(type), datum.tensor.dims, fitsSize));
}

/// A float that stands alone is a setting, such as a speed, and one near 0 can make a run a hundred times as long.
void moveSettingsNearOne(Inputs& inputs) {
    for (const ValueId id : inputs.generated) {
        Tensor& tensor = inputs.data.at(id).tensor;
        if (elementType(tensor.type).kind == ElementType::Kind::Float && tensor.count() == 1)
            tensor = numbersTensor(tensor.type, std::array{1 - tensor.numberAt(0) / 4}, tensor.dims);
    }
}

/// Tries made-up inputs, and remembers why the first that failed did.
class TrialSearch {
public:
    TrialSearch(const Model& model, const Shapes& shapes, const TrialInputs& inputs, const TrialRun& run)
        : m_model(model), m_shapes(shapes), m_pinned(inputs.dims), m_seed(inputs.seed), m_run(run) {
        const std::vector<Symbol> symbols = inputSymbols(model);
        std::erase_if(m_pinned,
                      [&](const auto& dim) { return !std::ranges::contains(symbols, dim.first, &Symbol::name); });
    }

    std::vector<ValueData> find() {
        if (!inputSymbols(m_model).empty()) {
            findAt(0, false);
            if (!findAt(1, true))
                findAt(1, false);
        } else if (!findAt(0, true) || m_gaveNan) {
            findAt(0, false);
        }
        if (m_found.empty())
            std::rethrow_exception(m_firstFailure);
        return std::move(m_found);
    }

private:
    /// Lengths that a model needs and inference cannot tell are found by trying.
    bool findAt(int variant, bool isSigned) {
        std::set<DimValues> tried;
        for (const std::int64_t length : {0, 16, 256, 512, 16384}) {
            const DimValues dims = fittingSizes(m_model, m_shapes, m_pinned, variant, length);
            if (m_mayRun && tried.insert(dims).second && runsAt(dims, isSigned))
                return true;
        }
        return false;
    }

    bool runsAt(const DimValues& dims, bool isSigned) {
        try {
            Inputs inputs = makeInputs(m_model, m_shapes, {.dims = dims, .seed = m_seed});
            moveSettingsNearOne(inputs);
            if (isSigned)
                varyMadeUpInputs(m_model, inputs);
            const auto hasNan = [](const Datum& result) { return statisticsOf(result).nans > 0; };
            const ValueData results = m_run(inputs.data);
            m_gaveNan = std::ranges::any_of(results | std::views::values, hasNan);
            m_found.push_back(std::move(inputs.data));
            return true;
        } catch (const Cancelled&) {
            throw;
        } catch (const Error& error) {
            const auto* inRun = dynamic_cast<const RunError*>(&error);
            m_mayRun = inRun && inRun->inKernel();
            if (!m_firstFailure)
                m_firstFailure = std::current_exception();
            return false;
        }
    }

    const Model& m_model;
    const Shapes& m_shapes;
    DimValues m_pinned;
    std::uint64_t m_seed;
    const TrialRun& m_run;
    std::vector<ValueData> m_found;
    std::exception_ptr m_firstFailure;
    /// False after a failure that other inputs would not avoid.
    bool m_mayRun = true;
    bool m_gaveNan = false;
};

} // namespace

TrialInputs TrialInputs::read(const Model& model, const InputSpec& spec) {
    constexpr std::size_t maxSets = 32;
    TrialInputs inputs{.dims = spec.dims, .seed = spec.seed, .source = spec};
    if (!spec.givesAny())
        return inputs;
    const Shapes shapes(model);
    SampleStream samples(spec);
    // Of more samples than that, some from all over the folder or table are taken.
    const std::size_t step = (samples.size() + maxSets - 1) / maxSets;
    for (std::size_t index = 0; const std::optional<Sample> sample = samples.next(); ++index)
        if (index % step == 0)
            inputs.given.push_back(makeInputs(model, shapes, sample->inputs).data);
    return inputs;
}

std::vector<ValueData> TrialInputs::fitting(const Model& model) const {
    std::vector<ValueData> sets;
    InputTypes types(model);
    const std::vector<ValueId> required = requiredInputs(model);
    for (ValueData set : given) {
        std::erase_if(set,
                      [&model](const auto& entry) { return !model.has(entry.first) || !model.isInput(entry.first); });
        const auto isGiven = [&](ValueId id) { return set.contains(id) && fitsType(set.at(id), types.of(id)); };
        if (std::ranges::all_of(required, isGiven))
            sets.push_back(std::move(set));
    }
    return sets;
}

std::vector<ValueData> findTrials(const Model& model, const Shapes& shapes, const TrialInputs& inputs,
                                  const TrialRun& run) {
    std::vector<ValueData> given = inputs.fitting(model);
    if (given.empty())
        return TrialSearch(model, shapes, inputs, run).find();
    std::ranges::for_each(given, run);
    return given;
}

DimValues sizesIn(const Model& model, const ValueData& inputs) {
    DimValues sizes;
    for (const Symbol& symbol : inputSymbols(model)) {
        const auto input = inputs.find(symbol.input);
        if (input != inputs.end() && symbol.axis < std::ssize(input->second.tensor.dims))
            sizes[symbol.name] = input->second.tensor.dims[symbol.axis];
    }
    return sizes;
}

} // namespace graft

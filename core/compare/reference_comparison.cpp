#include "core/compare/reference_comparison.h"

#include "core/base/text.h"
#include "core/compare/error_onset.h"
#include "core/compare/module_scopes.h"
#include "core/debug/evaluator.h"
#include "core/io/datum_files.h"
#include "core/io/named_tensors.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/samples/given_data.h"
#include "core/samples/sample_stream.h"

namespace graft {
namespace {

/// The value that is nearest to a recording among those seen so far.
struct NearestValue {
    ValueId value;
    /// How many values were made before it.
    std::size_t position = 0;
    double distance = INFINITY;
    Discrepancy found;
};

struct Recording {
    std::string name;
    Tensor tensor;
    /// The values that its name or its module's scope point to.
    std::vector<ValueId> named;
    /// It is what the whole model gave, so no inner value can stand for it.
    bool isOfOutput = false;
    NearestValue amongNamed;
    NearestValue amongAll;
    /// The first output of the model that has its shape.
    NearestValue amongOutputs;

    /// The name without what marks one of several outputs or calls.
    std::string module() const { return name.substr(0, name.find_first_of(":#")); }
    bool agrees() const { return amongAll.value && !amongAll.found.isBeyondTolerance; }
};

Dims longSizes(Dims dims) {
    std::erase(dims, 1);
    return dims;
}

/// Over a few hundred elements, which is enough to tell the nearest of many tensors.
double roughDistance(const Tensor& a, const Tensor& b) {
    constexpr std::size_t samples = 509;
    constexpr std::size_t largePrime = 2'654'435'761;
    const std::size_t count = a.count();
    double sum = 0;
    for (std::size_t i = 0; i < std::min(samples, count); ++i) {
        const std::size_t index = count <= samples ? i : i * largePrime % count;
        const double x = a.numberAt(index);
        const double y = b.numberAt(index);
        // Each element counts for 1 at most, so that the -1e9 of a mask does not outweigh all others.
        if (x != y)
            sum += std::isfinite(x - y) ? std::abs(x - y) / (std::abs(x) + std::abs(y)) : 1;
    }
    return sum;
}

class ReferenceComparison {
public:
    ReferenceComparison(const Model& model, const std::filesystem::path& file, const CompareOptions& options,
                        const Progress& progress)
        : m_model(model),
          m_shapes(model, {}, progress),
          m_source(file.string()),
          m_options(options),
          m_isInRunOrder(hasExtension(file, ".npz")) {
        // Two frameworks sum in other orders, so they part further than two runs of one do.
        constexpr double betweenFrameworks = 1e-3;
        NamedTensors tensors = readNamedTensors(file);
        const auto isNarrow = [](const auto& entry) {
            return entry.second.type == dtype::float16 || entry.second.type == dtype::bfloat16;
        };
        m_tolerance =
            options.tolerance.between(model, m_shapes, model, m_shapes, std::ranges::any_of(tensors, isNarrow));
        if (!options.tolerance.relative)
            m_tolerance.relative = std::max(m_tolerance.relative, betweenFrameworks);
        for (auto& [name, tensor] : tensors)
            if (elementType(tensor.type).isReal())
                m_recordings.emplace_back(name, std::move(tensor));
    }

    Comparison run(Runtime& runtime, const Progress& progress) {
        const ValueData inputs = takeInputs();
        findNamedValues();
        for (Recording& recording : m_recordings)
            m_byShape[longSizes(recording.tensor.dims)].push_back(&recording);

        Evaluator evaluator(runtime);
        evaluator.setOptions(m_options.runtime, m_options.budget);
        evaluator.load(m_model, m_shapes, inputs);
        const std::vector<NodeId>& nodes = evaluator.plans().of(m_model.main()).nodes;
        for (const auto& [done, id] : std::views::enumerate(nodes)) {
            progress.report(static_cast<double>(done) / static_cast<double>(nodes.size()));
            const std::vector<Held> values = evaluator.pass(*evaluator.root(), id, {progress.stop});
            for (const auto& [output, value] : std::views::zip(m_model.node(id).outputs, values))
                if (value && value->datum.kind == Datum::Kind::Tensor && elementType(value->datum.tensor.type).isReal())
                    consider(output, value->datum, done);
        }
        return conclude();
    }

private:
    /// The recordings that are inputs leave the list.
    ValueData takeInputs() {
        InputSpec spec = firstSample(m_options.inputs);

        const auto takeAs = [&](const std::string& input, const std::string& name) {
            const auto found = std::ranges::find(m_recordings, name, &Recording::name);
            if (found == m_recordings.end() || spec.arrays.contains(input))
                return;
            spec.arrays[input].tensor = found->tensor;
            m_recordings.erase(found);
        };
        for (const auto& [position, id] : std::views::enumerate(requiredInputs(m_model))) {
            const std::string& name = m_model.value(id).name;
            takeAs(name, name);
            takeAs(name, formatted("input:{}", position));
        }
        spec.arraySource = m_source;
        const Inputs inputs = makeInputs(m_model, m_shapes, spec);
        if (!inputs.generated.empty())
            fail(
                "{} has no tensor for the input \"{}\". Record it under that name, or give the same data with --input.",
                m_source, m_model.value(inputs.generated.front()).name);
        return inputs.data;
    }

    void findNamedValues() {
        std::set<std::string> modules;
        for (const Recording& recording : m_recordings)
            modules.insert(recording.module());
        std::map<std::string, std::vector<ValueId>> outputs = outputsOfModules(m_model, modules);
        std::set<std::string> calledAgain;
        for (const Recording& recording : m_recordings)
            if (recording.name.contains('#'))
                calledAgain.insert(recording.module());
        for (Recording& recording : m_recordings) {
            // Exporters name the later calls of a module in their own ways, so those go by their content.
            if (!calledAgain.contains(recording.module()))
                recording.named = outputs[recording.module()];
            if (recording.module() == "output" && recording.named.empty()) {
                recording.named = modelOutputs(m_model);
                recording.isOfOutput = true;
            }
            for (const ValueId id : modelOutputs(m_model)) {
                if (m_model.value(id).name == recording.name) {
                    recording.named = {id};
                    recording.isOfOutput = true;
                }
            }
        }
    }

    void consider(ValueId id, Datum datum, std::size_t position) {
        const auto alike = m_byShape.find(longSizes(datum.tensor.dims));
        if (alike == m_byShape.end() || datum.tensor.count() == 0)
            return;
        for (Recording* recording : alike->second) {
            const double distance = roughDistance(recording->tensor, datum.tensor);
            const bool isNamed = std::ranges::contains(recording->named, id);
            const bool isNearest = distance < recording->amongAll.distance;
            const bool isNearestNamed = isNamed && distance < recording->amongNamed.distance;
            const bool isOutput = !m_model.returnedBy(id).empty();
            if (!isNearest && !isNearestNamed && !isOutput)
                continue;
            datum.tensor.dims = recording->tensor.dims;
            const NearestValue nearest{id, position, distance,
                                       discrepancyOf({.tensor = recording->tensor}, datum, m_tolerance)};
            if (isOutput && !recording->amongOutputs.value)
                recording->amongOutputs = nearest;
            if (isNearest)
                recording->amongAll = nearest;
            if (isNearestNamed)
                recording->amongNamed = nearest;
        }
    }

    /// The values that some recording bears out, and all that they were computed from.
    std::unordered_set<ValueId> soundValues() const {
        std::vector<ValueId> pending;
        for (const Recording& recording : m_recordings)
            if (recording.agrees())
                pending.push_back(recording.amongAll.value);
        std::unordered_set<ValueId> sound;
        while (!pending.empty()) {
            const ValueId id = pending.back();
            pending.pop_back();
            if (sound.insert(id).second && m_model.producer(id))
                pending.append_range(dependencies(m_model, m_model.producer(id)));
        }
        return sound;
    }

    /// An exporter folds a BatchNorm into the Conv before it. The Conv's value is then that of a later recording.
    bool wasFolded(const Recording& recording) const {
        const auto isInside = [prefix = recording.module() + "."](const Recording& other) {
            return other.name.starts_with(prefix);
        };
        const auto isNearer = [&recording](const Recording& other) {
            const bool isAround = recording.name.starts_with(other.module() + ".");
            return !other.amongNamed.value && !isAround && other.amongAll.value == recording.amongNamed.value &&
                   other.amongAll.distance < recording.amongNamed.distance;
        };
        return std::ranges::none_of(m_recordings, isInside) && std::ranges::any_of(m_recordings, isNearer);
    }

    /// Null if the export has no value that stands for the recording.
    const NearestValue* matchOf(const Recording& recording, const std::unordered_set<ValueId>& sound) const {
        constexpr double leastKinship = 0.5;
        constexpr double veryNearDb = 20;
        const NearestValue& named = recording.amongNamed;
        if (named.value && !named.found.isBeyondTolerance)
            return &named;
        const bool isOutput = named.value && recording.isOfOutput;
        // A module's last op may have moved out of its scope. A value before the named one would mean that it has one
        // too many.
        if (recording.agrees() && !isOutput && (!named.value || recording.amongAll.position > named.position))
            return &recording.amongAll;
        if (named.value)
            return !isOutput && wasFolded(recording) ? nullptr : &named;
        const NearestValue& nearest = recording.amongAll;
        const auto claimsIt = [&nearest](const Recording& other) {
            return other.agrees() && other.amongAll.value == nearest.value;
        };
        if (!nearest.value || std::ranges::any_of(m_recordings, claimsIt))
            return nullptr;
        // A small error may fade further on, so a value that is very near counts even where later ones agree.
        const bool isKin =
            sound.contains(nearest.value) ? nearest.found.sqnr > veryNearDb : nearest.found.cosine > leastKinship;
        return isKin ? &nearest : nullptr;
    }

    using Matches = std::vector<std::pair<const Recording*, const NearestValue*>>;

    /// A module's value that nothing bears out must have a row, however unlike it is to all that was recorded.
    void addUnlikeFolded(Matches& matches, const std::unordered_set<ValueId>& sound) const {
        std::unordered_set<ValueId> matched;
        for (const NearestValue* match : matches | std::views::values)
            matched.insert(match->value);
        for (const Recording& recording : m_recordings) {
            const ValueId id = recording.amongNamed.value;
            if (id && !sound.contains(id) && !matched.contains(id) && wasFolded(recording)) {
                matches.emplace_back(&recording, &recording.amongNamed);
                matched.insert(id);
            }
        }
    }

    /// What a value was computed from since the last values that are borne out, without weights and inputs.
    std::unordered_set<ValueId> suspectsBefore(ValueId id, const std::unordered_set<ValueId>& sound) const {
        std::unordered_set<ValueId> suspects;
        std::vector<ValueId> pending = dependencies(m_model, m_model.producer(id));
        while (!pending.empty()) {
            const ValueId each = pending.back();
            pending.pop_back();
            const NodeId producer = m_model.producer(each);
            if (producer && !isConstant(m_model, each) && !sound.contains(each) && suspects.insert(each).second)
                pending.append_range(dependencies(m_model, producer));
        }
        return suspects;
    }

    /// Empty if only the recording's own module can be at fault.
    std::string doubtAbout(const Recording& recording, ValueId id, const std::unordered_set<ValueId>& sound) const {
        std::unordered_set<NodeId> suspects;
        const bool isFoundByScope = bool(recording.amongNamed.value);
        for (const ValueId suspect : suspectsBefore(id, sound)) {
            const NodeId node = m_model.producer(suspect);
            if (!isFoundByScope || !hasModuleScope(m_model.node(node)))
                suspects.insert(node);
        }
        for (const NodeId node : topologicalOrder(m_model, m_model.main()).nodes)
            if (suspects.contains(node))
                return formatted("The fault may also lie in the {} before it that no recording bears out, from {} on.",
                                 counted(suspects.size(), "node"), describe(m_model, node));
        return {};
    }

    /// A fault may leave an output no likeness to anything. A module that ran last and has its shape is then its match.
    void addUnlikeOutput(Matches& matches) const {
        if (m_recordings.empty())
            return;
        const Recording* last = &m_recordings.back();
        const auto isOfOutput = [last](const auto& match) { return match.second->value == last->amongOutputs.value; };
        if (!last->amongOutputs.value || last->agrees() || std::ranges::any_of(matches, isOfOutput))
            return;
        std::erase_if(matches, [last](const auto& match) { return match.first == last; });
        matches.emplace_back(last, &last->amongOutputs);
    }

    /// Content alone finds no match for a module that is very wrong, so a later one would get the blame. Where the file
    /// has the order of the run, the module after the last that agrees comes first.
    void addFirstUnlike(Matches& matches, const std::unordered_set<ValueId>& sound) const {
        const auto diverging =
            std::ranges::find_if(matches, [](const auto& match) { return match.second->found.isBeyondTolerance; });
        if (!m_isInRunOrder || diverging == matches.end() || diverging->first->amongNamed.value)
            return;
        // A shortcut may run after the fault and still agree, so the last is the one whose value was made last.
        std::size_t place = 0;
        for (const auto& [index, recording] : std::views::enumerate(m_recordings))
            if (recording.agrees() &&
                (place == 0 || recording.amongAll.position >= m_recordings[place - 1].amongAll.position))
                place = index + 1;
        const Recording* next = place < m_recordings.size() ? &m_recordings[place] : nullptr;
        if (!next || next >= diverging->first || std::ranges::contains(matches | std::views::keys, next))
            return;
        if (suspectsBefore(diverging->second->value, sound).contains(next->amongAll.value))
            matches.emplace(diverging, next, &next->amongAll);
    }

    Comparison conclude() const {
        const std::unordered_set<ValueId> sound = soundValues();
        Matches matches;
        for (const Recording& recording : m_recordings)
            if (const NearestValue* match = matchOf(recording, sound))
                matches.emplace_back(&recording, match);
        addUnlikeFolded(matches, sound);
        addUnlikeOutput(matches);
        if (matches.empty())
            fail("No tensor of {} fits a value of the model, by name, by scope or by shape and content.", m_source);
        // A module ends with the same value as its last part, and that part says more.
        std::ranges::stable_sort(matches, {}, [](const auto& match) {
            return std::pair(match.second->position, -std::ranges::count(match.first->name, '.'));
        });

        addFirstUnlike(matches, sound);

        Comparison result{.sets = 1,
                          .unmatched = m_recordings.size() - matches.size(),
                          .tolerance = m_tolerance,
                          .isAgainstModules = true};
        for (const auto& [recording, match] : matches) {
            if (match->found.isBeyondTolerance && !result.firstDivergence) {
                result.firstDivergence = result.values.size();
                if (const std::string doubt = doubtAbout(*recording, match->value, sound); !doubt.empty())
                    result.warnings.push_back(doubt);
            }
            ComparedValue& value = result.values.emplace_back();
            value.value = match->value;
            value.node = m_model.producer(match->value);
            value.counterpart = recording->name;
            value.isOutput = std::ranges::contains(modelOutputs(m_model), match->value);
            value.add(match->found);
        }
        if (const std::string onset = earlierOnsetSentence(result); !onset.empty())
            result.warnings.push_back(onset);
        for (const ValueId id : modelOutputs(m_model))
            if (!std::ranges::contains(result.values, id, &ComparedValue::value))
                result.unmatchedOutputs.push_back(id);
        if (result.unmatchedOutputs.size() == modelOutputs(m_model).size())
            result.warnings.emplace_back(
                "No recording fits an output of the model. Either none was recorded, or they have nothing in common.");
        return result;
    }

    const Model& m_model;
    Shapes m_shapes;
    std::string m_source;
    const CompareOptions& m_options;
    /// A safetensors file is sorted by name.
    bool m_isInRunOrder;
    Tolerance m_tolerance;
    std::vector<Recording> m_recordings;
    /// By their sizes other than 1.
    std::map<Dims, std::vector<Recording*>> m_byShape;
};

} // namespace

Comparison compareWithReference(const Model& model, const std::filesystem::path& file, const CompareOptions& options,
                                Runtime& runtime, const Progress& progress) {
    return ReferenceComparison(model, file, options, {progress.stop}).run(runtime, progress);
}

} // namespace graft

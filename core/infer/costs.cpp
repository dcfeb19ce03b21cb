#include "core/infer/costs.h"

#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/infer/fact.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"

#include <QRegularExpression>

#include <unordered_set>

namespace graft {
namespace {

/// A formula as the factors of numbered products, which add far more quickly.
using Sum = std::vector<std::int64_t>;

void add(Sum& sum, const Sum& part, std::int64_t times = 1) {
    sum.resize(std::max(sum.size(), part.size()));
    for (std::size_t i = 0; i < part.size(); ++i)
        if (std::int64_t product = 0; sum[i] == INT64_MAX || __builtin_mul_overflow(part[i], times, &product) ||
                                      __builtin_add_overflow(sum[i], product, &sum[i]))
            sum[i] = INT64_MAX;
}

bool covers(const Sum& a, const Sum& b) {
    for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i)
        if ((i < a.size() ? a[i] : 0) < (i < b.size() ? b[i] : 0))
            return false;
    return true;
}

Sum upperBound(std::span<const Sum> sums) {
    Sum bound;
    for (const Sum& sum : sums) {
        bound.resize(std::max(bound.size(), sum.size()));
        for (std::size_t i = 0; i < sum.size(); ++i)
            bound[i] = std::max(bound[i], sum[i]);
    }
    return bound;
}

struct Work {
    Sum flops;
    Sum outputBytes;
    /// The moments that may have the most memory in use.
    std::vector<Sum> peaks;
    std::size_t uncountedNodes = 0;
    std::size_t unsizedValues = 0;
};

class Accountant {
public:
    Accountant(const Model& model, const Shapes& shapes, const Progress& progress)
        : m_model(model), m_shapes(shapes), m_progress(progress) {}

    Costs account(std::span<const NodeId> nodes) {
        const Work work = workOf(nodes, nullptr, true);
        m_costs.flops = formulaOf(work.flops);
        m_costs.outputBytes = formulaOf(work.outputBytes);
        m_costs.uncountedNodes = work.uncountedNodes;
        m_costs.unsizedValues = work.unsizedValues;
        m_costs.peakBytes = work.peaks.size() <= 3 ? Formula(0) : Formula();
        for (const Sum& peak : work.peaks)
            m_costs.peakBytes = maxOf(m_costs.peakBytes, formulaOf(peak));
        if (!m_costs.peakBytes.isKnown()) {
            m_costs.peakBytes = formulaOf(upperBound(work.peaks));
            m_costs.peakIsBound = m_costs.peakIsBound || work.peaks.size() > 1;
        }
        return m_costs;
    }

private:
    /// None if it is unknown, or rests on a size that is.
    std::optional<Sum> sumOf(const Formula& formula) {
        if (const std::string text = formula.text(); text.empty() || isOpaque(text))
            return std::nullopt;
        // The last place stands for all further products, and makes the whole unknown.
        constexpr std::size_t maxProducts = 128;
        Sum sum;
        for (const auto& [product, factor] : formula.terms()) {
            const std::size_t place =
                m_places.try_emplace(product.text(), std::min(m_products.size(), maxProducts)).first->second;
            if (place == m_products.size())
                m_products.push_back(place < maxProducts ? product : Formula());
            sum.resize(std::max(sum.size(), place + 1));
            sum[place] = factor;
        }
        return sum;
    }

    Formula formulaOf(const Sum& sum) const {
        Formula formula = 0;
        for (std::size_t i = 0; i < sum.size(); ++i)
            if (sum[i] != 0)
                formula = formula + (sum[i] == INT64_MAX ? Formula() : m_products[i] * sum[i]);
        return formula;
    }

    const std::optional<Sum>& bytesOf(ValueId id, const Frame* frame) {
        const Fact* fact = (frame ? frame->facts[id] : m_shapes.fact(id)).get();
        const auto [known, isNew] = m_bytes.try_emplace(fact);
        const int bits = fact ? elementType(elementTypeOf(&fact->type)).bits : 0;
        if (isNew && bits > 0 && shapeOf(&fact->type))
            known->second = sumOf(ceilDiv(productOf(readDims(*shapeOf(&fact->type))) * bits, 8));
        return known->second;
    }

    void noteConstant(ValueId id) {
        if (std::exchange(m_noted.edit(id), true))
            return;
        const Shared<onnx::SparseTensorProto>& sparse = m_model.value(id).sparseInitializer;
        if (const onnx::TensorProto* tensor = sparse ? &sparse->values() : storedTensor(m_model, id)) {
            m_costs.parameters += elementCount(dimsOf(*tensor)).value_or(0);
            m_costs.weightBytes += byteCount(tensor->data_type(), dimsOf(*tensor)).value_or(0);
        }
    }

    void notePeak(std::vector<Sum>& peaks, const Sum& live) {
        if (std::ranges::any_of(peaks, [&live](const Sum& peak) { return covers(peak, live); }))
            return;
        std::erase_if(peaks, [&live](const Sum& peak) { return covers(live, peak); });
        peaks.push_back(live);
        if (constexpr std::size_t maxPeaks = 32; peaks.size() > maxPeaks) {
            peaks = {upperBound(peaks)};
            m_costs.peakIsBound = true;
        }
    }

    /// Of the node's function or bodies. Of an If's branches, the costlier counts.
    Work innerWork(NodeId id, const NodeResult* result, const Frame* frame) {
        const Node& node = m_model.node(id);
        if (result && result->call) {
            if (!m_calls.contains(result->call.get()))
                m_calls.emplace(result->call.get(),
                                workOf(m_model.nodes(calledFunction(m_model, node)), result->call.get(), false));
            return m_calls.at(result->call.get());
        }
        Work all;
        for (const GraphId body : node.bodies) {
            Work work = workOf(m_model.nodes(body), frame, false);
            if (result && result->untaken == body)
                continue;
            if (!node.is("If")) {
                const std::optional<Sum> repeated = sumOf(formulaOf(work.flops) * (result ? result->trips : Formula()));
                work.uncountedNodes += repeated ? 0 : 1;
                work.flops = repeated.value_or(work.flops);
            }
            all.flops = upperBound(std::array{all.flops, work.flops});
            all.outputBytes = upperBound(std::array{all.outputBytes, work.outputBytes});
            all.peaks.append_range(work.peaks);
            all.uncountedNodes += work.uncountedNodes;
            all.unsizedValues += work.unsizedValues;
        }
        return all;
    }

    /// In a body or function, the inputs and results are the outer node's to count.
    Work workOf(std::span<const NodeId> nodes, const Frame* frame, bool isOutermost) {
        Work work;
        Sum live;
        // How many uses of each value in memory are still to come; one more for a value that outlives these nodes.
        std::unordered_map<ValueId, std::size_t> pending;
        std::unordered_set<ValueId> made;
        for (const NodeId id : nodes) {
            made.insert_range(m_model.node(id).outputs);
            for (const ValueId value : dependencies(m_model, id)) {
                if (isConstant(m_model, value))
                    noteConstant(value);
                else
                    ++pending[value];
            }
        }
        const auto hold = [&](ValueId value, std::int64_t sign) {
            const bool counts = isOutermost || (made.contains(value) && m_model.returnedBy(value).empty());
            if (const std::optional<Sum>& bytes = bytesOf(value, frame); bytes && counts)
                add(live, *bytes, sign);
        };
        for (auto& [value, uses] : pending) {
            if (!made.contains(value))
                hold(value, 1);
            else if (!m_model.returnedBy(value).empty() ||
                     (nodes.size() < m_model.nodes(m_model.value(value).graph).size() &&
                      uses < m_model.uses(value).size()))
                ++uses;
        }
        for (const NodeId id : nodes) {
            m_progress.check();
            const Node& node = m_model.node(id);
            if (node.is("Constant"))
                continue;
            const NodeResult* result = frame ? frame->results[id].get() : m_shapes.result(id);
            const auto [flops, isNew] = m_flops.try_emplace(result);
            if (isNew && result)
                flops->second = sumOf(result->flops);
            if (flops->second)
                add(work.flops, *flops->second);
            else
                ++work.uncountedNodes;
            for (const ValueId output : node.outputs) {
                if (!output)
                    continue;
                hold(output, 1);
                const std::optional<Sum>& bytes = bytesOf(output, frame);
                if (bytes)
                    add(work.outputBytes, *bytes);
                else
                    ++work.unsizedValues;
            }
            notePeak(work.peaks, live);
            if (!node.bodies.empty() || (result && result->call)) {
                const Work inner = innerWork(id, result, frame);
                add(work.flops, inner.flops);
                add(work.outputBytes, inner.outputBytes);
                work.uncountedNodes += inner.uncountedNodes;
                work.unsizedValues += inner.unsizedValues;
                for (Sum peak : inner.peaks) {
                    add(peak, live);
                    notePeak(work.peaks, peak);
                }
            }
            for (const ValueId value : dependencies(m_model, id))
                if (const auto uses = pending.find(value); uses != pending.end() && --uses->second == 0)
                    hold(value, -1);
            for (const ValueId output : node.outputs)
                if (output && !m_model.isUsed(output))
                    hold(output, -1);
        }
        return work;
    }

    const Model& m_model;
    const Shapes& m_shapes;
    const Progress& m_progress;
    Costs m_costs;
    Formulas m_products;
    std::unordered_map<std::string, std::size_t> m_places;
    std::unordered_map<const Fact*, std::optional<Sum>> m_bytes;
    std::unordered_map<const NodeResult*, std::optional<Sum>> m_flops;
    std::unordered_map<const Frame*, Work> m_calls;
    Table<ValueId, bool> m_noted;
};

/// The end of a long one is cut off where it is shown.
std::string largestFactorsFirst(const Formula& formula) {
    auto terms = formula.terms();
    std::ranges::stable_sort(terms, std::greater(), [](const auto& term) { return term.second; });
    std::string text;
    for (const auto& [product, factor] : terms) {
        const Formula term = product * factor;
        if (text.empty())
            text = term.text();
        else
            text += factor < 0 ? " - " + (term * -1).text() : " + " + term.text();
    }
    return text;
}

/// "8.2 G*batch" is read at a glance, and "8206518248*batch" is not.
std::string withRoundedNumbers(const Formula& formula) {
    static const QRegularExpression large(R"(\b\d{5,}\b)");
    QString text = QString::fromStdString(largestFactorsFirst(formula));
    for (auto match = large.match(text); match.hasMatch(); match = large.match(text, match.capturedStart() + 1))
        text.replace(match.capturedStart(), match.capturedLength(),
                     QString::fromStdString(roundedCount(match.captured().toULongLong())));
    return text.toStdString();
}

} // namespace

Costs costsOf(const Model& model, const Shapes& shapes, std::span<const NodeId> nodes, const Progress& progress) {
    std::vector<NodeId> ordered(nodes.begin(), nodes.end());
    if (!nodes.empty() && !model.graph(model.node(nodes.front()).graph).sorted) {
        const std::unordered_set<NodeId> wanted(nodes.begin(), nodes.end());
        ordered = topologicalOrder(model, model.node(nodes.front()).graph).nodes;
        std::erase_if(ordered, [&wanted](NodeId id) { return !wanted.contains(id); });
    } else {
        std::ranges::sort(ordered, {}, [&model](NodeId id) { return model.node(id).order; });
    }
    return Accountant(model, shapes, progress).account(ordered);
}

Costs costsAt(Costs costs, const DimValues& sizes) {
    const Formula::Rewrite toNumbers{.symbol = [&sizes](const std::string& name) {
        const auto size = sizes.find(name);
        return size == sizes.end() ? Formula::symbol(name) : Formula(size->second);
    }};
    for (Formula* formula : {&costs.flops, &costs.outputBytes, &costs.peakBytes})
        *formula = formula->rewritten(toNumbers);
    return costs;
}

std::vector<std::pair<std::string, std::string>> costRows(const Costs& costs) {
    const auto text = [](const Formula& formula, bool isBytes, std::size_t leftOut, const char* what) {
        const auto number = static_cast<std::uint64_t>(formula.number().value_or(0));
        if (leftOut > 0 && formula.is(0))
            return std::string("unknown");
        std::string amount;
        if (formula.number())
            amount = isBytes ? byteSize(number) : roundedCount(number);
        else if (formula.text().empty())
            amount = "too long a formula; try sizes";
        else
            amount = withRoundedNumbers(formula) + (isBytes ? " bytes" : "");
        if (leftOut > 0)
            amount += formatted(", without {} of unknown {}", counted(leftOut, isBytes ? "value" : "node"), what);
        return amount;
    };
    return {{"FLOPs", text(costs.flops, false, costs.uncountedNodes, "work")},
            {"Activations", text(costs.outputBytes, true, costs.unsizedValues, "size")},
            {"Peak memory", (costs.peakIsBound && costs.peakBytes.isKnown() ? "at most " : "") +
                                text(costs.peakBytes, true, costs.unsizedValues, "size")}};
}

} // namespace graft

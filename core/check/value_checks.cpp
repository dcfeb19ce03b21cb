#include "core/base/text.h"
#include "core/check/checks.h"
#include "core/infer/declarations.h"
#include "core/infer/fact.h"
#include "core/model/limits.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"

#include <unordered_set>

namespace graft {
namespace {

class ValueChecker {
    using enum Problem::Severity;

public:
    ValueChecker(const Model& model, const Shapes& shapes, Problems& problems)
        : m_model(model), m_shapes(shapes), m_problems(problems), m_stale(staleValues(model)) {}

    void run(const Progress& progress) {
        for (const GraphId graph : m_model.graphs())
            for (const NodeId id : m_model.nodes(graph))
                for (const onnx::AttributeProto& attribute : m_model.node(id).proto->attribute())
                    if (attribute.has_t())
                        checkData(attribute.t(), id, {});
        for (const ValueId id : m_model.values()) {
            progress.check();
            checkValue(id);
        }
        // An error upstream leaves outputs without a rank, and is the cause to tell.
        if (std::ranges::none_of(m_problems, &Problem::isError))
            for (const Port& output : m_model.graph(m_model.main()).outputs)
                checkRank(output.value);
    }

private:
    void report(Problem::Severity severity, ValueId value, std::string message, Fix fix = {}) {
        m_problems.push_back(problemOfValue(m_model, severity, value, std::move(message), std::move(fix)));
    }

    void checkData(const onnx::TensorProto& tensor, NodeId node, ValueId value) {
        const Blob* blob = m_model.blobOf(tensor);
        const bool inLostFile = blob && !blob->file;
        const std::string problem = dataProblem(m_model, tensor);
        // One lost file is one problem, however many weights were in it.
        if (problem.empty() || (inLostFile && !m_told.insert(problem).second))
            return;
        const std::string message = formatted("The weight \"{}\" cannot be read. {}",
                                              value ? m_model.value(value).name : tensor.name(), problem);
        if (value)
            report(Error, value, message);
        else
            m_problems.push_back({Error, node, {}, message});
    }

    void checkValue(ValueId id) {
        const Value& value = m_model.value(id);
        if (!m_model.isDefined(id)) {
            if (m_model.isUsed(id))
                report(Error, id, formatted("\"{}\" is dangling: no node, input or weight makes it.", value.name));
            return;
        }
        if (!m_defined[value.graph].insert(value.name).second && !value.name.empty())
            report(Error, id, formatted("\"{}\" is defined more than once.", value.name));
        if (value.initializer)
            checkData(*value.initializer, {}, id);
        if (value.isWeight() && !m_model.isUsed(id))
            report(Warning, id, formatted("Nothing uses the weight \"{}\".", value.name),
                   plainFix("Remove unused weights", {"drop-unused"}));
        if (value.graph == m_model.main())
            checkInput(id);
        if (isMisdeclared(id))
            reportDeclaration(id);
    }

    bool isMisdeclared(ValueId id) const {
        const onnx::TypeProto* inferred = id ? m_shapes.type(id) : nullptr;
        return inferred && m_model.value(id).declared && !m_stale[id] &&
               conflict(m_model.value(id).declared->type(), *inferred);
    }

    /// Only the first of a run: a change that another tool made leaves all that follows stale.
    void reportDeclaration(ValueId id) {
        const auto typesDiffer = [this](ValueId value) {
            return elementTypeOf(&m_model.value(value).declared->type()) != elementTypeOf(m_shapes.type(value));
        };
        const NodeId producer = m_model.producer(id);
        if (producer && std::ranges::any_of(m_model.node(producer).inputs, [&](ValueId input) {
                return isMisdeclared(input) && (typesDiffer(input) || !typesDiffer(id));
            }))
            return;
        const Value& value = m_model.value(id);
        report(typesDiffer(id) ? Error : Warning, id,
               formatted("\"{}\" is declared as {} but is {}.", value.name, typeText(&value.declared->type()),
                         typeText(m_shapes.type(id))),
               m_shapes.dims().empty() ? plainFix("Declare what is inferred", {"refresh-types"}) : Fix());
    }

    void checkInput(ValueId id) {
        const Value& value = m_model.value(id);
        const onnx::TypeProto* declared = value.declared ? &value.declared->type() : nullptr;
        if (m_model.isInput(id) && !value.isWeight()) {
            if (!m_shapes.type(id))
                report(Error, id, formatted("The input \"{}\" has no type.", value.name));
            else if (shapeOf(declared) && shapeOf(declared)->dim_size() > limits::rank)
                report(Error, id,
                       formatted("The input \"{}\" has rank {}, and Graft's limit is {}.", value.name,
                                 shapeOf(declared)->dim_size(), limits::rank));
            else if (shapeOf(declared) &&
                     std::ranges::any_of(shapeOf(declared)->dim(), [](const auto& dim) { return dim.dim_value() < 0; }))
                report(Warning, id,
                       formatted("The input \"{}\" has a negative dimension, which is read as any size.", value.name));
        }
    }

    void checkRank(ValueId id) {
        const Value& value = m_model.value(id);
        const onnx::TypeProto* declared = value.declared ? &value.declared->type() : nullptr;
        const onnx::TypeProto* inferred = m_shapes.type(id);
        const bool lacksRank = !inferred || (inferred->has_tensor_type() && !shapeOf(inferred));
        if (lacksRank && !shapeOf(declared) && (!declared || declared->has_tensor_type()))
            report(Warning, id,
                   formatted("The rank of the output \"{}\" is unknown, and ONNX's checker requires one.", value.name));
    }

    const Model& m_model;
    const Shapes& m_shapes;
    Problems& m_problems;
    Table<ValueId, bool> m_stale;
    std::unordered_set<std::string> m_told;
    std::unordered_map<GraphId, std::unordered_set<std::string_view>> m_defined;
};

} // namespace

void checkValues(const Model& model, const Shapes& shapes, Problems& problems, const Progress& progress) {
    ValueChecker(model, shapes, problems).run(progress);
}

} // namespace graft

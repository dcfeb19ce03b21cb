#include "core/base/text.h"
#include "core/check/target_rules.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

class TargetChecker {
public:
    TargetChecker(const Model& model, const Shapes& shapes, const Target& target, const DimValues& sizes)
        : m_model(model), m_shapes(shapes), m_rules(model, shapes, target, sizes) {}

    Problems run() {
        if (const std::optional<TargetRefusal> refusal = m_rules.ofOpset())
            report(Problem::Severity::Error, {}, *refusal);
        checkNodes();
        for (const ValueId id : m_model.values())
            for (const Rule rule : {&TargetRules::ofType, &TargetRules::ofRank, &TargetRules::ofDynamicShape})
                checkValue(id, rule);
        return std::move(m_problems);
    }

private:
    using Rule = std::optional<TargetRefusal> (TargetRules::*)(ValueId) const;

    void report(Problem::Severity severity, NodeId node, const TargetRefusal& refusal) {
        m_problems.push_back({severity, node, {}, m_rules.sentence(refusal), refusal.fix});
    }

    /// Exporters write hundreds of nodes that compute sizes, and one fix mends them all.
    void checkNodes() {
        std::vector<std::pair<NodeId, TargetRefusal>> ofSizes;
        for (const GraphId graph : m_model.graphs()) {
            for (const NodeId id : m_model.nodes(graph)) {
                if (m_rules.isExempt(id))
                    continue;
                if (std::optional<TargetRefusal> refusal = m_rules.ofSizeArithmetic(id))
                    ofSizes.emplace_back(id, std::move(*refusal));
                else if (const std::optional<TargetRefusal> ofOp = m_rules.ofOp(id))
                    report(Problem::Severity::Error, id, *ofOp);
            }
        }
        if (ofSizes.empty())
            return;
        auto& [first, refusal] = ofSizes.front();
        refusal.text += formatted(", which here is {}", counted(ofSizes.size(), "node"));
        report(Problem::Severity::Warning, first, refusal);
    }

    /// A value is blamed only if nothing that it is made from has the same fault.
    void checkValue(ValueId id, Rule rule) {
        const auto breaksRule = [&](ValueId value) { return (m_rules.*rule)(value).has_value(); };
        const std::optional<TargetRefusal> refusal = (m_rules.*rule)(id);
        const bool isInnerInput = m_model.isInput(id) && m_model.value(id).graph != m_model.main();
        if (!refusal || !m_model.isDefined(id) || isInnerInput || (isConstant(m_model, id) && !m_model.isUsed(id)))
            return;
        const NodeId producer = m_model.producer(id);
        if (producer && std::ranges::any_of(dependencies(m_model, producer), breaksRule))
            return;
        // Sizes that were read from a dynamic shape become static along with it.
        if (producer && rule == &TargetRules::ofDynamicShape && isNamedThroughout(id))
            return;
        m_problems.push_back(
            problemOfValue(m_model, Problem::Severity::Error, id, m_rules.sentence(*refusal), refusal->fix));
    }

    bool isNamedThroughout(ValueId id) const {
        const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
        return shape && std::ranges::all_of(shape->dim(), [](const auto& dim) {
                   return dim.has_dim_value() || (dim.has_dim_param() && !isOpaque(dim.dim_param()));
               });
    }

    const Model& m_model;
    const Shapes& m_shapes;
    TargetRules m_rules;
    Problems m_problems;
};

} // namespace

Problems checkTarget(const Model& model, const Shapes& shapes, const Target& target, const DimValues& sizes) {
    return TargetChecker(model, shapes, target, sizes).run();
}

} // namespace graft

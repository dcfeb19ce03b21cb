#include "core/judge/tolerance.h"

#include "core/model/element_type.h"
#include "core/model/type_text.h"

namespace graft {

bool hasNarrowFloats(const Model& model, const Shapes& shapes) {
    return std::ranges::any_of(model.values(), [&shapes](ValueId id) {
        const ElementType& type = elementType(elementTypeOf(shapes.type(id)));
        return type.kind == ElementType::Kind::Float && type.bits <= 16;
    });
}

Tolerance ChosenTolerance::between(const Model& a, const Shapes& ofA, const Model& b, const Shapes& ofB,
                                   bool runsInHalves) const {
    const bool isCoarse = runsInHalves || hasNarrowFloats(a, ofA) || hasNarrowFloats(b, ofB);
    return {.absolute = absolute.value_or(isCoarse ? 1e-3 : 1e-6),
            .relative = relative.value_or(isCoarse ? 2e-2 : 1e-4),
            .ofLargest = !relative,
            .peakFactor = isCoarse && !relative && !absolute ? 8.0 : 1.0};
}

} // namespace graft

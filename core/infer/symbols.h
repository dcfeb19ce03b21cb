#pragma once

#include "core/model/model.h"

#include <map>

namespace graft {

/// A size that the caller of the model chooses. A declared name that is a formula over others is none.
struct Symbol {
    std::string name;
    /// Where it first occurs.
    ValueId input;
    int axis = 0;
    /// The file leaves the dimension unnamed, and Graft named it after its input and axis.
    bool madeUp = false;
};

using DimValues = std::map<std::string, std::int64_t, std::less<>>;

/// Whether a declared name only says "any size", as "-1" and "None" do. Two axes that have it need not be equal.
bool isPlaceholderName(std::string_view name);

/// The inputs of the main graph that have no default, which a run must be given.
std::vector<ValueId> requiredInputs(const Model& model);
std::vector<Symbol> inputSymbols(const Model& model);
/// The declared type of an input of the main graph, with each dynamic dimension named, or sized from `values`.
onnx::TypeProto inputType(const Model& model, ValueId input, const DimValues& values);
/// Gives inputType() for many inputs of a model that does not change meanwhile. The name of one input's dimension
/// depends on all inputs, which this looks at only once.
class InputTypes {
public:
    explicit InputTypes(const Model& model) : m_model(model) {}

    onnx::TypeProto of(ValueId input, const DimValues& values = {});
    /// Whether a declared name is a formula over other declared names.
    bool isFormula(const std::string& name);

private:
    struct Names;

    const Names& names();

    const Model& m_model;
    Shared<Names> m_names;
};

/// From `NAME=N` texts. Throws for a name that no input has.
DimValues parseDimValues(const Model& model, const std::vector<std::string>& assignments);

} // namespace graft

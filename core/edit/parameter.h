#pragma once

#include "core/base/words.h"
#include "core/infer/shapes.h"

#include <limits>

namespace graft {

/// What the user has pointed at when a dialog opens. A parameter may propose its first words from it.
struct EditContext {
    const Model& model;
    const Shapes& shapes;
    /// The graph in view.
    GraphId graph;
    /// The selected nodes, in file order.
    std::vector<NodeId> nodes;
    /// The value that an earlier parameter of the command names, if any.
    ValueId subject;
    /// The sizes that the user is trying in place of names.
    DimValues triedSizes;
};

/// What an argument of a command, or the value of an option, stands for. Checking, help, completion, wildcards and the
/// fields of dialogs all follow from it. The functions in `takes` make one.
struct Parameter {
    enum class Type : std::uint8_t {
        /// An option with no value.
        Switch,
        /// Anything. The command makes sense of it.
        Word,
        Node,
        Value,
        /// These three are values too.
        Input,
        Output,
        Weight,
        Graph,
        File,
        /// A model whose nodes and weights the command takes in.
        ModelFile,
        Op,
        ElementType,
        Shape,
        /// One of `choices`, in any letter case.
        Choice,
        /// From `min` to `max`.
        Integer,
        Number,
        /// Over the names of values, as NumPy writes it.
        Expression,
        /// ONNX text, of many lines.
        Text,
        /// Another command, as one word.
        Command,
    };

    Type type = Type::Switch;
    /// What stands for it in a usage line: "NODE".
    std::string_view name;
    /// What a dialog calls it. If it is empty, the name serves.
    std::string_view label;
    /// An argument takes one word or more, and an option may be given several times.
    bool repeats = false;
    bool isOptional = false;
    std::vector<std::string_view> choices;
    int min = std::numeric_limits<int>::min();
    int max = std::numeric_limits<int>::max();
    /// What a dialog starts with. If it is null, a node or a value is taken from the selection.
    Words (*proposal)(const EditContext&) = nullptr;

    // Each gives a changed copy: takes::node().many().optional().
    Parameter many() const;
    Parameter optional() const;
    Parameter labelled(std::string_view text) const;
    Parameter proposing(Words (*propose)(const EditContext&)) const;

    bool isValue() const { return type >= Type::Value && type <= Type::Weight; }
    bool isFile() const { return type == Type::File || type == Type::ModelFile; }
    /// Whether candidatesFor() lists the words that may stand for it.
    bool hasCandidates() const;
    /// "NODE", "NODE..." or "[NODE...]".
    std::string placeholder() const;
    /// For help: "a whole number from 1 up". Empty for a Word or a Switch.
    std::string description() const;
    /// Throws unless the word is of a Choice's, an Integer's or a Number's form. Names are looked up later.
    void check(std::string_view word) const;
};

/// The words that may stand for a parameter in `graph`. None where anything may.
Words candidatesFor(const Parameter& parameter, const Model& model, GraphId graph);
/// Whether the value may stand for a parameter of that type in `graph`.
bool fitsParameter(Parameter::Type type, const Model& model, GraphId graph, ValueId id);

namespace takes {

Parameter word(std::string_view name);
Parameter node();
Parameter value(std::string_view name = "VALUE");
Parameter input();
Parameter output();
Parameter weight();
Parameter graph();
Parameter file();
Parameter modelFile();
Parameter op();
Parameter elementType();
Parameter shape();
Parameter choice(std::string_view name, std::vector<std::string_view> choices);
Parameter integer(std::string_view name, int min = std::numeric_limits<int>::min(),
                  int max = std::numeric_limits<int>::max());
Parameter number(std::string_view name);
Parameter text();
Parameter expression();
Parameter command();

} // namespace takes

} // namespace graft

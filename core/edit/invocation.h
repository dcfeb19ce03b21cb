#pragma once

#include "core/base/words.h"
#include "core/model/naming.h"
#include "core/rewrite/measuring_rewrite.h"

namespace graft {

/// One run of a command: its arguments, and the transaction to work in.
struct Invocation : MeasuringRewrite {
    /// From `--in`; none if that was not given.
    GraphId graph;
    Words arguments;
    std::map<std::string, Words, std::less<>> options;

    bool has(std::string_view option) const { return options.contains(option); }
    /// Each value given for the option.
    Words all(std::string_view option) const;
    /// The last value given, or nothing.
    std::string option(std::string_view name) const;
    /// The items of each value given for the option, which are separated by commas unless the whole is a name.
    Words list(std::string_view option) const;
    /// The argument at that place, which has been checked against its parameter of that type.
    int integer(std::size_t place) const;
    double number(std::size_t place) const;

    /// From `--in`, else the main graph.
    GraphId graphOrMain() const { return graph ? graph : model.main(); }
    /// From `--in`, else all.
    std::vector<GraphId> graphs() const { return graph ? std::vector{graph} : model.graphs(); }
    /// Those that the arguments from `first` on name, each once, in file order. They must lie in one graph.
    std::vector<NodeId> selection(std::size_t first = 0) const;
    NodeId node(std::string_view reference) const;
    ValueId value(std::string_view reference) const;
    /// An input of the model that has no default.
    ValueId input(std::string_view reference) const;
    /// As nodes of `viewer` see it.
    ValueId value(std::string_view reference, GraphId viewer) const;
    /// A number from 0, or the name that the op gives the input.
    std::size_t inputSlot(NodeId id, std::string_view reference) const;
};

} // namespace graft

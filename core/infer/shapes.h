#pragma once

#include "core/base/progress.h"
#include "core/infer/symbols.h"

#include <set>

namespace graft {

struct Fact;
struct Frame;
struct NodeResult;

/// The inferred type of every value of a model. It is derived from the model and never stored in it. A copy is cheap.
class Shapes {
public:
    /// Knows nothing.
    Shapes();
    explicit Shapes(const Model& model, DimValues dims = {}, const Progress& progress = {});

    /// Catches up with edits, going only as far downstream as types change. Returns how many nodes it inferred.
    /// With `postponed`, wide nodes that the changes do not name are listed there and left as they are, for a caller
    /// that changes their inputs one by one and will name them when it is done.
    std::size_t update(const Model& model, const ChangeSet& changes, const Progress& progress = {},
                       std::set<NodeId>* postponed = nullptr);

    /// Null if the value is untyped. Inside a function: what all its calls agree on.
    const onnx::TypeProto* type(ValueId id) const;
    /// Why the node cannot be right; empty if nothing speaks against it. Inside a function: if all its calls agree.
    std::string_view fault(NodeId id) const;

    /// The sizes that stand in for names.
    const DimValues& dims() const { return m_dims; }
    /// All that is known, in the terms of fact.h. Either may be null.
    const Shared<Fact>& fact(ValueId id) const;
    const NodeResult* result(NodeId id) const;
    const Frame& mainFrame() const { return *m_main; }

    /// Whether the graph is, or lies in, a branch of an If that is known to choose the other.
    bool neverRuns(const Model& model, GraphId graph) const;

private:
    std::size_t inferAll(const Model& model, const Progress& progress);

    Shared<Frame> m_main;
    Shared<Frame> m_functions;
    DimValues m_dims;
    /// The inputs of the model as they were last seen, and the names of their sizes.
    IdList<Port> m_inputs;
    Shared<std::set<std::string>> m_symbols = share(std::set<std::string>());
    std::uint64_t m_declarations = 0;
};

} // namespace graft

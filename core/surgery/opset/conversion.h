#pragma once

#include "core/base/error.h"
#include "core/infer/shapes.h"
#include "core/ops/catalogue.h"
#include "core/surgery/graph_writer.h"
#include "core/surgery/rewiring.h"

#include <onnx/defs/attr_proto_util.h>

namespace graft {

/// One node on its way from one version of its op to the next or the one before.
struct Conversion {
    Transaction& transaction;
    const Model& model;
    const Shapes& shapes;
    NodeId id;
    onnx::NodeProto proto;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// The rank of its first input, which outlasts the nodes that are put in front of it. -1 if it is unknown.
    int rank = -1;

    const onnx::AttributeProto* attribute(std::string_view name) const;
    std::int64_t integer(std::string_view name, std::int64_t otherwise) const;
    std::string text(std::string_view name, const std::string& otherwise) const;
    template <class T>
    void set(const std::string& name, T value) {
        putAttribute(proto, onnx::MakeAttribute(name, std::move(value)));
    }
    void unset(std::string_view name);
    ValueId input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : ValueId{}; }
    void setInput(std::size_t slot, ValueId value);
    /// Both throw if it is unknown.
    int knownRank() const;
    int knownType() const;

    GraphWriter before() const;
    /// Gives the node a fresh first output, from which `tail` must make the old one.
    void append(const std::function<void(GraphWriter&, ValueId fresh, ValueId old)>& tail);
    /// Writes it back into the model.
    void store();
};

/// What changed in the op at `version`, in the one direction or the other. Both throw a bare cause.
void adaptUp(Conversion& node, int version);
void adaptDown(Conversion& node, int version);

} // namespace graft

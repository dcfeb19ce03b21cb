#pragma once

#include "core/formula/formula.h"
#include "core/surgery/graph_writer.h"

#include <set>
#include <unordered_map>

namespace graft {

/// The first value that has a size, from whose shape a node can read it when the model runs.
struct SizeSource {
    Formula size;
    ValueId value;
    std::int64_t axis = 0;
};

class SizeSources {
public:
    /// Unless the graph of its value sees that size already.
    void add(const Model& model, const SizeSource& source);
    const std::vector<SizeSource>& all() const { return m_all; }
    /// Those among the first `count` that nodes of `graph` can read.
    std::vector<SizeSource> seenFrom(const Model& model, GraphId graph, std::size_t count) const;

private:
    std::vector<SizeSource> m_all;
    std::unordered_map<GraphId, std::vector<std::size_t>> m_byGraph;
    std::set<std::pair<GraphId, std::string>> m_known;
};

/// Writes sizes, given as formulas over probes, in front of a node: as constants where they are numbers, and else as
/// nodes that read them from the shapes of earlier values. Throws for a size that cannot be read from any.
class SizeWriter {
public:
    /// `newSize` is empty for the probed copy, in which every probe stays a name.
    SizeWriter(Transaction& transaction, NodeId node, const SizeSources& sources, std::size_t sourceCount,
               std::function<Formula(const Formula&)> newSize);

    /// As it is now.
    const Node& node() const { return m_transaction.model().node(m_node); }
    GraphWriter& graph() { return m_graph; }
    std::optional<std::int64_t> number(const Formula& size) const;

    /// A vector of int64. An unknown size is taken from the same place of `old`.
    ValueId list(const Formulas& sizes, ValueId old = {});
    ValueId scalar(const Formula& size, int type);
    /// The same for a Reshape of a tensor of shape `from`, with 0 and -1 wherever they keep it a constant.
    ValueId reshapeTarget(const Formulas& from, const Formulas& sizes, ValueId old = {});

    void setInput(std::size_t slot, ValueId value) { m_transaction.setInput(m_node, slot, value); }
    void changeNode(const std::function<void(onnx::NodeProto&)>& change);
    /// Makes it a node of another op, with no attributes, these inputs and only its first output.
    void becomes(const std::string& opType, std::vector<ValueId> inputs);
    void becomesTranspose(ValueId input, const Dims& order);
    /// In the probed copy, which is never run, makes the node one whose output has that shape. The model stays as it
    /// is.
    void giveShapeInCopy(const Formulas& sizes);
    /// Sets what older opsets have as an attribute and newer ones as an input.
    void setList(const std::string& attribute, std::size_t slot, const Formulas& sizes);

private:
    /// A vector of one element. None if no earlier value tells it.
    ValueId tryToCompute(const Formula& size);
    ValueId compute(const Formula& size);
    ValueId read(const SizeSource& source);

    Transaction& m_transaction;
    NodeId m_node;
    GraphWriter m_graph;
    std::vector<SizeSource> m_sources;
    std::function<Formula(const Formula&)> m_newSize;
};

/// Whether `size` is a whole multiple of `part` at all sizes.
bool isMultipleOf(const Formula& size, const Formula& part);

} // namespace graft

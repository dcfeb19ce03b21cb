#include "core/surgery/ceil_pools.h"

#include "core/model/tensor.h"
#include "core/model/topology.h"
#include "core/surgery/rewiring.h"

#include <onnx/defs/attr_proto_util.h>

namespace graft {
namespace {

struct PoolWindows {
    explicit PoolWindows(const onnx::NodeProto& pool) {
        for (const onnx::AttributeProto& attribute : pool.attribute()) {
            const Dims numbers(std::from_range, attribute.ints());
            if (attribute.name() == "kernel_shape")
                kernel = numbers;
            else if (attribute.name() == "strides")
                strides = numbers;
            else if (attribute.name() == "pads")
                pads = numbers;
            else if (attribute.name() == "dilations")
                isDilated = std::ranges::any_of(numbers, [](std::int64_t step) { return step != 1; });
            else if (attribute.name() == "auto_pad")
                hasAutoPad = attribute.s() != "NOTSET";
        }
        strides.resize(kernel.size(), 1);
        pads.resize(2 * kernel.size(), 0);
    }

    std::int64_t& endPad(std::size_t axis) { return pads[kernel.size() + axis]; }

    Dims kernel;
    Dims strides;
    Dims pads;
    bool isDilated = false;
    bool hasAutoPad = false;
};

} // namespace

bool hasDisputedSize(const Node& pool) {
    if ((!pool.is("MaxPool") && !pool.is("AveragePool") && !pool.is("LpPool")) ||
        pool.intAttribute("ceil_mode", 0) == 0)
        return false;
    PoolWindows windows(*pool.proto);
    for (std::size_t axis = 0; axis < windows.kernel.size(); ++axis)
        if (windows.endPad(axis) + windows.strides[axis] > windows.kernel[axis])
            return !windows.isDilated && !windows.hasAutoPad;
    return false;
}

void padInsteadOfCeil(onnx::NodeProto& pool) {
    PoolWindows windows(pool);
    // With less padding than a window is long, no window starts in it.
    for (std::size_t axis = 0; axis < windows.kernel.size(); ++axis)
        windows.endPad(axis) = std::min(windows.endPad(axis) + windows.strides[axis], windows.kernel[axis]) - 1;
    eraseAttribute(pool, "ceil_mode");
    eraseAttribute(pool, "auto_pad");
    putAttribute(pool, onnx::MakeAttribute("pads", windows.pads));
}

void settleDisputedPools(Transaction& transaction, std::span<const GraphId> graphs) {
    const Model& model = transaction.model();
    for (const GraphId graph : graphs) {
        for (const NodeId id : std::vector(std::from_range, model.nodes(graph))) {
            // From opset 19 on such an average counts the padding that is stated, and not what ceil_mode adds.
            const bool countsPadding =
                model.node(id).intAttribute("count_include_pad", 0) != 0 && opsetOf(model, graph, "") >= 19;
            if (hasDisputedSize(model.node(id)) && !countsPadding)
                changeNode(transaction, id, padInsteadOfCeil);
        }
    }
}

} // namespace graft

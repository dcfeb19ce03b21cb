#include "core/profile/kernel_names.h"

#include "core/base/error.h"

namespace graft {

std::string_view valueBehindName(std::string_view kernel) {
    for (const std::string_view ending : {"_bn_nchwc", "_mul_nchwc", "_nchwc"})
        if (const std::size_t place = kernel.rfind(ending); place != std::string_view::npos)
            return kernel.substr(0, place);
    return {};
}

KernelNames::KernelNames(const Model& model) : m_model(model) {
    std::size_t place = 0;
    for (const NodeId id : model.nodes(model.main())) {
        if (model.node(id).is("Constant"))
            continue;
        if (model.node(id).name().empty())
            m_nameless[formatted("{}_{}", model.node(id).opType(), place)] = id;
        ++place;
    }
}

NodeId KernelNames::named(std::string_view name) const {
    const std::vector<NodeId> nodes = name.empty() ? std::vector<NodeId>() : m_model.nodesNamed(name);
    if (!nodes.empty())
        return nodes.front();
    const auto nameless = m_nameless.find(name);
    return nameless == m_nameless.end() ? NodeId{} : nameless->second;
}

NodeId KernelNames::makerOf(std::string_view value) const {
    if (value.starts_with(castPrefix))
        value.remove_prefix(castPrefix.size());
    const std::vector<ValueId> values = value.empty() ? std::vector<ValueId>() : m_model.valuesNamed(value);
    return values.empty() ? NodeId{} : m_model.producer(values.front());
}

NodeId KernelNames::nodeBehind(std::string_view kernel, std::string_view opType) const {
    if (const NodeId id = named(kernel))
        return id;
    if (const NodeId id = makerOf(valueBehindName(kernel))) {
        // The value is that of the last node that was fused, and the time is the convolution's.
        constexpr int maxFused = 4;
        NodeId main = id;
        for (int steps = 0; main && steps < maxFused && m_model.node(main).opType() != opType; ++steps)
            main = m_model.producer(m_model.node(main).input(0));
        return main && m_model.node(main).opType() == opType ? main : id;
    }
    if (kernel.starts_with(castPrefix))
        return makerOf(kernel);
    // Fusions and inlining put words before and after the name of a node.
    constexpr std::size_t longest = 1000;
    for (std::string_view rest = kernel.substr(0, longest); !rest.empty();) {
        for (std::size_t end = rest.size(); end != std::string_view::npos && end > 0;
             end = rest.find_last_of("/_", end - 1))
            if (const NodeId id = named(rest.substr(0, end)))
                return id;
        const bool hasPrefix = kernel.starts_with("fused ") || kernel.starts_with("_");
        const std::size_t next = hasPrefix ? rest.find_first_of(" _") : std::string_view::npos;
        rest = next == std::string_view::npos ? "" : rest.substr(next + 1);
    }
    return {};
}

} // namespace graft

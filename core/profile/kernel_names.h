#pragma once

#include "core/model/model.h"

namespace graft {

/// Before the name of a value, for the runtime's own cast of it and for the result.
constexpr std::string_view castPrefix = "InsertedPrecisionFreeCast_";

/// The runtime names a kernel with blocked channels after a value. Empty for another kernel.
std::string_view valueBehindName(std::string_view kernel);

/// Finds the nodes behind the kernels of a profile that was made elsewhere, of which only names and ops are known.
class KernelNames {
public:
    explicit KernelNames(const Model& model);

    /// None where the name tells of no node.
    NodeId nodeBehind(std::string_view kernel, std::string_view opType) const;

private:
    NodeId named(std::string_view name) const;
    NodeId makerOf(std::string_view value) const;

    const Model& m_model;
    /// The runtime calls a nameless node by its op and its place among the nodes that are no constants.
    std::map<std::string, NodeId, std::less<>> m_nameless;
};

} // namespace graft

#pragma once

#include "core/model/model.h"

#include <map>
#include <set>

namespace graft {

/// For each module that the names or the metadata of the model's nodes show: the values of the main graph that are made
/// in it and used outside it. `modules` are dotted paths, as PyTorch's named_modules() gives them. The export may have
/// had a wrapper around the recorded model, or the other way round.
std::map<std::string, std::vector<ValueId>> outputsOfModules(const Model& model, const std::set<std::string>& modules);

/// Whether the exporter has noted a module for it. The dynamo exporter notes none for a node that it fused.
bool hasModuleScope(const Node& node);

} // namespace graft

#pragma once

#include "core/runtime/run_copy.h"

namespace graft {

/// Puts the engine's ops in place of those that it covers, in a run copy of `model` that is fed `fed`. A kernel that
/// takes in several nodes is named after all of them.
void swapInEngine(onnx::ModelProto& copy, const Model& model, const Shapes& shapes, const Engine& engine,
                  const ValueData& fed);
/// For Engine::nodes: these, and those of their bodies and functions at any depth.
std::set<NodeId> withInnerNodes(const Model& model, std::vector<NodeId> nodes);
bool runsAnyNode(const Engine& engine, const Model& model, const Shapes& shapes);

} // namespace graft

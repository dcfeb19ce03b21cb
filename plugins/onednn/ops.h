#pragma once

#include <graft/plugin.h>

namespace graft::onednn {

void addWindowOps(plugin::Plugin& plugin);
void addMatrixOps(plugin::Plugin& plugin);
void addNormalisingOps(plugin::Plugin& plugin);
void addPeaksOp(plugin::Plugin& plugin);

} // namespace graft::onednn

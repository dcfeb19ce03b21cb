// The kernels of the oneDNN engine. core/run/engine_swap.cpp puts their ops into the run copy.

#include "plugins/onednn/ops.h"

GRAFT_PLUGIN(plugin) {
    graft::onednn::addWindowOps(plugin);
    graft::onednn::addMatrixOps(plugin);
    graft::onednn::addNormalisingOps(plugin);
    graft::onednn::addPeaksOp(plugin);
}

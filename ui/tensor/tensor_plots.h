#pragma once

#include "core/model/records.h"
#include "ui/look/plot.h"
#include "ui/tensor/depiction.h"

namespace graft {

// In both, counts and integer elements are written with all their digits.

Plot::Content histogramPlot(const Shared<Depiction>& depiction);
/// For a depiction in the Line mode. `onClick` is given an element of the part.
Plot::Content linePlot(const Shared<Depiction>& depiction, const std::function<void(std::size_t)>& onClick);

} // namespace graft

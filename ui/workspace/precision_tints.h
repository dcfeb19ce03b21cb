#pragma once

#include "core/profile/profile.h"
#include "core/quantize/quantize_findings.h"
#include "ui/scene/tints.h"

namespace graft {

// Each colors the layers by whether they run as integer kernels.

/// By the kernels that the runtime chose. For another target, by what was written.
Tints::OfNode tintsByPrecision(const QuantizeFindings& findings, const ModelVersion& version);
/// `profile` may be null.
Tints::OfNode tintsByPrecision(const Shared<Profile>& profile);
/// From the sum of those tints' weights.
Tint precisionTintOfGroup(double weight);

} // namespace graft

#pragma once

#include "core/quantize/quantize_study.h"

#include <QJsonObject>

namespace graft {

/// What the user needs to decide on a version, the most important first.
std::vector<std::string> reportSentences(const QuantizeStudy& study, const ModelVersion& version);
/// For a version that does not hold the loss.
std::string refusalText(const QuantizeStudy& study, const ModelVersion& version);
QJsonObject reportJson(const QuantizeStudy& study, const ModelVersion& version);

/// With more digits where it is small.
std::string lossText(double share);
/// How many layers run as integer kernels. Empty if that was not seen.
std::string kernelsText(const QuantizeStudy& study, const ModelVersion& version);
std::string layerName(const QuantizeStudy& study, std::size_t layer);

} // namespace graft

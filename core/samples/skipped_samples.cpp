#include "core/samples/skipped_samples.h"

#include "core/base/json.h"
#include "core/base/text.h"

namespace graft {

void SkippedSamples::addAndGoOn(const Sample& sample, const Error& cause) {
    std::string message = cause.what();
    const std::string& place = sample.inputs.origin.empty() ? sample.name : sample.inputs.origin;
    if (!message.contains(place))
        message = place + ": " + message;
    if (m_hasSucceeded && m_warn)
        m_warn(message);
    ++m_count;
    if (m_kept.size() < maxKept)
        m_kept.emplace_back(sample.name, sample.row, std::move(message));
}

void SkippedSamples::add(const Sample& sample, const Error& cause) {
    addAndGoOn(sample, cause);
    if (m_count == maxKept)
        requireSuccess();
}

void SkippedSamples::noteSuccess() {
    if (std::exchange(m_hasSucceeded, true) || !m_warn)
        return;
    for (const SkippedSample& sample : m_kept)
        m_warn(sample.message);
}

void SkippedSamples::requireSuccess() const {
    if (m_hasSucceeded || m_kept.empty())
        return;
    if (m_count == 1)
        throw Error(m_kept.front().message);
    fail("{} None of the {} after it could be used either.", m_kept.front().message, counted(m_count - 1, "sample"));
}

QJsonArray skippedJson(std::span<const SkippedSample> samples) {
    QJsonArray list;
    for (const SkippedSample& sample : samples)
        list.append(QJsonObject{{"name", json(sample.name)},
                                {"row", sample.row > 0 ? QJsonValue(static_cast<qint64>(sample.row)) : QJsonValue()},
                                {"reason", json(sample.message)}});
    return list;
}

} // namespace graft

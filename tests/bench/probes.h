#pragma once

#include <QCoreApplication>
#include <QCursor>
#include <QJsonObject>

#include <algorithm>
#include <chrono>
#include <filesystem>

namespace graft::bench {

// What bench.py cannot time from outside. Each gives its figures by name.

QJsonObject inference(const std::filesystem::path& model);
QJsonObject idioms(const std::filesystem::path& model);
QJsonObject frames(const std::filesystem::path& model);
QJsonObject edits(const std::filesystem::path& model);
/// The boxes and edges of the main graph, all unfolded.
QJsonObject drawing(const std::filesystem::path& model);

QJsonObject plainRuns(const std::filesystem::path& model);
QJsonObject steps(const std::filesystem::path& model);
QJsonObject meanKernel(const std::filesystem::path& model);
QJsonObject latencies(const std::filesystem::path& model);
/// For each op of the oneDNN engine: its time there, as a bare primitive, and on ONNX Runtime.
QJsonObject engineOps(const std::filesystem::path& model);
// These give nothing, and are measured from outside.
QJsonObject firstValue(const std::filesystem::path& model);
QJsonObject allSteps(const std::filesystem::path& model);

/// Asking where the pointer is waits until the display has taken all that was sent before.
inline void flush() {
    QCursor::pos();
}

inline void waitUntil(const auto& condition) {
    while (!condition())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

inline double secondsOf(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double quantile(std::vector<double> samples, double share) {
    std::ranges::sort(samples);
    return samples.at(static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1)));
}

} // namespace graft::bench

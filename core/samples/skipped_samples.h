#pragma once

#include "core/samples/sample_stream.h"

#include <QJsonArray>

namespace graft {

struct SkippedSample {
    std::string name;
    /// Of its table, or 0.
    std::size_t row = 0;
    /// It names the sample.
    std::string message;
};

/// Keeps account of the samples of a stream that could not be used, so that the work can go on past them.
///
/// A cause that all share, such as a missing tokenizer, should be one error and not a warning for each. So the
/// warnings wait until some sample has worked.
class SkippedSamples {
public:
    /// Only so many are kept for the result, though all are counted and told.
    static constexpr std::size_t maxKept = 1000;

    /// `warn` may be empty.
    explicit SkippedSamples(std::function<void(const std::string&)> warn) : m_warn(std::move(warn)) {}

    /// Throws if very many have failed and none has worked.
    void add(const Sample& sample, const Error& cause);
    /// For a fault that the work can do without, however often it comes.
    void addAndGoOn(const Sample& sample, const Error& cause);
    void noteSuccess();
    /// To be called at the end. Throws the first cause if no sample has worked.
    void requireSuccess() const;

    std::size_t count() const { return m_count; }
    const std::vector<SkippedSample>& kept() const { return m_kept; }

private:
    std::function<void(const std::string&)> m_warn;
    std::vector<SkippedSample> m_kept;
    std::size_t m_count = 0;
    bool m_hasSucceeded = false;
};

QJsonArray skippedJson(std::span<const SkippedSample> samples);

} // namespace graft

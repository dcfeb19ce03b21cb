#pragma once

#include "core/model/tensor.h"
#include "core/run/runtime_options.h"

#include <QByteArray>

namespace graft {

// What Graft and graft-worker say to each other: CBOR messages, each behind its length. A large tensor crosses as a
// file in a scratch folder, which both sides map.

struct RunRequest {
    /// Check asks ONNX's checker. It and Load give no values, and fail with the reason.
    enum class Task : std::uint8_t { Run, Load, Check };

    Task task = Task::Run;
    /// A serialised ModelProto whose external data is named relative to the root folder.
    std::string model;
    std::vector<std::pair<std::string, Datum>> feeds;
    std::vector<std::string> fetch;
    /// Prepacking copies each weight to make kernels faster, which does not pay for a single step.
    bool prepack = true;
    RuntimeOptions options;
    /// The worker keeps the session for the next request, if that has the same model and options.
    bool staysLoaded = false;
    /// Where the runtime is to write the model as it has optimised it.
    std::filesystem::path optimisedCopy;
};

struct RunReply {
    /// Empty on success.
    std::string error;
    /// In the order of `fetch`.
    std::vector<Datum> values;
};

/// One end of the conversation.
class Codec {
public:
    /// `prefix` keeps the files of the two ends apart.
    Codec(std::filesystem::path scratch, std::string prefix)
        : m_scratch(std::move(scratch)), m_prefix(std::move(prefix)) {}

    /// Framed, ready to write. Files written for a request last until the next one.
    QByteArray encode(const RunRequest& request);
    QByteArray encode(const RunReply& reply);
    RunRequest decodeRequest(const QByteArray& message) const;
    /// The tensors own their files, which go when the last copy does.
    RunReply decodeReply(const QByteArray& message) const;

    static constexpr qsizetype headerSize = 8;
    static qint64 messageSize(const QByteArray& header);

private:
    class Writer;

    std::filesystem::path m_scratch;
    std::string m_prefix;
    std::uint64_t m_nextFile = 0;
    std::vector<std::filesystem::path> m_lent;
};

} // namespace graft

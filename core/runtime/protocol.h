#pragma once

#include "core/model/tensor.h"
#include "core/runtime/runtime_options.h"

#include <QByteArray>
#include <QCborValue>

#include <chrono>

namespace graft {

// What Graft and graft-worker say to each other: CBOR messages, each behind its length. A large tensor crosses as a
// file in a scratch folder, which both sides map.

/// How often a model is run to time it.
struct Repeats {
    int warmUp = 0;
    int fewest = 1;
    /// Beyond the fewest, runs go on until there are these many or the time is used up.
    int most = 1;
    double seconds = 0;
};

struct RunRequest {
    /// Only Run gives values.
    enum class Task : std::uint8_t {
        Run,
        /// Reports the type of each output, as a serialised TypeProto.
        Load,
        /// Asks ONNX's checker.
        Check,
        /// Reports `load` and `runs` in milliseconds, `peak` in bytes, and the file of `events` if it was to profile.
        Time,
        /// Reports the `ops` and the `declarations` of the first plugin.
        Describe,
        /// Reports the names of the execution providers.
        ListProviders,
    };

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
    /// For Time.
    Repeats repeats;
    /// For Time: turns the runtime's profiler on, which writes a file whose path starts so.
    std::filesystem::path profilePrefix;
    /// Left empty, it is the plugins that the user has loaded, and the engine's.
    std::vector<std::filesystem::path> plugins;
    /// The worker is killed if it takes longer. Zero waits for ever.
    std::chrono::seconds patience{};
};

struct RunReply {
    /// Empty on success.
    std::string error;
    /// In the order of `fetch`.
    std::vector<Datum> values;
    QCborValue report;
};

// Names are bytes, and need not be UTF-8 as CBOR's texts must.
QCborValue asCbor(std::string_view text);
std::string textOf(const QCborValue& value);

/// One end of the conversation.
class Codec {
public:
    /// `prefix` keeps the files of the two ends apart.
    Codec(std::filesystem::path scratch, std::string prefix)
        : m_scratch(std::move(scratch)), m_prefix(std::move(prefix)) {}

    /// Framed, ready to write. Files written for a request last until the next one. `libraries` arrive as its
    /// plugins.
    QByteArray encode(const RunRequest& request, std::span<const std::filesystem::path> libraries);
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

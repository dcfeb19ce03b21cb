#pragma once

#include "core/model/tensor.h"

#include <filesystem>
#include <worker_messages.pb.h>

namespace graft {

/// On the pipe, each message stands behind a header of this size, which holds its length.
constexpr std::size_t messageHeaderSize = 8;

/// The message with its header.
std::string framed(const google::protobuf::MessageLite& message);
std::size_t messageSize(std::string_view header);
/// Throws if the bytes are no such message.
void parseMessage(std::string_view bytes, google::protobuf::MessageLite& message);

/// Puts values into messages, and takes them out, at one end of the conversation. A large tensor crosses as a file in
/// the scratch folder.
class DatumCodec {
public:
    /// Whether the tensors that are read own their files, which then go with their last copy.
    enum class Files : std::uint8_t { Owned, Borrowed };

    /// `prefix` keeps the files of the two ends apart.
    DatumCodec(std::filesystem::path scratch, std::string prefix)
        : m_scratch(std::move(scratch)), m_prefix(std::move(prefix)) {}

    void write(const Datum& datum, message::Datum& into);
    /// To be called after the values of each message. Returns the files that were made for it.
    std::vector<std::filesystem::path> finishMessage();

    /// Throws if the message does not hold together.
    Datum read(const message::Datum& from, Files files) const;

private:
    std::filesystem::path fileHolding(const Bytes& bytes);

    std::filesystem::path m_scratch;
    std::string m_prefix;
    std::uint64_t m_nextFile = 0;
    std::vector<std::filesystem::path> m_written;
    /// How many bytes of tensors the present message holds itself.
    std::size_t m_inlineBytes = 0;
};

} // namespace graft

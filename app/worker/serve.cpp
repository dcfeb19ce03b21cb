#include "app/worker/runtime.h"

#include "core/base/error.h"
#include "core/io/scratch_folder.h"

#include <QFile>

#include <csignal>
#include <cstdio>
#include <poll.h>
#include <thread>
#include <unistd.h>

#include <sys/stat.h>

namespace graft {
namespace {

/// Empty if the input ends first.
QByteArray readExactly(qint64 size) {
    QByteArray bytes(size, Qt::Uninitialized);
    return std::cmp_equal(std::fread(bytes.data(), 1, static_cast<std::size_t>(size), stdin), size) ? bytes
                                                                                                    : QByteArray();
}

/// Graft kills a worker that it has done with, so a closed input means that Graft itself is gone.
[[noreturn]] void endWithGraft(const std::filesystem::path& scratch) {
    for (pollfd input{.fd = STDIN_FILENO}; ::poll(&input, 1, -1) <= 0;) {
    }
    // A lock on a file outlives a killed Graft by a moment at most. If it is held longer, this ends all the same.
    constexpr unsigned longestWaitSeconds = 10;
    ::alarm(longestWaitSeconds);
    removeWhenAbandoned(scratch);
    std::_Exit(0);
}

} // namespace

void serve(const std::filesystem::path& scratch) {
    // Replies get a descriptor of their own, since foreign code may print to standard output.
    QFile replies;
    if (!replies.open(::dup(STDOUT_FILENO), QIODevice::WriteOnly))
        return;
    ::dup2(STDERR_FILENO, STDOUT_FILENO);

    // The runtime writes files of its own into the scratch folder, such as the model as it has optimised it.
    ::umask(S_IRWXG | S_IRWXO);

    // On a thread, since a kernel may run for ever. Signals that end Graft from its terminal leave it time to clean up.
    for (const int signal : {SIGINT, SIGHUP, SIGPIPE})
        std::signal(signal, SIG_IGN);
    const std::jthread watcher(endWithGraft, scratch);

    Codec codec(scratch, "graft-out-" + std::to_string(::getpid()));
    for (QByteArray header; !(header = readExactly(Codec::headerSize)).isEmpty();) {
        QByteArray reply;
        try {
            reply = codec.encode(perform(codec.decodeRequest(readExactly(Codec::messageSize(header)))));
        } catch (const Error& error) {
            reply = codec.encode(RunReply{.error = error.what()});
        } catch (const std::exception& error) {
            reply = codec.encode(RunReply{.error = std::string("ONNX Runtime says: ") + error.what()});
        }
        replies.write(reply);
        replies.flush();
    }
}

} // namespace graft

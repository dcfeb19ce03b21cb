#include "core/run/worker/runtime.h"

#include <QDir>

#include <cstdio>
#include <unistd.h>

namespace graft {
namespace {

/// Empty if the input ends first.
QByteArray readExactly(qint64 size) {
    QByteArray bytes(size, Qt::Uninitialized);
    return std::cmp_equal(std::fread(bytes.data(), 1, static_cast<std::size_t>(size), stdin), size) ? bytes
                                                                                                    : QByteArray();
}

} // namespace

void serve(const std::filesystem::path& scratch) {
    // Replies get a descriptor of their own, since foreign code may print to standard output.
    QFile replies;
    if (!replies.open(::dup(STDOUT_FILENO), QIODevice::WriteOnly))
        return;
    ::dup2(STDERR_FILENO, STDOUT_FILENO);

    Codec codec(scratch, "graft-out-" + std::to_string(::getpid()));
    for (QByteArray header; !(header = readExactly(Codec::headerSize)).isEmpty();) {
        QByteArray reply;
        try {
            const RunRequest request = codec.decodeRequest(readExactly(Codec::messageSize(header)));
            reply = codec.encode(RunReply{.values = runInRuntime(request)});
        } catch (const std::exception& error) {
            reply = codec.encode(RunReply{.error = error.what()});
        }
        replies.write(reply);
        replies.flush();
    }
    // Graft kills a worker that it has done with, so an ended input means that Graft itself is gone.
    QDir folder(scratch);
    for (const QString& name : folder.entryList({"graft-*"}, QDir::Files))
        folder.remove(name);
    QDir().rmdir(folder.path());
}

} // namespace graft

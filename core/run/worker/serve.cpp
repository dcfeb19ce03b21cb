#include "core/run/worker/runtime.h"

#include <QDir>

#include <unistd.h>

namespace graft {

void serve(const std::filesystem::path& scratch) {
    // Replies get a descriptor of their own, since foreign code may print to standard output.
    QFile replies;
    QFile requests;
    if (!replies.open(::dup(STDOUT_FILENO), QIODevice::WriteOnly) ||
        !requests.open(stdin, QIODevice::ReadOnly | QIODevice::Unbuffered))
        return;
    ::dup2(STDERR_FILENO, STDOUT_FILENO);

    Codec codec(scratch, "graft-out-" + std::to_string(::getpid()));
    for (QByteArray header; (header = requests.read(Codec::headerSize)).size() == Codec::headerSize;) {
        QByteArray reply;
        try {
            const RunRequest request = codec.decodeRequest(requests.read(Codec::messageSize(header)));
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

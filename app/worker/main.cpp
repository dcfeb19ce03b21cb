// graft-worker: the process in which ONNX Runtime and custom-op libraries run. It answers the requests that Graft
// writes to its standard input.

#include "app/worker/providers.h"
#include "app/worker/server.h"
#include "core/base/platform/process.h"
#include "core/io/scratch_folder.h"

#include <QFile>

#include <cstdio>
#include <thread>

namespace graft {
namespace {

/// None if the input ends first.
std::optional<std::string> readInput(std::size_t size) {
    std::string bytes(size, '\0');
    if (std::fread(bytes.data(), 1, size, stdin) != size)
        return std::nullopt;
    return bytes;
}

/// Graft kills a worker that it has done with, so a closed input means that Graft itself is gone.
[[noreturn]] void endWithGraft(const std::filesystem::path& scratch) {
    waitUntilInputCloses();
    // The folder's lock outlives a killed Graft by a moment at most. If it is held longer, this ends all the same.
    endProcessAfter(std::chrono::seconds(10));
    removeWhenAbandoned(scratch);
    std::_Exit(0);
}

void serve(const std::filesystem::path& scratch, const std::filesystem::path& library) {
    QFile replies;
    if (!replies.open(becomeServer(), QIODevice::WriteOnly))
        return;
    // On a thread, since a kernel may run for ever.
    const std::jthread watcher(endWithGraft, scratch);

    Server server(scratch, library);
    while (const std::optional<std::string> header = readInput(messageHeaderSize)) {
        const std::string reply = server.answer(readInput(messageSize(*header)).value_or(""));
        replies.write(reply.data(), std::ssize(reply));
        replies.flush();
    }
}

} // namespace
} // namespace graft

int main(int argc, char** argv) {
    if (argc < 2 || !std::filesystem::path(argv[1]).is_absolute()) {
        std::fputs("graft-worker runs models for Graft, which starts it when needed.\n", stderr);
        return 2;
    }
    // After the scratch folder may come the library of a runtime, and then those of its plugin providers.
    constexpr int firstPlugin = 3;
    if (argc > firstPlugin)
        graft::setProviderPlugins({argv + firstPlugin, argv + argc});
    graft::serve(argv[1], argc > 2 ? argv[2] : "");
    return 0;
}

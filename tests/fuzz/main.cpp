// graft-fuzz READER CORPUS [libFuzzer's flags]

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/pending_file.h"
#include "tests/fuzz/readers.h"

#include <QCoreApplication>

#include <iostream>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*test)(const std::uint8_t*, std::size_t));

int main(int argc, char** argv) {
    using namespace graft;
    using namespace graft::testing;
    if (argc < 3 || !readers().contains(argv[1])) {
        for (const auto& [name, reader] : readers())
            std::cout << name << '\n';
        return argc == 1 ? 0 : 2;
    }
    static const Folder scratch;
    static const Reader& reader = readers().at(argv[1]);
    useHome(scratch);
    int count = 1;
    const QCoreApplication application(count, argv);

    const std::filesystem::path corpus = argv[2];
    if (!std::filesystem::is_regular_file(corpus)) {
        std::filesystem::create_directories(corpus);
        for (const auto& [index, seed] : std::views::enumerate(reader.seeds(scratch)))
            writeFile(corpus / formatted("seed{}", index), seed);
    }
    --argc;
    ++argv;
    return LLVMFuzzerRunDriver(&argc, &argv, [](const std::uint8_t* data, std::size_t size) {
        try {
            reader.read({data, data + size}, scratch);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): a refusal is the right answer to most inputs
        }
        return 0;
    });
}

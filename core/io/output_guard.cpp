#include "core/io/output_guard.h"

#include "core/base/error.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace graft {
namespace fs = std::filesystem;
namespace {

thread_local OutputGuard* currentGuard = nullptr;

} // namespace

OutputGuard::OutputGuard(Sources earlier) : m_sources(std::move(earlier)), m_outer(std::exchange(currentGuard, this)) {}

OutputGuard::~OutputGuard() {
    currentGuard = m_outer;
}

void OutputGuard::noteRead(const fs::path& file) {
    if (!currentGuard)
        return;
    // A few files, such as a tokenizer, are read again for each of many samples.
    constexpr int recentCount = 8;
    std::vector<fs::path>& files = currentGuard->m_sources.files;
    if (!std::ranges::contains(files | std::views::reverse | std::views::take(recentCount), file))
        files.push_back(file);
}

void OutputGuard::noteModelRead(const fs::path& file) {
    if (!currentGuard)
        return;
    noteRead(file);
    currentGuard->m_sources.audience = audience().sharedWith(Audience::of(file));
}

void OutputGuard::requireNotRead(const fs::path& output) {
    std::error_code absent;
    if (!currentGuard || !fs::is_regular_file(output, absent))
        return;
    for (const fs::path& file : currentGuard->m_sources.files)
        if (fs::equivalent(file, output, absent))
            fail("Cannot write {}: that would replace {}, which this work reads. Choose another name.", output.string(),
                 file.string());
}

Audience OutputGuard::audience() {
    return currentGuard ? currentGuard->m_sources.audience : Audience::everyone();
}

} // namespace graft

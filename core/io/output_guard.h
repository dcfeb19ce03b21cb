#pragma once

#include "core/base/platform/audience.h"

#include <vector>

namespace graft {

/// What a piece of work has read, which limits what it may write.
struct Sources {
    /// No output replaces one of these.
    std::vector<std::filesystem::path> files;
    /// Those who may read all the models among them. No output is readable by anyone else.
    Audience audience = Audience::everyone();
};

/// Holds the outputs of a piece of work to its sources. While a guard lives, the readers of files add to its sources
/// and PendingFile obeys them, on the guard's thread. So no single option or export has to remember either rule.
class OutputGuard {
public:
    /// `earlier` is what the work has from before, such as the files of an open model.
    explicit OutputGuard(Sources earlier = {});
    ~OutputGuard();
    OutputGuard(const OutputGuard&) = delete;
    OutputGuard& operator=(const OutputGuard&) = delete;

    // On a thread with no guard these do nothing, and allow everything.

    static void noteRead(const std::filesystem::path& file);
    /// For a model file or a data file.
    static void noteModelRead(const std::filesystem::path& file);
    /// Throws if `output` is one of the sources, under whatever name.
    static void requireNotRead(const std::filesystem::path& output);
    static Audience audience();

private:
    Sources m_sources;
    OutputGuard* m_outer;
};

} // namespace graft

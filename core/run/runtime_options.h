#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace graft {

/// How ONNX Runtime is set up for a run.
struct RuntimeOptions {
    enum class Optimisation : std::uint8_t { Off, Basic, Extended, All };
    static constexpr std::array<std::string_view, 4> optimisationNames{"off", "basic", "extended", "all"};
    static constexpr int mostThreads = 1024;

    Optimisation optimisation = Optimisation::Off;
    /// 0 is one for each core.
    int threads = 0;
    /// The runtime's own configuration entries, such as `session.x64quantprecision`.
    std::map<std::string, std::string> session;

    bool operator==(const RuntimeOptions&) const = default;
    static RuntimeOptions optimised(bool on) { return {on ? Optimisation::All : Optimisation::Off}; }
    RuntimeOptions unoptimised() const { return {Optimisation::Off, threads, session}; }
    /// By its name, in any case. Throws for another.
    void setOptimisation(std::string_view name);
    /// From `KEY=VALUE`. Throws for anything else.
    void addSessionOption(std::string_view assignment);
};

} // namespace graft

#pragma once

#include "core/model/ids.h"

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace graft {

/// Whose kernels compute the heavy ops.
struct Engine {
    enum class Kind : std::uint8_t { Ort, OneDnn, OneDnnBfloat16 };
    static constexpr std::array<std::string_view, 3> names{"ort", "onednn", "onednn-bf16"};
    static constexpr std::array<std::string_view, 3> titles{"ONNX Runtime", "oneDNN", "oneDNN bf16"};

    Kind kind = Kind::Ort;
    /// None stands for all.
    std::set<NodeId> nodes;
    /// The model holds the engine's ops already, so the engine is loaded and no further node is given to it.
    bool isAppliedAlready = false;

    bool operator==(const Engine&) const = default;
    bool covers(NodeId id) const {
        return kind != Kind::Ort && !isAppliedAlready && (nodes.empty() || nodes.contains(id));
    }
    std::string_view name() const { return names[static_cast<std::size_t>(kind)]; }
    std::string_view title() const { return titles[static_cast<std::size_t>(kind)]; }
    /// By its name, in any case. Throws for another.
    void setKind(std::string_view name);
};

/// How ONNX Runtime is set up for a run.
struct RuntimeOptions {
    enum class Optimisation : std::uint8_t { Off, Basic, Extended, All };
    static constexpr std::array<std::string_view, 4> optimisationNames{"off", "basic", "extended", "all"};
    static constexpr int maxThreads = 1024;

    Optimisation optimisation = Optimisation::Off;
    /// 0 is one for each core.
    int threads = 0;
    /// The runtime's own configuration entries, such as `session.x64quantprecision`.
    std::map<std::string, std::string> session;
    /// The execution provider to prefer. Empty for the CPU's.
    std::string provider;
    Engine engine;
    /// That provider's own, such as `device_type`.
    std::map<std::string, std::string> providerOptions;

    bool operator==(const RuntimeOptions&) const = default;
    static RuntimeOptions optimised(bool on) { return {on ? Optimisation::All : Optimisation::Off}; }
    RuntimeOptions unoptimised() const {
        return {Optimisation::Off, threads, session, provider, engine, providerOptions};
    }
    RuntimeOptions on(Engine other) const {
        return {optimisation, threads, session, provider, std::move(other), providerOptions};
    }
    /// The same on the CPU's provider.
    RuntimeOptions onCpu() const { return {optimisation, threads, session, {}, engine}; }
    bool usesProvider() const;
    std::string_view optimisationName() const { return optimisationNames[static_cast<std::size_t>(optimisation)]; }
    /// In any case. Throws for another name.
    static Optimisation levelNamed(std::string_view name);
    /// From `KEY=VALUE`. Throws for anything else.
    void addSessionOption(std::string_view assignment);
    void addProviderOption(std::string_view assignment);
};

} // namespace graft

#pragma once

#include "core/judge/tolerance.h"
#include "core/reduce/model_cutter.h"

namespace graft {

/// What went wrong in a trial of a model.
struct ObservedFault {
    enum class Kind : std::uint8_t { Fails, Crashes, Hangs, Differs, FailsCheck };
    static constexpr std::array<std::string_view, 5> kindNames{"fails", "crashes", "hangs", "differs", "check"};

    Kind kind = Kind::Fails;
    std::string message;
    /// Of the model that was tried, if the message names one.
    NodeId node;

    std::string_view kindName() const { return kindNames[std::to_underlying(kind)]; }
    /// A smaller model that fails for another cause does not show the fault.
    bool isSameAs(const ObservedFault& other) const;
};

/// Tries models for a fault.
struct FaultFinder {
    Runtime& tested;
    RuntimeOptions options;
    Runtime& reference;
    RuntimeOptions referenceOptions;
    Tolerance tolerance;
    /// If set, this line of the shell is the judge, and the runtimes are not. `{}` in it stands for the model's path.
    std::string check;
    std::chrono::seconds timeLimit;

    std::optional<ObservedFault> faultOf(const TestCase& test, const Progress& progress) const;
};

} // namespace graft

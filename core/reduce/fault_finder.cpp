#include "core/reduce/fault_finder.h"

#include "core/base/platform/shell.h"
#include "core/judge/discrepancy.h"
#include "core/reduce/case_folder.h"

#include <QRegularExpression>

namespace graft {
namespace {

ObservedFault hangAfter(std::chrono::seconds timeLimit) {
    return {ObservedFault::Kind::Hangs, formatted("It had not ended after {} s.", timeLimit.count())};
}

/// The path is one word, also where the user has quoted the braces.
std::string withModelPath(const std::string& command, const std::filesystem::path& path) {
    static const QRegularExpression braces(R"("\{\}"|'\{\}'|\{\})");
    const QStringList pieces = QString::fromStdString(command).split(braces);
    const std::string word = shellQuoted(path.string());
    return pieces.size() == 1 ? command + " " + word : pieces.join(QString::fromStdString(word)).toStdString();
}

std::optional<ObservedFault> faultByCommand(const FaultFinder& finder, const TestCase& test, const Progress& progress) {
    const std::filesystem::path folder = finder.tested.scratch() / "trial";
    writeCase(folder, test, {}, {}, progress);
    const ShellResult result =
        runInShell(withModelPath(finder.check, folder / "model.onnx"), finder.timeLimit, progress);
    if (!result.exitCode)
        return hangAfter(finder.timeLimit);
    if (result.didNotStart())
        throw SetupFailure(formatted("The check could not be started: {}", result.output));
    if (result.exitCode == 0)
        return std::nullopt;
    const std::string said = result.output.empty() ? "" : " It said: " + result.output;
    return ObservedFault{ObservedFault::Kind::FailsCheck,
                         formatted("The check ends with code {}.{}", *result.exitCode, said)};
}

std::optional<ObservedFault> differenceFromReference(const FaultFinder& finder, const TestCase& test,
                                                     const std::vector<Datum>& got, const Progress& progress) {
    std::vector<Datum> expected;
    try {
        expected = runCase(test, finder.reference, finder.referenceOptions, progress);
    } catch (const RunError&) {
        return std::nullopt;
    } catch (const RuntimeDeath&) {
        return std::nullopt;
    }
    for (const auto& [id, right, actual] : std::views::zip(modelOutputs(test.model), expected, got))
        if (const Discrepancy found = discrepancyOf(right, actual, finder.tolerance, progress); found.isBeyondTolerance)
            return ObservedFault{ObservedFault::Kind::Differs,
                                 formatted("The output \"{}\" {}.", test.model.value(id).name, differenceText(found))};
    return std::nullopt;
}

} // namespace

bool ObservedFault::isSameAs(const ObservedFault& other) const {
    // Providers number and hash the parts of a graph in their messages.
    static const QRegularExpression numbers(R"(\d+)");
    const auto cause = [](const ObservedFault& fault) { return QString::fromStdString(fault.message).remove(numbers); };
    return kind == other.kind && (kind != Kind::Fails || cause(*this) == cause(other));
}

std::optional<ObservedFault> FaultFinder::faultOf(const TestCase& test, const Progress& progress) const {
    if (!check.empty())
        return faultByCommand(*this, test, progress);
    std::vector<Datum> got;
    try {
        got = runCase(test, tested, options, progress);
    } catch (const RuntimeHang&) {
        return hangAfter(timeLimit);
    } catch (const RuntimeDeath& death) {
        return ObservedFault{ObservedFault::Kind::Crashes, death.what()};
    } catch (const RunError& error) {
        return ObservedFault{ObservedFault::Kind::Fails, error.what(), error.node()};
    }
    return differenceFromReference(*this, test, got, progress);
}

} // namespace graft

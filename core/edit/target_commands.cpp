#include "core/base/text.h"
#include "core/check/target.h"
#include "core/edit/editor.h"
#include "core/samples/generated_inputs.h"

namespace graft {
namespace {

/// Runs a command on the model as the commands before it have left it.
CommandReport runInner(Invocation& call, const Words& words) {
    const Model before = call.model;
    std::optional<Shapes> shapes;
    const auto shapesBefore = [&]() -> const Shapes& {
        return shapes ? *shapes : shapes.emplace(before, DimValues(), Progress{call.progress.stop});
    };
    CommandReport report = runCommand(
        words, {{call.transaction, call.model, shapesBefore, call.progress}, call.runtimes, call.trialInputs});
    call.transaction.takeIn();
    return report;
}

void makeStatic(Invocation& call) {
    DimValues pinned = parseDimValues(call.model, call.arguments);
    if (call.trialInputs) {
        const TrialInputs inputs = call.trialInputs(call.model);
        pinned.insert_range(inputs.dims);
        if (const std::vector<ValueData> given = inputs.fitting(call.model); !given.empty())
            pinned.insert_range(sizesIn(call.model, given.front()));
    }
    const DimValues sizes = withTypicalSizes(call.model, call.shapes(), pinned);
    Words assignments;
    for (const Symbol& symbol : inputSymbols(call.model))
        assignments.push_back(formatted("{}={}", symbol.name, sizes.at(symbol.name)));
    if (!assignments.empty()) {
        call.note("The model now takes only {}.", joined(assignments, ", "));
        assignments.insert(assignments.begin(), "set-dim");
        runInner(call, assignments);
    }
    call.report.notes.append_range(runInner(call, {"simplify"}).notes);
}

/// Empty if it would be applied. It is tried on a copy, since a command that fails may have done a part of its work.
std::string obstacleTo(const Invocation& call, const Words& words) {
    try {
        Editor trial(call.model, call.runtimes);
        trial.trialInputs = call.trialInputs;
        return trial.apply(words, {call.progress.stop}).changed ? "" : "It changes nothing.";
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        return error.what();
    }
}

void fitTarget(Invocation& call) {
    constexpr std::size_t maxFixes = 100;
    const Target target = findTarget(call.arguments[0]);
    const DimValues sizes = parseDimValues(call.model, {call.arguments.begin() + 1, call.arguments.end()});
    const auto findProblemsNow = [&] {
        return checkTarget(call.model, Shapes(call.model, {}, {call.progress.stop}), target, sizes);
    };
    std::set<Words> tried;
    Problems problems = findProblemsNow();
    const std::size_t found = problems.size();
    for (std::size_t next = 0; next < problems.size() && tried.size() < maxFixes;) {
        const Fix fix = problems[next++].fix;
        const Words words = fix.command ? fix.command(call.model) : Words();
        if (words.empty() || outputsAfter(words) != Outputs::Kept || !tried.insert(words).second)
            continue;
        if (const std::string obstacle = obstacleTo(call, words); !obstacle.empty()) {
            call.note("Left out \"{}\". {}", joinWords(words), obstacle);
            continue;
        }
        const CommandReport report = runInner(call, words);
        call.note("Applied \"{}\". {}", joinWords(words), report.notes.empty() ? "" : report.notes.front());
        problems = findProblemsNow();
        next = 0;
        // What a fix has brought in may need an earlier fix again.
        std::erase_if(tried, [&words](const Words& each) {
            return each != words && words.front() == "expand" && each.front() != "expand";
        });
    }
    const std::string summary =
        formatted("For {} there {} {} left, of {}.", target.name, problems.size() == 1 ? "is" : "are",
                  counted(problems.size(), "problem"), found);
    call.report.notes.insert(call.report.notes.begin(), summary);
    if (!target.provider.empty())
        call.note(
            "That goes by the target's description, and edits are verified on the CPU. Only a placement on {} shows "
            "whether the model loads there.",
            target.provider);
}

} // namespace

std::vector<Command> targetCommands() {
    const Parameter sizes = takes::word("NAME=N").many().optional().labelled("Sizes");
    return {
        {.name = "make-static",
         .parameters = {sizes},
         .summary = "Fix every free size, at the given or a typical one, and compute what then is constant.",
         .example = "make-static batch=1 sequence=128",
         .effect = makeStatic,
         .menu = "Model/Make all sizes static",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .ignoresGraphInView = true},
        {.name = "fit-target",
         .parameters = {takes::word("TARGET").labelled("Target or its file"), sizes},
         .summary = "Apply each fix for a target's problems that keeps the outputs.",
         .example = "fit-target qnn batch=1 sequence=128",
         .effect = fitTarget,
         .menu = "Model/Fit to a target",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .ignoresGraphInView = true},
    };
}

} // namespace graft

#include "core/verify/verdicts.h"

#include "core/model/call_expansion.h"
#include "core/runtime/run_copy.h"
#include "core/runtime/runtime.h"

#include <QRegularExpression>

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

NodeId nodeNamedIn(const Model& model, const std::string& reason) {
    static const QRegularExpression pattern(
        R"(node with name '([^']+)'|Node \(([^)]+)\)|[Nn]ame: ?(\S+?)(?:\)| OpType))");
    const QRegularExpressionMatch match = pattern.match(QString::fromStdString(reason));
    const std::vector<NodeId> named = model.nodesNamed(match.captured(match.lastCapturedIndex()).toStdString());
    return named.size() == 1 ? named.front() : NodeId{};
}

} // namespace

std::string Verdicts::checkerText() const {
    if (!checker.accepts)
        return "ONNX's checker was not asked. " + checker.reason;
    return *checker.accepts ? "ONNX's checker accepts this." : "ONNX's checker refuses this. " + checker.reason;
}

std::string Verdicts::runtimeText() const {
    if (!runtime.accepts)
        return "The runtime was not asked. " + runtime.reason;
    return *runtime.accepts ? "The runtime loads this." : "The runtime cannot load this. " + runtime.reason;
}

Verdicts askVerdicts(const Model& model, const Shapes& shapes, Runtime& runtime, const Progress& progress) {
    RunCopier copier(model, shapes, runtime.scratch());
    const auto verdictOf = [&](const std::function<void(const RunnableModel&)>& judge) -> Verdict {
        try {
            RunnableModel whole = copier.wholeModel();
            whole.prepacks = false;
            whole.mayBeLowered = false;
            judge(whole);
            return {true};
        } catch (const Cancelled&) {
            throw;
        } catch (const RuntimeFailure& error) {
            constexpr qsizetype longest = 600;
            const QString reason = QString::fromStdString(copier.translate(error.what())).remove("ONNX Runtime says: ");
            return {false, (reason.size() > longest ? reason.left(longest) + "…" : reason).toStdString(),
                    nodeNamedIn(model, error.what())};
        } catch (const Error& error) {
            return {std::nullopt, error.what()};
        }
    };
    Verdict checker{std::nullopt, "The model is newer than the checker that Graft has."};
    if (model.root().proto->ir_version() <= onnx::IR_VERSION)
        checker = verdictOf([&](const RunnableModel& whole) { runtime.check(whole, progress); });
    return {.checker = checker,
            .runtime = verdictOf([&](const RunnableModel& whole) { runtime.outputTypes(whole, {}, progress); })};
}

void addRefusals(const Verdicts& verdicts, Problems& problems) {
    if (std::ranges::any_of(problems, &Problem::isError))
        return;
    if (verdicts.checker.accepts == false)
        problems.push_back({Problem::Severity::Warning, verdicts.checker.node, {}, verdicts.checkerText()});
    if (verdicts.runtime.accepts == false)
        problems.push_back({Problem::Severity::Warning, verdicts.runtime.node, {}, verdicts.runtimeText()});
}

bool isLargeModel(const Model& model, std::uint64_t weightBytes) {
    constexpr std::uint64_t maxBytes = 256 << 20;
    return expandedNodeCount(model) > maxNodesJudgedUnasked || weightBytes > maxBytes;
}

} // namespace graft

#include "app/cli/runner_options.h"

#include "core/debug/value_store.h"
#include "core/model/naming.h"
#include "core/runtime/engine_swap.h"

namespace graft::cli {

void RunnerOptions::addTo(CLI::App& command) {
    command.add_option("--threads", m_threads, "The runtime's threads; 0, the default, is one for each core")
        ->type_name("N")
        ->check(CLI::Range(0, RuntimeOptions::maxThreads).description(""));
    addPlacingTo(command);
    command.add_option("--engine", m_engine, "Whose kernels run the heavy ops: ort, onednn or onednn-bf16")
        ->type_name("ENGINE");
    addList(command, "--engine-node", m_engineNodes, "NODE", "Use the engine for this node, and not for all");
}

void RunnerOptions::addPlacingTo(CLI::App& command) {
    command
        .add_option("--optimisation,--optimization", m_optimisation, "The runtime's level: off, basic, extended or all")
        ->type_name("LEVEL");
    addList(command, "--session-option", m_sessionOptions, "KEY=VALUE", "A configuration entry of the runtime");
    command.add_option("--provider", m_provider, "An execution provider, such as CUDA; \"graft plugins\" lists them")
        ->type_name("NAME")
        ->check(notEmpty());
    addList(command, "--provider-option", m_providerOptions, "KEY=VALUE", "An option of that provider");
}

void RunnerOptions::addMemoryTo(CLI::App& command) {
    constexpr std::uint64_t maxMegabytes = 1'000'000'000;
    command.add_option("--memory", m_memory, "The memory for values when running node by node")
        ->type_name("MB")
        ->check(CLI::Range(std::uint64_t{0}, maxMegabytes).description(""));
}

RuntimeOptions RunnerOptions::optionsFor(const Model& model, RuntimeOptions::Optimisation usual) const {
    RuntimeOptions options{.threads = m_threads, .provider = m_provider};
    if (!m_engine.empty())
        options.engine.setKind(m_engine);
    if (!m_engineNodes.empty() && options.engine.kind == Engine::Kind::Ort)
        fail("--engine-node needs --engine onednn or --engine onednn-bf16.");
    for (const std::string& reference : m_engineNodes)
        options.engine.nodes.merge(withInnerNodes(model, {findNode(model, {}, reference)}));
    if (options.engine.kind != Engine::Kind::Ort && !runsAnyNode(options.engine, model, Shapes(model)))
        printMessage("note: oneDNN has a kernel for none of these nodes, so all run on ONNX Runtime.");
    options.optimisation = m_optimisation.empty() ? usual : RuntimeOptions::levelNamed(m_optimisation);
    for (const std::string& assignment : m_sessionOptions)
        options.addSessionOption(assignment);
    if (!m_providerOptions.empty() && !options.usesProvider())
        fail("--provider-option needs --provider, with another one than the CPU's.");
    for (const std::string& assignment : m_providerOptions)
        options.addProviderOption(assignment);
    return options;
}

std::uint64_t RunnerOptions::budget() const {
    return m_memory ? *m_memory * 1'000'000 : ValueStore::usualBudget;
}

} // namespace graft::cli

// The requests that run the model, or hand it to a subcommand.

#include "app/cli/input_options.h"
#include "app/cli/runner_options.h"
#include "app/cli/subcommand.h"
#include "app/serve/call.h"
#include "core/io/datum_files.h"
#include "core/io/scratch_files.h"
#include "core/jobs/model_run.h"
#include "core/model/naming.h"
#include "core/samples/sample_stream.h"

namespace graft::serve {
namespace {

std::vector<ValueId> wantedValues(const Query& query) {
    const Model& model = query.model();
    std::vector<ValueId> wanted;
    for (const QJsonValue item : query.fields.list("values")) {
        if (item.isString())
            wanted.push_back(findValue(model, {}, item.toString().toStdString()));
        else
            wanted.push_back(Fields::of(item).value("value", model));
    }
    if (wanted.empty())
        wanted = modelOutputs(model);
    std::erase(wanted, ValueId{});
    if (wanted.empty())
        fail("The model has no outputs, so there is nothing to run.");
    return wanted;
}

InputSpec onlySampleOf(const InputSpec& spec) {
    SampleStream samples(spec);
    if (samples.size() > 1)
        fail("A run takes one sample, and {} holds several.", spec.set.string());
    const std::optional<Sample> sample = samples.next();
    if (!sample)
        fail("{} holds no sample.", spec.set.string());
    return sample->inputs;
}

} // namespace

void parseOptions(CLI::App& parser, Words words) {
    std::ranges::reverse(words);
    try {
        parser.parse(words);
    } catch (const CLI::ParseError& error) {
        throw Error(error.what());
    }
}

QJsonObject answerRun(const Query& query) {
    ServerParts& parts = query.parts;
    const Model& model = query.model();
    cli::InputOptions inputs;
    cli::RunnerOptions runner;
    CLI::App parser;
    inputs.addTo(parser);
    runner.addTo(parser);
    runner.addMemoryTo(parser);
    parseOptions(parser, query.fields.words("options"));

    InputSpec spec = onlySampleOf(inputs.specFor(model, query.fields.path("origin"), parts.session.terminal()));
    const QJsonObject arrays = query.fields.object("arrays");
    for (const QString& name : arrays.keys())
        spec.arrays[name.toStdString()] = parts.data.read(arrays[name]);
    if (!arrays.isEmpty())
        spec.arraySource = "the array";
    const std::vector<ValueId> wanted = wantedValues(query);

    if (!parts.runtime)
        parts.runtime = parts.session.jobContext().runtimes();
    const Progress progress = query.stage("Running");
    ModelRun run(*parts.runtime);
    run.setOptions(runner.optionsFor(model), runner.budget());
    run.load(model, query.shapes(), spec, wanted);
    ValueData values;
    const auto computeWanted = [&] {
        values = run.runPlain(KeepLoaded::Yes, progress);
        // A plain run gives no value inside a body or a function.
        for (const ValueId id : wanted)
            if (!values.contains(id))
                values[id] = run.debugger(progress).valueOf(id, progress)->datum;
    };
    run.attempt(computeWanted, true, progress);

    QJsonArray results;
    for (const ValueId id : wanted)
        results.append(QJsonArray{json(model.value(id).name), parts.data.write(values.at(id))});
    QJsonArray madeUp;
    for (const ValueId id : run.inputs().generated)
        madeUp.append(json(model.value(id).name));
    return {{"values", results}, {"made_up", madeUp}, {"was_given_any", spec.givesAny()}};
}

QJsonObject answerSubcommand(const Query& query) {
    ServerParts& parts = query.parts;
    const Words words = query.fields.words("words");
    CLI::App parser;
    parser.require_subcommand(1);
    const std::vector<std::unique_ptr<cli::Subcommand>> subcommands = cli::makeSubcommands();
    cli::Subcommand* chosen = nullptr;
    for (const std::unique_ptr<cli::Subcommand>& each : subcommands)
        each->addTo(parser).callback([&chosen, &each] { chosen = each.get(); });
    parseOptions(parser, words);
    if (!chosen || chosen->guardsItsWork())
        fail("The words of the request name no subcommand that can be run here.");

    std::map<std::filesystem::path, Model> held{{query.fields.path("origin"), query.model()}};
    if (query.original)
        held.emplace(query.fields.path("original"), *query.original);
    parts.session.hold(std::move(held));
    // The job starts runtimes of its own, and a large model may not fit into memory twice.
    parts.runtime.reset();
    const cli::ExitCode code = chosen->run(parts.session);
    return {{"exit_code", code}, {"json", parts.channel.printedJson()}};
}

QJsonObject answerWriteTensors(const Query& query) {
    for (const QJsonValue item : query.fields.list("tensors")) {
        const Fields fields = Fields::of(item);
        const NamedDatum value{fields.text("name"), query.parts.data.read(fields.object("data"))};
        const std::filesystem::path path = fields.path("path");
        if (std::error_code unknown; std::filesystem::exists(path, unknown))
            fail("Cannot write {}: it exists already.", path.string());
        writeScratchFile(path, serializeDatum(value, nullptr));
    }
    return {};
}

} // namespace graft::serve

#include "app/serve/edit_request.h"

#include "app/cli/input_options.h"
#include "core/base/text.h"
#include "core/edit/recipe.h"
#include "core/edit/step_verification.h"
#include "core/model/naming.h"

#include <QJsonDocument>

namespace graft::serve {
namespace {

/// Turns the parts that a command names by their ids into words, and notes the graph that they lie in.
class WordMaker {
public:
    explicit WordMaker(const Model& model) : m_model(model) {}

    Words wordsOf(const QJsonArray& items) {
        Words words;
        for (const QJsonValue item : items)
            words.push_back(item.isString() ? item.toString().toStdString() : referenceTo(Fields::of(item)));
        return words;
    }

    /// That of the first node, or else of the first value that is not of the main graph. None if no part was named.
    GraphId graph() const { return m_nodeGraph ? m_nodeGraph : m_valueGraph; }

private:
    std::string referenceTo(const Fields& part) {
        if (part.has("graph"))
            return graphPath(m_model, part.graph("graph", m_model));
        if (part.has("node")) {
            const NodeId id = part.node("node", m_model);
            if (m_nodeGraph && m_nodeGraph != m_model.node(id).graph)
                fail("{} lies in another graph than the nodes before it.", describe(m_model, id));
            m_nodeGraph = m_model.node(id).graph;
            return nodeReference(m_model, id);
        }
        const ValueId id = part.value("value", m_model);
        if (!m_valueGraph || m_valueGraph == m_model.main())
            m_valueGraph = m_model.value(id).graph;
        return valueReference(m_model, id);
    }

    const Model& m_model;
    GraphId m_nodeGraph;
    GraphId m_valueGraph;
};

Words wordsOfCommand(const Model& model, const QJsonValue& command) {
    if (command.isString())
        return splitWords(command.toString().toStdString());
    const Fields fields = Fields::of(command);
    WordMaker maker(model);
    const Words arguments = maker.wordsOf(fields.list("arguments"));
    const Words options = maker.wordsOf(fields.list("options"));
    if (!maker.graph() || std::ranges::contains(options, graphOption().name))
        return joinCommand(fields.text("name"), arguments, options);
    return commandWords(model, maker.graph(), fields.text("name"), arguments, options);
}

std::string shortened(const std::string& line) {
    constexpr qsizetype longest = 120;
    const QString text = json(printable(line));
    return (text.size() > longest ? text.left(longest) + "…" : text).toStdString();
}

/// For the user, who knows nothing of the files in which the client passes arrays.
std::string titleOf(Words words, const std::filesystem::path& clientFolder) {
    for (std::string& word : words)
        if (!clientFolder.empty() && word.starts_with(clientFolder.native()))
            word = "DATA";
    return shortened(joinWords(words));
}

CommandReport applyNamingLine(Editor& editor, const Words& words, ServerParts& parts, const Progress& progress) {
    const std::string line = titleOf(words, parts.data.folder());
    try {
        return editor.apply(words, parts.channel.stage(line, progress.stop)).report;
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        fail("{}: {}", line, error.what());
    }
}

/// `before` is the model that the inputs are meant for.
VerifyOptions verifyOptionsOf(ServerParts& parts, const Fields& fields, const Model& before) {
    VerifyOptions options{.isStrict = fields.has("verify") && fields.flag("verify")};
    const Words words = fields.words("options");
    const auto inputs = std::make_shared<cli::InputOptions>();
    CLI::App parser;
    inputs->addTo(parser);
    cli::addTolerances(parser, options.tolerance);
    parseOptions(parser, words);
    const auto read = [&parts, inputs, origin = fields.path("origin")](const Model& model) {
        return TrialInputs::read(model, inputs->specFor(model, origin, parts.session.terminal()));
    };
    if (words.empty()) {
        options.inputs = read;
        return options;
    }
    // Read at once, since a file that does not fit is a mistake of the request and no fault of the model.
    options.inputs = [given = share(read(before))](const Model&) { return TrialInputs(*given); };
    return options;
}

/// The sizes of several inputs are set one after the other, and in between the model need not run.
bool awaitsNextSize(const Verification& verification, const Editor& editor) {
    const auto step = std::ranges::find(editor.steps(), verification.serial, &Editor::Step::serial);
    return verification.isBroken && step != editor.steps().end() && step->outputs == Outputs::KeptWhereInputsFit;
}

/// Throws if the edits must not stand.
QJsonObject verdictJson(const Verification& verification, bool isStrict) {
    using Result = Verification::Result;
    if (verification.result == Result::Failed) {
        const std::string subject = verification.line.empty() ? "The model" : shortened(verification.line);
        throw VerificationRefusal(formatted("\"{}\" fails the verification. {}{}", subject, verification.text,
                                            isStrict ? "" : " If that is meant, pass verify=False."));
    }
    if (verification.result == Result::Untested && isStrict)
        throw VerificationRefusal("The edits cannot be verified. " + verification.text);
    constexpr std::array names{"passed", "failed", "untested", "runs"};
    return {{"result", names.at(std::to_underlying(verification.result))}, {"text", json(verification.text)}};
}

QJsonObject verifyNewSteps(const Editor& editor, const VerifyOptions& options, const Progress& progress) {
    Verification verification = verificationOf(editor, 0, options)(progress);
    if (!options.isStrict && awaitsNextSize(verification, editor))
        verification = {Verification::Result::Untested,
                        "The model does not run now, as when another input has yet to get its size. " +
                            verification.text};
    return verdictJson(verification, options.isStrict);
}

} // namespace

Editor::Script editScript(ServerParts& parts, const Fields& fields, const std::shared_ptr<QJsonObject>& reply) {
    return [&parts, fields, reply](Editor& editor, const Progress& progress) {
        const VerifyOptions options = verifyOptionsOf(parts, fields, editor.model());
        editor.trialInputs = options.inputs;
        CommandReport all;
        QJsonObject measurements;
        if (fields.has("recipe"))
            all.notes = applyRecipe(editor, fields.path("recipe"), parts.channel.stage("Applying", progress.stop));
        for (const QJsonValue command : fields.list("commands")) {
            const Words words = wordsOfCommand(editor.model(), command);
            const CommandReport report = applyNamingLine(editor, words, parts, progress);
            all.notes.append_range(report.notes);
            all.added.append_range(report.added);
            if (!report.measurements.empty())
                measurements = QJsonDocument::fromJson(QByteArray::fromStdString(report.measurements)).object();
            if (report.created && !std::ranges::contains(all.added, report.created))
                all.added.push_back(report.created);
        }
        std::erase_if(all.added, [&editor](NodeId id) { return !editor.model().has(id); });
        *reply = {{"notes", jsonList(all.notes)}, {"added", idsJson(all.added)}, {"measurements", measurements}};
        if (editor.canUndo() && (!fields.has("verify") || fields.flag("verify")))
            (*reply)["verification"] = verifyNewSteps(editor, options, parts.channel.stage("Verifying", progress.stop));
        return all;
    };
}

std::function<QJsonObject(const Progress&)> verifyWork(ServerParts& parts, const Fields& fields, const Editor& editor,
                                                       std::size_t first) {
    return [&parts, fields, editor, first](const Progress& progress) {
        Model before = editor.model();
        const auto steps = std::span(editor.steps()).first(editor.appliedSteps()).subspan(first);
        for (Editor::Step step : steps | std::views::reverse)
            if (!step.changeView)
                step.edit.toggle(before);
        const VerifyOptions options = verifyOptionsOf(parts, fields, before);
        const Progress verifying = parts.channel.stage("Verifying", progress.stop);
        return verdictJson(verificationOf(editor, first, options)(verifying), options.isStrict);
    };
}

} // namespace graft::serve

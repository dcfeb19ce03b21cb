#include "app/serve/server.h"

#include "app/serve/command_table_json.h"
#include "app/serve/served_model.h"
#include "core/base/platform/process.h"
#include "core/model/naming.h"
#include "core/runtime/run_session.h"

#include <QCoreApplication>
#include <QJsonDocument>

#include <deque>
#include <iostream>

namespace graft::serve {
namespace {

using DocumentRequest = void (ServedModel::*)(const Fields&, const Responder&);

const std::map<std::string, DocumentRequest> documentRequests{
    {"open", &ServedModel::open},       {"edit", &ServedModel::edit},      {"verify", &ServedModel::verify},
    {"history", &ServedModel::history}, {"go_to", &ServedModel::goToStep}, {"save", &ServedModel::save},
    {"show", &ServedModel::show},       {"keep", &ServedModel::keep},      {"close", &ServedModel::close},
};

struct QueryKind {
    QJsonObject (*answer)(const Query&) = nullptr;
    /// It may write a file that the user names, which must not be one of the model's.
    bool writesFiles = false;
};

const std::map<std::string, QueryKind> queryKinds{
    {"structure", {answerStructure}},
    {"find", {answerFind}},
    {"attributes", {answerAttributes}},
    {"weight", {answerWeight}},
    {"errors", {answerErrors}},
    {"blocks", {answerBlocks}},
    {"picture", {answerPicture, true}},
    {"run", {answerRun}},
    {"subcommand", {answerSubcommand, true}},
    {"write_tensors", {answerWriteTensors}},
};

const char* errorKind(const std::exception& error) {
    if (dynamic_cast<const Cancelled*>(&error))
        return "cancelled";
    if (dynamic_cast<const NotFound*>(&error))
        return "not_found";
    if (dynamic_cast<const VerificationRefusal*>(&error))
        return "refused";
    return dynamic_cast<const RunError*>(&error) ? "run" : "error";
}

class RequestServer final : public QObject {
public:
    RequestServer(cli::Session& session, const ServerOptions& options)
        : m_parts{session, m_channel, DatumJson(options.files)},
          m_window(options.showsWindow
                       ? std::make_unique<SharedWindow>(session.plugins(), session.jobContext().runtimes)
                       : nullptr),
          m_model(m_parts, m_background, m_window.get()) {
        m_model.onIdle = [this] { startNext(); };
        if (!m_window)
            return;
        m_channel.setIdleListener([this](const std::string& warning) {
            QMetaObject::invokeMethod(this, [this, warning] { m_window->warn(warning); }, Qt::QueuedConnection);
        });
    }

    /// For a thread of its own.
    void readInput() {
        for (std::string line; std::getline(std::cin, line);) {
            const QJsonObject request = QJsonDocument::fromJson(QByteArray::fromStdString(line)).object();
            QMetaObject::invokeMethod(this, [this, request] { receive(request); }, Qt::QueuedConnection);
        }
        // Whatever is under way, the process must not outlive its client for long.
        constexpr std::chrono::seconds patience(3);
        endProcessAfter(patience);
        QMetaObject::invokeMethod(this, [this] { endInput(); }, Qt::QueuedConnection);
    }

private:
    void receive(const QJsonObject& request) {
        if (!request.contains("cancel")) {
            m_waiting.push_back(request);
            startNext();
        } else if (m_current && request["cancel"] == *m_current) {
            cancel();
        } else if (std::erase_if(m_waiting, [&](const QJsonObject& each) { return each["id"] == request["cancel"]; })) {
            reply(request["cancel"], "error", errorJson(Cancelled()));
        }
    }

    void cancel() {
        m_background.cancel();
        if (const std::function<void()> stop = std::exchange(m_cancel, nullptr))
            stop();
    }

    void endInput() {
        m_hasInputEnded = true;
        m_waiting.clear();
        cancel();
        startNext();
    }

    /// No destructor runs. That leaves the journals of all models whose edits the client has not given up.
    [[noreturn]] void endProcess() {
        m_model.removeClosedJournal();
        std::_Exit(0);
    }

    void startNext() {
        if (m_current || m_model.isBusy())
            return;
        if (m_hasInputEnded)
            endProcess();
        if (m_waiting.empty())
            return;
        const QJsonObject request = std::move(m_waiting.front());
        m_waiting.pop_front();
        m_current = request["id"].isUndefined() ? QJsonValue() : request["id"];
        m_channel.setClientWaiting(true);
        const Responder responder{
            .succeed = [this](const QJsonObject& result) { finish("result", result); },
            .fail = [this](const std::exception& error) { finish("error", errorJson(error)); },
            .setCancel = [this](std::function<void()> stop) { m_cancel = std::move(stop); },
        };
        try {
            start(Fields(request), responder);
        } catch (const std::exception& error) {
            responder.fail(error);
        }
    }

    void start(const Fields& fields, const Responder& responder) {
        if (!fields.has("do"))
            fail("A request is one line of JSON: an object that says in \"do\" what is wanted.");
        const std::string name = fields.text("do");
        // Relative paths mean what they mean to the client.
        if (fields.has("folder"))
            std::filesystem::current_path(fields.path("folder"));
        if (name == "commands")
            responder.succeed(commandTableJson());
        else if (name == "state")
            responder.succeed({});
        else if (documentRequests.contains(name))
            (m_model.*documentRequests.at(name))(fields, responder);
        else if (queryKinds.contains(name))
            startQuery(queryKinds.at(name), fields, responder);
        else
            fail("There is no request \"{}\".", name);
    }

    void startQuery(QueryKind kind, const Fields& fields, const Responder& responder) {
        const Document& document = m_model.document();
        Query query{m_parts, fields, document.editor().shapeWork()};
        if (fields.has("original"))
            query.original = m_model.original();
        const Sources sources = kind.writesFiles ? document.sources() : Sources();
        const auto work = [this, kind, query, sources](const Progress& progress) {
            const OutputGuard guard(sources);
            m_channel.startWork(progress.stop);
            Query started = query;
            started.progress = {progress.stop};
            QJsonObject result = kind.answer(started);
            // The user may have edited in the window since the snapshot.
            result["of_revision"] = static_cast<qint64>(query.snapshot.revision);
            return result;
        };
        m_background.start(work, responder.succeed, responder.fail);
    }

    QJsonObject errorJson(const std::exception& error) const {
        const bool lacksMemory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
        QJsonObject entry{{"kind", errorKind(error)},
                          {"message", lacksMemory ? "There is not enough memory." : json(error.what())}};
        const auto* failedRun = dynamic_cast<const RunError*>(&error);
        if (failedRun && failedRun->node() && m_model.isOpen() && m_model.document().model().has(failedRun->node()))
            entry["node"] = json(nodeReference(m_model.document().model(), failedRun->node()));
        return entry;
    }

    void reply(const QJsonValue& id, const char* key, const QJsonObject& content) {
        m_channel.send({{"id", id}, {key, content}, {"state", m_model.stateJson()}});
    }

    void finish(const char* key, const QJsonObject& content) {
        m_cancel = nullptr;
        m_channel.setClientWaiting(false);
        reply(std::exchange(m_current, std::nullopt).value_or(QJsonValue()), key, content);
        QMetaObject::invokeMethod(this, [this] { startNext(); }, Qt::QueuedConnection);
    }

    Channel m_channel;
    ServerParts m_parts;
    JobThread m_background;
    std::unique_ptr<SharedWindow> m_window;
    ServedModel m_model;

    std::deque<QJsonObject> m_waiting;
    /// The id of the request that is being worked on.
    std::optional<QJsonValue> m_current;
    std::function<void()> m_cancel;
    bool m_hasInputEnded = false;
};

} // namespace

void serveUntilInputEnds(cli::Session& session, const ServerOptions& options) {
    std::ios::sync_with_stdio(false);
    RequestServer server(session, options);
    std::thread([&server] { server.readInput(); }).detach();
    // The desktop may ask the application to quit, but the model is the client's until that lets go of it.
    while (true)
        QCoreApplication::exec();
}

} // namespace graft::serve

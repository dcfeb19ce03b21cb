#pragma once

#include "app/cli/session.h"
#include "app/serve/channel.h"
#include "app/serve/datum_json.h"
#include "app/serve/fields.h"
#include "app/serve/structure_feed.h"
#include "core/edit/editor.h"

namespace CLI {
class App;
}

namespace graft::serve {

/// A name that the model does not have, or has several times.
class NotFound : public Error {
public:
    using Error::Error;
};

/// Edits that fail their verification.
class VerificationRefusal : public Error {
public:
    using Error::Error;
};

/// What lasts from one request to the next. Only one request is worked on at a time.
struct ServerParts {
    cli::Session& session;
    Channel& channel;
    DatumJson data;
    StructureFeed structure;
    /// It keeps the model of the last run loaded. It lives on the thread of the queries.
    std::unique_ptr<Runtime> runtime;
};

/// One request that leaves the model alone. It is answered in the background, from a snapshot.
struct Query {
    ServerParts& parts;
    Fields fields;
    Editor::ShapeWork snapshot;
    /// Only if the request asks for it: the model as it was opened.
    std::optional<Model> original;
    Progress progress;

    const Model& model() const { return snapshot.model; }
    Shapes shapes() const { return snapshot.run(progress); }
    Progress stage(const std::string& label) const { return parts.channel.stage(label, progress.stop); }
};

// In model_queries.cpp.
QJsonObject answerStructure(const Query& query);
QJsonObject answerFind(const Query& query);
QJsonObject answerAttributes(const Query& query);
QJsonObject answerWeight(const Query& query);
QJsonObject answerErrors(const Query& query);

// In picture_queries.cpp.
QJsonObject answerBlocks(const Query& query);
QJsonObject answerPicture(const Query& query);

// In job_queries.cpp.
QJsonObject answerRun(const Query& query);
QJsonObject answerSubcommand(const Query& query);
QJsonObject answerWriteTensors(const Query& query);

/// Reads options as the command line would. Throws an Error for a mistake.
void parseOptions(CLI::App& parser, Words words);

} // namespace graft::serve

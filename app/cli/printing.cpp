#include "app/cli/subcommands.h"
#include "core/model/text.h"

#include <QJsonDocument>
#include <QJsonObject>

#include <cstdio>

namespace graft::cli {

void printLine(const std::string& line) {
    std::puts(printable(line).c_str());
}

void printJson(const QJsonObject& object) {
    std::fputs(QJsonDocument(object).toJson().constData(), stdout);
}

void printMessage(const std::string& message) {
    std::fflush(stdout);
    std::fprintf(stderr, "graft: %s\n", printable(message).c_str());
}

} // namespace graft::cli

#include "core/document/journal/history.h"

#include "core/base/error.h"
#include "core/document/journal/entries.h"
#include "core/io/state_folder.h"

#include <ranges>

namespace graft::journal {
namespace {

/// Takes the number at the start of `payload` off it.
std::uint64_t takeNumber(QByteArray& payload) {
    const qsizetype end = payload.indexOf(' ');
    const std::uint64_t number = payload.mid(0, end).toULongLong();
    payload = end < 0 ? QByteArray() : payload.mid(end + 1);
    return number;
}

History::Step& takeStep(QByteArray& payload, History& history) {
    const StepSerial serial = takeNumber(payload);
    History::Step& step = history.steps[serial];
    step.previous = takeNumber(payload);
    history.states.push_back(serial);
    return step;
}

bool isAsSaved(const SavedFile& saved) {
    try {
        return SourceFile(saved.path).stamp() == saved.stamp;
    } catch (const Error&) {
        return false;
    }
}

/// False if the entry is of no known kind.
bool addEntry(Entry entry, History& history) {
    if (entry.kind == "do") {
        History::Step& step = takeStep(entry.payload, history);
        step.line = entry.payload.toStdString();
    } else if (entry.kind == "records") {
        History::Step& step = takeStep(entry.payload, history);
        step.blobCount = static_cast<std::uint32_t>(takeNumber(entry.payload));
        step.records = entry.payload;
    } else if (entry.kind == "at") {
        history.states.push_back(takeNumber(entry.payload));
    } else if (entry.kind == "weights") {
        history.weights.push_back(entry.payload);
    } else if (entry.kind == "saved") {
        history.saved = savedFileIn(objectIn(entry.payload));
    } else if (entry.kind == "saving") {
        if (const SavedFile announced = savedFileIn(objectIn(entry.payload)); isAsSaved(announced))
            history.saved = announced;
    } else {
        return false;
    }
    return true;
}

void readEntries(QByteArrayList lines, History& history) {
    // A command whose records were cut short by the kill was never shown.
    if (const std::optional<Entry> last = fromLine(lines.last()); last && last->kind == "do")
        lines.removeLast();
    for (int index = 1; index < lines.size(); ++index) {
        const std::optional<Entry> entry = fromLine(lines[index]);
        if (!entry || !addEntry(*entry, history))
            history.damagedLines.push_back(index + 1);
    }
}

/// Format 1 has only commands, and no checksums.
void readCommands(const QJsonObject& header, const QByteArrayList& lines, History& history) {
    history.saved.stamp = stampIn(header);
    history.checkpoint = QByteArray::fromBase64(header["checkpoint"].toString().toLatin1());
    if (!history.checkpoint.isEmpty())
        history.saved.step.reset();
    for (int index = 1; index < lines.size(); ++index) {
        const StepSerial current = history.states.back();
        if (lines[index] == "undo") {
            history.states.push_back(current == asOpened ? asOpened : history.steps.at(current).previous);
            continue;
        }
        const auto serial = static_cast<StepSerial>(index);
        History::Step& step = history.steps[serial];
        step.previous = current;
        history.states.push_back(serial);
        if (lines[index].startsWith("do "))
            step.line = lines[index].mid(3).toStdString();
        else
            history.damagedLines.push_back(index + 1);
    }
}

} // namespace

History readHistory(const QByteArray& bytes) {
    QByteArrayList lines = bytes.split('\n');
    // A last line with no end was cut short by the kill, and its edit was never shown.
    if (lines.size() > 1)
        lines.removeLast();

    History history;
    const QJsonObject header = objectIn(lines.first());
    history.format = header["format"].toInt();
    history.saved.path = toPath(header["model"].toString());
    const bool hasChecksums = std::ranges::any_of(lines, [](const QByteArray& line) { return bool(fromLine(line)); });
    if (history.format > formatVersion)
        return history;
    const int format = hasChecksums || history.format == formatVersion ? formatVersion : 1;
    if (history.format != format || history.saved.path.empty())
        history.damagedLines.push_back(1);
    history.format = format;

    if (format == formatVersion)
        readEntries(std::move(lines), history);
    else
        readCommands(header, lines, history);
    // A journal gets its name only when the model is in it, so one without it has lost its end.
    if (format == formatVersion && history.damagedLines.empty() && !history.steps.contains(asOpened))
        history.damagedLines.push_back(static_cast<int>(bytes.count('\n')) + 1);
    return history;
}

std::vector<StepSerial> History::stepsTo(StepSerial state) const {
    std::vector<StepSerial> chain;
    while (state != asOpened) {
        chain.push_back(state);
        const auto step = steps.lower_bound(state);
        if (step != steps.end() && step->first == state && step->second.previous < state)
            state = step->second.previous;
        else
            state = step == steps.begin() ? asOpened : std::prev(step)->first;
    }
    std::ranges::reverse(chain);
    return chain;
}

std::optional<std::string> History::lineOf(StepSerial step) const {
    const auto found = steps.find(step);
    return found == steps.end() ? std::nullopt : found->second.line;
}

} // namespace graft::journal

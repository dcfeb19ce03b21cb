#include "core/document/journal.h"

#include "core/io/pending_file.h"
#include "core/io/state_folder.h"

#include <QFileInfo>
#include <QJsonDocument>
#include <QJsonObject>
#include <QUuid>

namespace graft {
namespace fs = std::filesystem;
namespace {

constexpr int formatVersion = 1;

QString lockPath(const fs::path& journal) {
    return pathText(journal) + ".lock";
}

QByteArray commandEntry(const std::string& line) {
    return "do " + QByteArray::fromStdString(line) + '\n';
}

/// False for a journal that this version cannot read, which is left alone.
bool readJournal(Recovery& recovery) {
    QFile file(recovery.journal);
    if (!file.open(QIODevice::ReadOnly))
        return false;
    const QJsonObject header = QJsonDocument::fromJson(file.readLine()).object();
    if (header["format"] != formatVersion)
        return false;
    recovery.base = {toPath(header["model"].toString()),
                     {static_cast<std::uint64_t>(header["size"].toInteger()), header["modifiedNs"].toInteger()},
                     QByteArray::fromBase64(header["checkpoint"].toString().toLatin1())};
    recovery.when = QFileInfo(file).lastModified();
    // A last line with no end was cut short, and its command was never shown.
    for (QByteArray entry; (entry = file.readLine()).endsWith('\n');) {
        entry.chop(1);
        if (entry.startsWith("do "))
            recovery.lines.push_back(entry.mid(3).toStdString());
        else if (entry == "undo" && !recovery.lines.empty())
            recovery.lines.pop_back();
    }
    return true;
}

} // namespace

Journal::Journal()
    : m_path(stateFolder("recovery") / (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".journal")),
      m_lock(lockPath(m_path)),
      m_file(m_path) {}

Journal::~Journal() {
    remove();
}

void Journal::restart(const JournalBase& base, const std::vector<std::string>& lines) {
    if (!m_lock.isLocked() && !m_lock.tryLock())
        fail("Cannot write {}.", lockPath(m_path).toStdString());
    QJsonObject header{{"format", formatVersion},
                       {"model", pathText(base.model)},
                       {"size", static_cast<qint64>(base.stamp.size)},
                       {"modifiedNs", static_cast<qint64>(base.stamp.modifiedNs)}};
    if (!base.checkpoint.isEmpty())
        header["checkpoint"] = QString::fromLatin1(base.checkpoint.toBase64());
    QByteArray text = QJsonDocument(header).toJson(QJsonDocument::Compact) + '\n';
    for (const std::string& line : lines)
        text += commandEntry(line);
    m_file.close();
    writeFile(m_path, text);
    if (!m_file.open(QIODevice::Append | QIODevice::Unbuffered))
        fail("Cannot write {}: {}.", m_path.string(), m_file.errorString().toStdString());
}

void Journal::addCommand(const std::string& line) {
    append(commandEntry(line));
}

void Journal::addUndo() {
    append("undo\n");
}

void Journal::append(const QByteArray& entry) {
    if (m_file.write(entry) == entry.size())
        return;
    const std::string cause = m_file.errorString().toStdString();
    m_file.close();
    fail("Cannot write {}: {}.", m_path.string(), cause);
}

void Journal::remove() {
    m_file.remove();
    m_lock.unlock();
}

void Recovery::discard() const {
    QFile::remove(journal);
}

std::vector<Recovery> findRecoveries() {
    std::vector<Recovery> found;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(stateFolder("recovery"), unreadable)) {
        if (entry.path().extension() != ".journal")
            continue;
        Recovery recovery{.journal = entry.path(), .lock = std::make_shared<QLockFile>(lockPath(entry.path()))};
        // Stale when its process is gone, never by age.
        recovery.lock->setStaleLockTime(0);
        if (!recovery.lock->tryLock() || !readJournal(recovery))
            continue;
        if (recovery.lines.empty() && recovery.base.checkpoint.isEmpty())
            recovery.discard();
        else
            found.push_back(std::move(recovery));
    }
    std::ranges::sort(found, {}, &Recovery::when);
    return found;
}

} // namespace graft

#pragma once

#include "core/model/source_file.h"

#include <QDateTime>
#include <QFile>
#include <QLockFile>

#include <vector>

namespace graft {

/// What a journal's commands apply to.
struct JournalBase {
    std::filesystem::path model;
    FileStamp stamp;
    /// If not empty, stands in for the model file.
    QByteArray checkpoint;
};

/// The unsaved edits of one open model, on disk as they happen. It exists only while there are some.
class Journal {
public:
    Journal();
    /// Removes the files: a model that was closed in good order has nothing to recover.
    ~Journal();
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;

    bool isOpen() const { return m_file.isOpen(); }
    /// Replaces the journal, in one step, by these commands on a new base.
    void restart(const JournalBase& base, const std::vector<std::string>& lines);
    void addCommand(const std::string& line);
    void addUndo();
    /// Takes no more entries until the next restart. The file stays.
    void close() { m_file.close(); }
    void remove();

private:
    void append(const QByteArray& entry);

    std::filesystem::path m_path;
    QLockFile m_lock;
    QFile m_file;
};

/// The journal of a Graft that did not end in good order. It is locked for as long as this object lives.
struct Recovery {
    std::filesystem::path journal;
    JournalBase base;
    /// The commands that were in effect, with those that were undone left out.
    std::vector<std::string> lines;
    QDateTime when;
    std::shared_ptr<QLockFile> lock;

    void discard() const;
};

std::vector<Recovery> findRecoveries();

} // namespace graft

// What a release stored opens whole. tests/fixtures/README.md says what the files are.

#include "core/document/run_settings.h"
#include "core/io/model_state.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/naming.h"
#include "tests/support/documents.h"
#include "tests/support/models.h"

#include <QCborArray>
#include <QCborMap>
#include <QJsonDocument>
#include <gmock/gmock.h>

namespace graft::testing {
namespace {
namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

class ReleaseFiles : public ::testing::Test {
protected:
    void SetUp() override { useHome(folder); }

    static QByteArray bytesOfFixture(const std::string& name) {
        return QByteArray::fromStdString(readFile(GRAFT_SOURCE_DIR "/tests/fixtures/release-cde4902/" + name));
    }

    /// Puts a journal where Graft finds it, and its model in the test's folder with the time that it had.
    void placeJournal(const std::string& name, const std::string& modelName, const QByteArray& moreLines = {}) const {
        const QByteArray journal = bytesOfFixture(name);
        const qsizetype headerEnd = journal.indexOf('\n');
        QJsonObject header = QJsonDocument::fromJson(journal.left(headerEnd)).object();
        writeFile(path, bytesOfFixture(modelName).toStdString());
        const std::chrono::sys_time modified(std::chrono::nanoseconds(header["modifiedNs"].toInteger()));
        fs::last_write_time(path, fs::file_time_type::clock::from_sys(modified));

        header["model"] = pathText(path);
        if (header.contains("checkpoint"))
            header["checkpoint"] = withMovedWeights(header["checkpoint"].toString());
        const QByteArray moved = QJsonDocument(header).toJson(QJsonDocument::Compact) + journal.mid(headerEnd);
        writeFile(stateFolder("recovery") / name, (moved + moreLines).toStdString());
    }

    QString withMovedWeights(const QString& base64) const {
        QCborMap checkpoint = QCborValue::fromCbor(QByteArray::fromBase64(base64.toLatin1())).toMap();
        QCborArray blobs = checkpoint.value("blobs").toArray();
        for (QCborValueRef blob : blobs)
            if (blob.isMap())
                blob[QString("path")] = QByteArray::fromStdString(path.string());
        checkpoint[QString("blobs")] = blobs;
        return checkpoint.toCborValue().toCbor().toBase64();
    }

    const Folder folder;
    const fs::path path = folder / "model.onnx";
};

TEST_F(ReleaseFiles, AJournalOpens) {
    placeJournal("plain.journal", "model.onnx");
    EXPECT_EQ(findRecoveries().at(0).unsavedEditCount(), 3);
    LoadedModel loaded = recover(findRecoveries().at(0));
    EXPECT_THAT(loaded.warnings, IsEmpty());
    const Document document(std::move(loaded));
    EXPECT_THAT(document.commands(), ElementsAre("rename x image", "scale-weight w 2", "rename y 'the result'"));
    EXPECT_EQ(weightOf(document.model(), "w").front(), 6);
    EXPECT_TRUE(document.isModified() && document.isJournalled());
}

TEST_F(ReleaseFiles, AJournalWithACheckpointOpensAndOutlivesAnotherKill) {
    placeJournal("checkpoint.journal", "saved.onnx");
    LoadedModel loaded = recover(findRecoveries().at(0));
    EXPECT_THAT(loaded.warnings, IsEmpty());
    auto document = std::make_unique<Document>(std::move(loaded));
    kill(document);
    const Document again(recover(findRecoveries().at(0)));
    EXPECT_THAT(again.commands(), ElementsAre("rename b hidden"));
    EXPECT_EQ(weightOf(again.model(), "w").front(), 3);
    EXPECT_EQ(weightOf(again.model(), "v").back(), 255);
    EXPECT_TRUE(again.isModified());
}

TEST_F(ReleaseFiles, ADamagedLineOfAJournalIsNotSkipped) {
    placeJournal("plain.journal", "model.onnx", "d@ rename a b\ndo scale-weight w 5\n");
    const LoadedModel loaded = recover(findRecoveries().at(0));
    EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("damaged in line 7"), HasSubstr("Only 3 of 5 edits")));
    EXPECT_EQ(weightOf(loaded.editor.model(), "w").front(), 6);
}

TEST_F(ReleaseFiles, ACommandOfAJournalDoesNotReadAFileThatHasChangedSince) {
    const fs::path array = folder / "tuned.npy";
    placeJournal("plain.journal", "model.onnx",
                 QByteArray::fromStdString("do import-weight w " + array.string() + "\n"));
    writeFile(array, "newer than the journal");
    fs::last_write_time(array, fs::file_time_type::clock::now() + std::chrono::hours(1));
    EXPECT_THAT(recover(findRecoveries().at(0)).warnings, ElementsAre(HasSubstr("tuned.npy, which has changed")));
}

TEST_F(ReleaseFiles, RunSettingsOpen) {
    writeFile(path, bytesOfFixture("model.onnx").toStdString());
    writeModelState("runs", path, 1, QJsonDocument::fromJson(bytesOfFixture("run-settings.json")).object());
    const Model model = loadModel(path, workerRuntimes()).editor.model();
    const RunSettings settings = readRunSettings(path, model);
    EXPECT_THAT(settings.breakpoints.nodes, ElementsAre(findNode(model, {}, "act")));
    EXPECT_THAT(settings.breakpoints.conditionTexts(), ElementsAre("nan"));
    EXPECT_THAT(settings.watches, ElementsAre(findValue(model, {}, "b")));
    EXPECT_THAT(settings.inputs().dims, ElementsAre(Pair("n", 3)));
    EXPECT_EQ(settings.inputs().seed, 7);
    EXPECT_THAT(settings.inputs().image.texts(), ::testing::Contains(Pair("mean", "0.5, 0.25, 0.125")));
    EXPECT_EQ(settings.runtime.optimisationName(), "basic");
    EXPECT_EQ(settings.runtime.threads, 1);
    EXPECT_THAT(settings.runtime.session, ElementsAre(Pair("session.x64quantprecision", "1")));
    EXPECT_EQ(std::pair(settings.warmUp, settings.repeats), std::pair(5, 20));
    EXPECT_EQ(settings.labels, "/example/labels.txt");
}

} // namespace
} // namespace graft::testing

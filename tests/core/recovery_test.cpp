#include "core/document/journal/journal.h"
#include "core/io/datum_files.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/io/state_folder.h"
#include "core/model/importer.h"
#include "core/model/tensor_proto.h"
#include "core/tensor/tensor_math.h"
#include "tests/support/documents.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <fstream>

namespace graft::testing {
namespace {
namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Tensor filled(double number, const Dims& dims) {
    return filledTensor(scalarTensor(dtype::float32, number), dims);
}

/// With a weight "w" of 1 KB that the tests edit, and one so large that a journal does not copy the model.
Model largeModel() {
    onnx::ModelProto proto = parseProto("g (float[256] x) => (float[256] y) { [add] y = Add (x, w) }");
    *proto.mutable_graph()->add_initializer() = toProto(filled(1, {256}), "w");
    *proto.mutable_graph()->add_initializer() = toProto(filled(7, {9'000'000}), "large");
    return modelFromProto(std::move(proto));
}

class Recovering : public ::testing::Test {
protected:
    void SetUp() override {
        useHome(folder);
        open(twoLayers());
    }

    void open(const Model& model, WeightLayout layout = WeightLayout::AsTheyAre) {
        saveModel(model, path, {.layout = layout});
        document = std::make_unique<Document>(loadModel(path, workerRuntimes()));
    }

    /// Returns the bytes of the model that was shown.
    std::string killGraft() {
        std::string shown = savedBytes(document->editor());
        kill(document);
        return shown;
    }

    static LoadedModel recovered() { return recover(findRecoveries().at(0)); }

    static fs::path journalPath() {
        for (const fs::directory_entry& entry : fs::directory_iterator(stateFolder("recovery")))
            if (entry.path().extension() == ".journal")
                return entry.path();
        return {};
    }

    /// Changes a byte of each of the journal's lines that holds one of the texts.
    static void damageLinesWith(const QByteArrayList& texts) {
        QByteArrayList lines = QByteArray::fromStdString(readFile(journalPath())).split('\n');
        for (QByteArray& line : lines)
            if (std::ranges::any_of(texts, [&line](const QByteArray& text) { return line.contains(text); }))
                line.back() ^= 1;
        writeFile(journalPath(), lines.join('\n').toStdString());
    }

    void renameThreeTimes() {
        document->apply({"rename", "x", "image"});
        document->apply({"rename", "a", "hidden"});
        document->apply({"rename", "y", "result"});
    }

    static std::vector<std::string> linesOf(const LoadedModel& loaded) {
        return loaded.editor.steps() | std::views::transform(&Editor::Step::line) | std::ranges::to<std::vector>();
    }

    static std::string keptRecipe() { return readFile(fs::directory_iterator(stateFolder("recipes"))->path()); }

    const Folder folder;
    const fs::path path = folder / "model.onnx";
    std::unique_ptr<Document> document;
};

TEST_F(Recovering, BringsBackTheEditsInEffect) {
    document->apply({"rename", "a", "it's\n\xff odd"});
    document->apply({"remove", "first", "--bypass"});
    document->undo();
    document->addViewStep("Move", [](bool) {});
    document->apply({"add", "Relu", "--after", "y"});
    document->undo();
    document->redo();
    const std::string shown = killGraft();
    std::ofstream(journalPath(), std::ios::app) << "01234567 do 9 4 remove sec";
    EXPECT_EQ(findRecoveries().at(0).unsavedEditCount(), 2);
    const LoadedModel loaded = recovered();
    EXPECT_EQ(loaded.editor.steps().size(), 2);
    EXPECT_THAT(loaded.warnings, IsEmpty());
    EXPECT_EQ(savedBytes(loaded.editor), shown);
}

TEST_F(Recovering, OffersNothingOfALiveSavedOrClosedModel) {
    document->apply({"rename", "a", "b"});
    EXPECT_THAT(findRecoveries(), IsEmpty());
    saveAndWait(*document, path);
    killGraft();
    EXPECT_THAT(findRecoveries(), IsEmpty());
    EXPECT_TRUE(fs::is_empty(stateFolder("recovery")));

    open(twoLayers());
    document->apply({"scale-weight", "w", "2"});
    document.reset();
    EXPECT_TRUE(fs::is_empty(stateFolder("recovery")));
}

TEST_F(Recovering, NeedsNoFileThatACommandRead) {
    writeTensorFile(folder / "five.npy", filled(5, {64, 64}), "w");
    saveModel(twoLayers(), folder / "other.onnx", {.layout = WeightLayout::DataFile});
    document->apply({"import-weight", "w", (folder / "five.npy").string()});
    document->apply({"merge", (folder / "other.onnx").string(), "--prefix", "other_"});
    document->apply({"set-cell", "other_v", "1,2", "3"});
    const std::string shown = savedBytes(document->editor());

    writeTensorFile(folder / "five.npy", filled(9, {64, 64}), "w");
    fs::remove(folder / "other.onnx");
    std::ofstream(folder / "other.onnx.data") << "rewritten";
    EXPECT_EQ(killGraft(), shown);
    std::ofstream(path) << "rewritten";
    const LoadedModel loaded = recovered();
    EXPECT_THAT(loaded.warnings, IsEmpty());
    EXPECT_THAT(weightOf(loaded.editor.model(), "w"), Each(5));
    EXPECT_EQ(savedBytes(loaded.editor), shown);
}

TEST_F(Recovering, SurvivesAnUndoPastASaveThatDroppedAWeight) {
    document->apply({"remove", "first", "--bypass"});
    saveAndWait(*document, path);
    EXPECT_FALSE(document->isModified());
    document->undo();
    document->apply({"rename", "v", "back"});
    EXPECT_FALSE(document->unsavedCommands());
    const std::string shown = killGraft();
    LoadedModel loaded = recovered();
    EXPECT_EQ(savedBytes(loaded.editor), shown);
    EXPECT_TRUE(Document(std::move(loaded)).isModified());
}

TEST_F(Recovering, WritesOneShortLineForAnUndoPastASaveOfALargeModel) {
    open(largeModel());
    document->apply({"fill-weight", "large", "8"});
    saveAndWait(*document, path);
    const std::uintmax_t before = fs::file_size(journalPath());
    document->undo();
    EXPECT_LT(fs::file_size(journalPath()), before + 20);
    kill(document);
    EXPECT_EQ(weightOf(recovered().editor.model(), "large").back(), 7);
}

TEST_F(Recovering, GivesADataFileNoSecondLinkWhichOnnxWouldRefuse) {
    open(largeModel(), WeightLayout::DataFile);
    document->apply({"scale-weight", "w", "2"});
    saveAndWait(*document, path);
    EXPECT_EQ(fs::hard_link_count(folder / "model.onnx.data"), 1);
    EXPECT_EQ(fs::hard_link_count(folder / "model.onnx.1.data"), 1);
}

TEST_F(Recovering, SaysWhenALargeModelWasRewrittenAndNeverTakesItsNewWeights) {
    open(largeModel(), WeightLayout::DataFile);
    document->apply({"rename", "x", "image"});
    kill(document);
    std::fstream(folder / "model.onnx.data") << "other bytes";
    fs::last_write_time(folder / "model.onnx.data", fs::file_time_type());
    const LoadedModel loaded = recovered();
    EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("model.onnx.data has changed")));
    EXPECT_THAT([&] { saveModel(loaded.editor.model(), path, {.origin = path}); }, failsWith("has changed"));
    EXPECT_EQ(keptRecipe(), "rename x image\n");
}

TEST_F(Recovering, OffersNothingAfterAKillJustPastTheCommitOfASave) {
    document->apply({"scale-weight", "w", "2"});
    saveAndWait(*document, path);
    killGraft();
    const std::string journal = readFile(journalPath());
    const std::size_t announcement = journal.find(" saving ");
    ASSERT_NE(announcement, std::string::npos);
    writeFile(journalPath(), journal.substr(0, journal.find('\n', announcement) + 1));
    EXPECT_THAT(findRecoveries(), IsEmpty());
}

TEST_F(Recovering, KeepsItsFilesPrivate) {
    document->apply({"scale-weight", "w", "2"});
    for (const fs::path& file :
         {stateFolder("recovery").parent_path(), journalPath(), fs::path(journalPath().string() + ".files") / "0"})
        EXPECT_EQ(fs::status(file).permissions() & ~fs::perms::owner_all, fs::perms::none) << file;
}

TEST_F(Recovering, RescuesAllFromAJournalWithADamagedHeaderOrCommand) {
    renameThreeTimes();
    const std::string shown = killGraft();
    damageLinesWith({"\"format\"", "rename a hidden"});
    EXPECT_THAT(findRecoveries().at(0).damage(), HasSubstr("line 1 and 1 later line"));
    const LoadedModel loaded = recovered();
    EXPECT_EQ(loaded.file.path, path);
    EXPECT_EQ(savedBytes(loaded.editor), shown);
    EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("is damaged")));
}

TEST_F(Recovering, StopsBeforeDamagedRecordsAndKeepsTheLaterCommands) {
    renameThreeTimes();
    killGraft();
    damageLinesWith({" records 2 "});
    const LoadedModel loaded = recovered();
    EXPECT_THAT(linesOf(loaded), ElementsAre("rename x image"));
    EXPECT_THAT(loaded.warnings, Contains(HasSubstr("after 1 edit, where it had 3")));
    EXPECT_EQ(keptRecipe(), "rename x image\nrename a hidden\nrename y result\n");
}

TEST_F(Recovering, NeverSkipsAnEditThatIsWhollyDamaged) {
    renameThreeTimes();
    killGraft();
    damageLinesWith({" records 2 ", " do 2 "});
    EXPECT_THAT(linesOf(recovered()), ElementsAre("rename x image"));
    EXPECT_EQ(keptRecipe(), "rename x image\n# The command that stood here is damaged.\nrename y result\n");
}

TEST_F(Recovering, ReplaysOnlyUnsavedCommandsWhenTheRecordsEndBeforeASave) {
    document->apply({"scale-weight", "w", "2"});
    saveAndWait(*document, path);
    document->apply({"scale-weight", "w", "3"});
    const std::string shown = killGraft();
    damageLinesWith({" records 0 "});
    const LoadedModel loaded = recovered();
    EXPECT_THAT(linesOf(loaded), ElementsAre("scale-weight w 3"));
    EXPECT_EQ(savedBytes(loaded.editor), shown);
}

TEST_F(Recovering, ReportsAJournalThatNamesNoModelOrIsTooNew) {
    writeFile(stateFolder("recovery") / "a.journal", "{\"form\ndo rename a b\n");
    const Recovery nameless = findRecoveries().at(0);
    EXPECT_THAT(nameless.damage(), HasSubstr("a.journal is damaged in line 1."));
    EXPECT_EQ(readFile(nameless.keepCommands()), "rename a b\n");

    writeFile(stateFolder("recovery") / "b.journal", "{\"format\":99,\"model\":\"m.onnx\"}\nanything\n");
    EXPECT_TRUE(findRecoveries().at(0).isTooNew());
    EXPECT_TRUE(fs::exists(stateFolder("recovery") / "b.journal"));
}

TEST_F(Recovering, AReloadKeepsEditsThatNoLongerFitAsARecipe) {
    document->apply({"rename", "x", "image"});
    document->apply({"remove", "second", "--bypass"});
    saveModel(parseModel("g (float[2] x) => (float[2] y) { y = Relu (x) }"), path);
    EXPECT_TRUE(document->foreignStamp());
    EXPECT_THAT(loadAndReplay(path, document->commands(), workerRuntimes()).warnings,
                ElementsAre(HasSubstr("Only 1 of 2 edits")));
    EXPECT_EQ(keptRecipe(), "rename x image\nremove second --bypass\n");
}

} // namespace
} // namespace graft::testing

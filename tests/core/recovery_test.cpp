#include "core/document/document.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/io/state_folder.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <QCoreApplication>

#include <fstream>

namespace graft::testing {
namespace {

class Recovering : public ::testing::Test {
protected:
    void SetUp() override {
        useHome(folder);
        saveModel(twoLayers(), path);
        document = std::make_unique<Document>(loadModel(path));
    }

    void save() const {
        document->save(path);
        while (document->saveJob().busy())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }

    std::string fileOf(const Model& model) const {
        saveModel(model, folder / "compared.onnx");
        return readFile(folder / "compared.onnx");
    }

    /// A copy of the journal as it is on disk has no lock, just as after a kill.
    static LoadedModel recover(const std::string& appended = {}) {
        for (const auto& entry : std::filesystem::directory_iterator(stateFolder("recovery")))
            if (entry.path().extension() == ".journal" && entry.path().stem() != "killed")
                writeFile(stateFolder("recovery") / "killed.journal", readFile(entry.path()) + appended);
        const Recovery found = findRecoveries().at(0);
        found.discard();
        return loadAndReplay(found.base, found.lines);
    }

    const Folder folder;
    const std::filesystem::path path = folder / "model.onnx";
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
    const LoadedModel recovered = recover("do remove sec");
    EXPECT_EQ(recovered.editor.steps().size(), 2);
    EXPECT_THAT(recovered.warnings, ::testing::IsEmpty());
    EXPECT_EQ(fileOf(recovered.editor.model()), fileOf(document->model()));
}

TEST_F(Recovering, OffersNothingOfALiveSavedOrClosedModel) {
    document->apply({"rename", "a", "b"});
    EXPECT_THAT(findRecoveries(), ::testing::IsEmpty());
    save();
    EXPECT_TRUE(std::filesystem::is_empty(stateFolder("recovery")));
    document->apply({"rename", "b", "c"});
    EXPECT_EQ(recover().editor.steps().size(), 1);
    document.reset();
    EXPECT_TRUE(std::filesystem::is_empty(stateFolder("recovery")));
}

TEST_F(Recovering, SurvivesAnUndoPastASaveThatDroppedAWeight) {
    document->apply({"remove", "first", "--bypass"});
    save();
    EXPECT_FALSE(document->isModified());
    document->undo();
    document->apply({"rename", "v", "back"});
    LoadedModel recovered = recover();
    EXPECT_EQ(fileOf(recovered.editor.model()), fileOf(document->model()));
    EXPECT_TRUE(Document(std::move(recovered)).isModified());
}

TEST_F(Recovering, KeepsEditsThatNoLongerFitAsARecipe) {
    document->apply({"rename", "x", "image"});
    document->apply({"remove", "second", "--bypass"});
    saveModel(parseModel("g (float[2] x) => (float[2] y) { y = Relu (x) }"), path);
    EXPECT_TRUE(document->foreignStamp());
    const LoadedModel recovered = recover();
    EXPECT_THAT(recovered.warnings, ::testing::Contains(::testing::HasSubstr("Only 1 of 2 edits")));
    EXPECT_EQ(readFile(std::filesystem::directory_iterator(stateFolder("recipes"))->path()),
              "rename x image\nremove second --bypass\n");
}

TEST_F(Recovering, ReadsFormat1AsItWasFirstWritten) {
    std::ofstream(stateFolder("recovery") / "old.journal")
        << R"({"format":1,"model":")" << path.string() << R"(","modifiedNs":1,"size":2})"
        << "\ndo rename a b\ndo rename b c\nundo\n";
    const Recovery found = findRecoveries().at(0);
    EXPECT_EQ(found.base.model, path);
    EXPECT_THAT(found.lines, ::testing::ElementsAre("rename a b"));
}

} // namespace
} // namespace graft::testing

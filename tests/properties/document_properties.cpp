// Two documents in one folder, against a plain record of what each should show and each file should hold.

#include "core/io/datum_files.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/model/importer.h"
#include "core/model/tensor_proto.h"
#include "core/tensor/tensor_math.h"
#include "tests/support/documents.h"
#include "tests/support/generators.h"
#include "tests/support/models.h"
#include "tests/support/random_edits.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fstream>

namespace graft::testing {
namespace {
namespace fs = std::filesystem;

constexpr std::int64_t weightSize = 300;
constexpr std::array weightNames{"v", "w"};
constexpr std::array fileNames{"a.onnx", "b.onnx", "c.onnx", "d.onnx"};

/// The first element of a weight, and the value of all its others.
using Weight = std::pair<float, float>;
using Weights = std::array<Weight, weightNames.size()>;

enum class Action : std::uint8_t {
    Scale,
    SetCell,
    Import,
    Undo,
    Redo,
    Save,
    SaveAs,
    Copy,
    Replace,
    Reload,
    KillAndRecover,
    KillRewriteAndRecover,
};

constexpr std::array actionNames{"scale",   "set cell", "import",  "undo",   "redo", "save",
                                 "save as", "copy",     "replace", "reload", "kill", "kill and rewrite"};

/// Not every action uses every field.
struct Move {
    Action action = Action::Scale;
    std::size_t document = 0;
    std::size_t weight = 0;
    std::size_t file = 0;
    float number = 0;
    bool withDataFile = false;
};

Weights edited(Weights weights, const Move& edit) {
    Weight& weight = weights[edit.weight];
    if (edit.action == Action::Scale)
        weight = {weight.first * 2, weight.second * 2};
    else if (edit.action == Action::SetCell)
        weight.first = edit.number;
    else
        weight = {edit.number, edit.number};
    return weights;
}

Weights allOf(float number) {
    return {Weight(number, number), Weight(number, number)};
}

struct ExpectedDocument {
    std::size_t file = 0;
    Weights opened;
    std::vector<Move> edits;
    std::size_t applied = 0;
    /// How many of the edits the file holds. None if those have given way to others.
    std::optional<std::size_t> saved = 0;

    Weights shown() const { return std::ranges::fold_left(std::span(edits).first(applied), opened, edited); }
    bool isModified() const { return saved != applied; }
    bool canReplay() const { return saved && *saved <= applied; }

    void dropUndoneEdits() {
        edits.resize(applied);
        if (saved > applied)
            saved.reset();
    }
};

struct Expected {
    std::map<std::size_t, Weights> files{{0, allOf(1)}, {1, allOf(3)}};
    std::array<ExpectedDocument, 2> documents{{{0, allOf(1)}, {1, allOf(3)}}};

    void take(const Move& move) {
        ExpectedDocument& document = documents[move.document];
        switch (move.action) {
        case Action::Scale:
        case Action::SetCell:
        case Action::Import:
            document.dropUndoneEdits();
            document.edits.push_back(move);
            ++document.applied;
            break;
        case Action::Undo:
            document.applied -= document.applied > 0 ? 1 : 0;
            break;
        case Action::Redo:
            document.applied = std::min(document.applied + 1, document.edits.size());
            break;
        case Action::SaveAs:
            document.file = move.file;
            [[fallthrough]];
        case Action::Save:
            files[document.file] = document.shown();
            document.saved = document.applied;
            break;
        case Action::Copy:
            files[move.file] = Weights(files.at(document.file));
            break;
        case Action::Replace:
            files[move.file] = allOf(move.number);
            break;
        case Action::Reload:
            reload(document);
            break;
        case Action::KillRewriteAndRecover:
            files[document.file] = allOf(move.number);
            [[fallthrough]];
        case Action::KillAndRecover:
            for (ExpectedDocument& each : documents) {
                if (each.isModified())
                    each.dropUndoneEdits();
                else
                    reload(each);
            }
            break;
        }
    }

    void reload(ExpectedDocument& document) const {
        std::vector<Move> unsaved;
        if (document.canReplay())
            unsaved.assign(document.edits.begin() + document.saved.value_or(0),
                           document.edits.begin() + document.applied);
        document = {document.file, files.at(document.file), unsaved, unsaved.size()};
    }
};

Tensor filled(float number) {
    return filledTensor(scalarTensor(dtype::float32, number), {weightSize});
}

Weights weightsOf(const Model& model) {
    Weights weights;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        const std::vector<double> numbers = weightOf(model, weightNames[i]);
        RC_ASSERT(std::ranges::count(numbers | std::views::drop(1), numbers.back()) == weightSize - 1);
        weights[i] = {numbers.front(), numbers.back()};
    }
    return weights;
}

class Actual {
public:
    Actual() {
        useHome(m_home);
        write(pathOf(0), 1, false);
        write(pathOf(1), 3, true);
        for (std::size_t i = 0; i < m_documents.size(); ++i)
            m_documents[i] = std::make_unique<Document>(loadModel(pathOf(i), workerRuntimes()));
    }

    void take(const Move& move) {
        std::unique_ptr<Document>& document = m_documents[move.document];
        const std::string weight = weightNames[move.weight];
        switch (move.action) {
        case Action::Scale:
            document->apply({"scale-weight", weight, "2"});
            break;
        case Action::SetCell:
            document->apply({"set-cell", weight, "0", std::to_string(move.number)});
            break;
        case Action::Import:
            writeTensorFile(arrayOf(move.number), filled(move.number), weight);
            document->apply({"import-weight", weight, arrayOf(move.number).string()});
            break;
        case Action::Undo:
            document->undo();
            break;
        case Action::Redo:
            document->redo();
            break;
        case Action::Save:
            saveAndWait(*document, document->path());
            break;
        case Action::SaveAs:
            saveAndWait(*document, pathOf(move.file));
            break;
        case Action::Copy:
            writeFile(pathOf(move.file), readFile(document->path()));
            break;
        case Action::Replace:
            write(pathOf(move.file), move.number, move.withDataFile);
            break;
        case Action::Reload:
            document = std::make_unique<Document>(loadAndReplay(
                document->path(), document->unsavedCommands().value_or(std::vector<std::string>()), workerRuntimes()));
            break;
        case Action::KillAndRecover:
        case Action::KillRewriteAndRecover:
            killAndRecover(move);
            break;
        }
    }

    void check(const Expected& expected) const {
        for (const auto& [document, wanted] : std::views::zip(m_documents, expected.documents)) {
            RC_ASSERT(weightsOf(document->model()) == wanted.shown());
            RC_ASSERT(document->isModified() == wanted.isModified());
            RC_ASSERT(document->path() == pathOf(wanted.file));
        }
        for (const auto& [file, weights] : expected.files)
            RC_ASSERT(weightsOf(openModel(pathOf(file)).model) == weights);
    }

private:
    fs::path pathOf(std::size_t file) const { return m_folder / fileNames.at(file); }
    fs::path arrayOf(float number) const { return m_home / formatted("{}.npy", number); }

    static void write(const fs::path& path, float number, bool withDataFile) {
        onnx::ModelProto proto = parseProto("g (float[300] x) => (float[300] y) { y = Sum (x, v, w) }");
        for (const char* name : weightNames)
            *proto.mutable_graph()->add_initializer() = toProto(filled(number), name);
        saveModel(modelFromProto(std::move(proto)), path,
                  {.layout = withDataFile ? WeightLayout::DataFile : WeightLayout::OneFile});
    }

    /// Writes into the file itself, as onnx.save does.
    void rewrite(const fs::path& path, float number) {
        write(m_home / "new.onnx", number, false);
        std::ofstream(path, std::ios::binary) << readFile(m_home / "new.onnx");
        // The clock of a file system may not have moved since the last write.
        fs::last_write_time(path, fs::file_time_type() + std::chrono::seconds(++m_rewrites));
    }

    /// The arrays that were imported are out of reach meanwhile.
    void killAndRecover(const Move& move) {
        const std::array paths{m_documents[0]->path(), m_documents[1]->path()};
        std::array<std::vector<Recovery>, 2> recoveries;
        for (std::size_t i = 0; i < paths.size(); ++i) {
            kill(m_documents[i]);
            recoveries[i] = findRecoveries();
        }
        if (move.action == Action::KillRewriteAndRecover)
            rewrite(paths[move.document], move.number);
        const Folder away;
        for (const fs::directory_entry& entry : fs::directory_iterator(m_home / ""))
            if (entry.path().extension() == ".npy")
                fs::rename(entry.path(), away / entry.path().filename());
        for (std::size_t i = 0; i < paths.size(); ++i) {
            LoadedModel loaded =
                recoveries[i].empty() ? loadModel(paths[i], workerRuntimes()) : recover(recoveries[i].front());
            RC_ASSERT(loaded.warnings.empty());
            m_documents[i] = std::make_unique<Document>(std::move(loaded));
        }
        fs::copy(away / "", m_home / "");
    }

    Folder m_home;
    Folder m_folder;
    std::array<std::unique_ptr<Document>, 2> m_documents;
    int m_rewrites = 0;
};

struct AnyMove : rc::state::Command<Expected, Actual> {
    Move move{static_cast<Action>(anyBelow(actionNames.size())),
              anyBelow<std::size_t>(2),
              anyBelow(weightNames.size()),
              anyBelow(fileNames.size()),
              static_cast<float>(5 + anyBelow(90)),
              anyBelow(2) == 1};

    void apply(Expected& expected) const override { expected.take(move); }

    void run(const Expected& before, Actual& actual) const override {
        actual.take(move);
        actual.check(nextState(before));
    }

    void show(std::ostream& out) const override {
        out << formatted("{}: document {}, weight {}, file {}, number {}, with a data file {}",
                         actionNames.at(std::to_underlying(move.action)), move.document, weightNames.at(move.weight),
                         fileNames.at(move.file), move.number, move.withDataFile);
    }
};

RC_GTEST_PROP(DocumentProperty, WhatIsRecoveredWasShownAndEveryFileKeepsItsWeights, ()) {
    // Shorter runs than by default, since each save waits for the disk.
    const auto moves =
        *rc::gen::scale(0.4, rc::state::gen::commands(Expected(), rc::state::gen::execOneOfWithArgs<AnyMove>()));
    Actual actual;
    rc::state::runAll(moves, Expected(), actual);
}

RC_GTEST_PROP(DocumentProperty, AnyCommandsAreRecoveredWithTheirHistory, ()) {
    const Folder folder;
    useHome(folder);
    const fs::path path = folder / "model.onnx";
    saveModel(modelsToEdit()[anyBelow(modelsToEdit().size())], path);
    auto document = std::make_unique<Document>(loadModel(path, workerRuntimes()));
    const std::string opened = savedBytes(document->editor());
    for (int count = anyBelow(12); count > 0; --count) {
        const auto seed = *rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()));
        const Words words = randomCommand(document->model(), seed);
        try {
            document->apply(words);
            RC_LOG() << joinWords(words) << '\n';
        } catch (const Error&) {
            document->undo();
        }
        if (seed % 7 == 0)
            saveAndWait(*document, path);
    }
    document->apply({"set-metadata", "last", "edit"});
    const std::string shown = savedBytes(document->editor());
    const std::vector<std::string> commands = document->commands();

    kill(document);
    Document recovered(recover(findRecoveries().at(0)));
    RC_ASSERT(savedBytes(recovered.editor()) == shown);
    RC_ASSERT(recovered.commands() == commands);
    recovered.goToStep(0);
    RC_ASSERT(savedBytes(recovered.editor()) == opened);
}

} // namespace
} // namespace graft::testing

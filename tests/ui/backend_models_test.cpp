#include "core/check/problems.h"
#include "core/infer/declarations.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "tests/ui/window_test.h"
#include "ui/scene/picture_export.h"

#include <QTest>

namespace graft::testing {

void WindowTest::opensSavesAndDrawsEachOfOnnxsTestModels() {
    namespace fs = std::filesystem;
    int count = 0;
    for (const fs::path& path : fs::recursive_directory_iterator(fs::path(GRAFT_NODE_TESTS).parent_path())) {
        if (path.extension() != ".onnx")
            continue;
        const Model model = openModel(path).model;
        const Shapes shapes(model);
        saveModel(withTrueDeclarations(model, shapes), *m_folder / "copy.onnx");
        QVERIFY2(readFile(*m_folder / "copy.onnx") == readFile(path), path.c_str());

        const Scene scene(model, shapes, model.main(), {.allFolded = false});
        const Marks marks = Marks::ofProblems(model, findProblems(model, shapes), scene.lens());
        exportPicture({scene, shapes, marks, Theme::light()}, *m_folder / "graph.svg");
        const std::string picture = readFile(*m_folder / "graph.svg");
        const std::string& lastOp = model.node(model.nodes(model.main()).back()).opType();
        QVERIFY2(picture.contains(">" + lastOp.substr(0, 10)), path.c_str());
        ++count;
    }
    QCOMPARE_GT(count, 1500);
    qInfo("%d models", count);
}

} // namespace graft::testing

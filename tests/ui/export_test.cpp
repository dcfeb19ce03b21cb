#include "core/document/sample_model.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/scene/scene_look.h"

#include <QApplication>
#include <QFileDialog>
#include <QLineEdit>

namespace graft::testing {
namespace {

/// Runs a command of the menus that asks for a file, and returns what it wrote.
QString exportedBy(Driver& user, const QString& command, const std::filesystem::path& path) {
    QTimer::singleShot(0, [path] {
        auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
        dialog->findChild<QLineEdit*>("fileNameEdit")->setText(pathText(path));
        static_cast<QDialog*>(dialog)->accept();
    });
    user.window().findChild<QAction*>(command)->trigger();
    user.settle();
    return QString::fromStdString(readFile(path));
}

} // namespace

void WindowTest::keepsColoursFiguresAndTheLegendInAPicture() {
    Driver user(write("g (float[1] x) => (float[1] y) { [grow] e = Exp (x)\n [flip] y = Neg (e) }"));
    user.press(Qt::Key_F10);
    user.search("Colour by magnitude");
    const Marks& marks = user.workspace().highlights().marks();
    const SceneLook look{*user.workspace().scene(), user.workspace().shapes(), marks, Theme::current()};
    const Box& box = user.box("grow");
    const QStringList wanted{"fill:" + look.headerColourOf(box).name(),
                             ">" + look.tintOf(box).value_or(Tint()).note + "<",
                             ">" + marks.rangeOf(box.outputs.front().value).text + "<", ">±65,504<"};
    QVERIFY(!wanted.contains("><"));
    for (const char* command : {"Export the graph", "Export the view"}) {
        const QString picture = exportedBy(user, command, *m_folder / (command + std::string(".svg")));
        for (const QString& text : wanted)
            QVERIFY2(picture.contains(text), qPrintable(text));
    }
}

void WindowTest::exportsReports() {
    Driver user(writeSampleModel());
    QVERIFY(!user.window().findChild<QAction*>("Export a comparison report")->isEnabled());
    user.workspace().runSetup().changeComputation([](RunSettings& settings) { settings.repeats = 1; });
    user.workspace().commands().perform({"set-cell", "conv2.bias", "3", "9"});
    user.workspace().profiling().start();
    user.workspace().comparer().start({});
    user.settle();
    const QString profile = exportedBy(user, "Export a profile report", *m_folder / "profile.html");
    QVERIFY(profile.contains("Time by op type") && profile.contains(">block/conv2</a>"));
    const QString comparison = exportedBy(user, "Export a comparison report", *m_folder / "comparison.html");
    QVERIFY(comparison.contains("(edited) with the original</h1>") && comparison.contains(R"(<tr class="marked">)"));
}

} // namespace graft::testing

#include "core/io/save.h"
#include "tests/ui/test_application.h"
#include "tests/ui/window_test.h"
#include "ui/look/settings.h"

#include <QTest>

#include <clocale>

namespace graft::testing {

void WindowTest::init() {
    m_folder = std::make_unique<Folder>();
    Settings().clear();
}

std::filesystem::path WindowTest::write(const std::string& text) const {
    saveModel(parseModel(text), *m_folder / "model.onnx");
    return *m_folder / "model.onnx";
}

} // namespace graft::testing

int main(int argc, char** argv) {
    const QByteArray victim = qgetenv("GRAFT_TEST_EDIT_AND_WAIT");
    std::optional<graft::testing::Folder> home;
    if (victim.isEmpty())
        graft::testing::useHome(home.emplace());
    // GRAFT_TEST_PLATFORM=xcb shows the tests on a display.
    qputenv("QT_QPA_PLATFORM", qEnvironmentVariable("GRAFT_TEST_PLATFORM", "offscreen").toUtf8());
    const graft::testing::TestApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    if (!victim.isEmpty())
        return graft::testing::editAndWait(victim.toStdString());
    graft::testing::WindowTest tests;
    return QTest::qExec(&tests, argc, argv);
}

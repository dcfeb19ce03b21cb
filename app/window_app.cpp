#include "app/window_app.h"

#include "core/base/error.h"
#include "core/base/platform/process.h"
#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "core/ops/declared_ops.h"
#include "core/ops/kept_declarations.h"
#include "core/runtime/worker/worker_runtime.h"
#include "ui/canvas/canvas.h"
#include "ui/look/widgets.h"
#include "ui/window/main_window.h"
#include "ui/window/plugin_manager.h"

#include <QApplication>
#include <QPointer>
#include <QTimer>

#include <clocale>
#include <cstdio>

namespace graft {

void useStandardNumbers() {
    std::setlocale(LC_NUMERIC, "C");
}

int runWindow(char** argv, const std::vector<std::string>& models, const std::vector<std::string>& opFiles,
              const std::vector<std::string>& pluginFiles, const std::optional<std::string>& runtime,
              const std::string& earlier) {
    if (!hasDisplay())
        fail("There is no display to open the window on. The subcommands need none: see \"graft --help\".");
    int count = 1;
    const QApplication application(count, argv);
    useStandardNumbers();
    QApplication::setApplicationName("Graft");
    QApplication::setDesktopFileName("graft");
    QApplication::setApplicationVersion(GRAFT_VERSION);

    PluginSet plugins;
    if (runtime)
        plugins.setRuntime(RuntimeInstall::find(*runtime));
    QPointer<MainWindow> shown;
    const auto warn = [&shown](const std::string& warning) {
        QMetaObject::invokeMethod(qApp, [&shown, warning] {
            if (shown && shown->canvas())
                Q_EMIT shown->canvas()->workspace().notice(QString::fromStdString(warning), true);
        });
    };
    MainWindow window(plugins, workerRuntimes(plugins.libraries(), warn));
    shown = &window;
    const QString unread = QString::fromStdString(joined(declareKeptOps(), "\n"));
    std::ranges::for_each(opFiles, declareOpsFrom);
    // Lets a benchmark time the launch from outside.
    if (qEnvironmentVariableIsSet("GRAFT_REPORT_DRAWN")) {
        QObject::connect(
            &window, &MainWindow::graphDrawn, &window,
            [] {
                std::puts("drawn");
                std::fflush(stdout);
            },
            Qt::QueuedConnection);
    }
    if (!earlier.empty())
        QObject::connect(
            &window, &MainWindow::graphDrawn, &window, [&] { window.showDiffFrom(earlier); },
            static_cast<Qt::ConnectionType>(Qt::QueuedConnection | Qt::SingleShotConnection));
    for (const std::string& model : models)
        window.open(model);
    window.show();
    QTimer::singleShot(0, &window, [&] { window.plugins().loadAtStart(pluginFiles); });
    if (!unread.isEmpty())
        ask(&window, QMessageBox::Warning, "Some op declarations could not be read", unread, {"OK"});
    QTimer::singleShot(0, &window, &MainWindow::offerRecoveries);
    return QApplication::exec();
}

} // namespace graft

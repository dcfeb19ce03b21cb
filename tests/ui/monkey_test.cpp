#include "core/document/sample_model.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "tests/support/random_edits.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/window/modes.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QMenu>

#include <random>

namespace graft::testing {
namespace {

/// Works the window without sense.
class Monkey {
public:
    Monkey(Driver& user, unsigned seed) : m_user(user), m_random(seed) {
        // These leave the model, or take a second each.
        static const QRegularExpression spared(
            "^(Quit|Close|New|Reload|Open the sample|Open the optimized graph|Profile|Plugins|Manual)$|[Tt]heme");
        for (QAction* action : user.window().findChildren<QAction*>())
            if (!action->objectName().isEmpty() && !action->objectName().startsWith('_') &&
                !action->objectName().contains(spared))
                m_actions.append(action);
        m_closer.callOnTimeout([] {
            if (auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget()))
                dialog->reject();
            if (QWidget* popup = QApplication::activePopupWidget())
                popup->close();
        });
        m_closer.start(1);
    }

    void act() {
        const int kind = below(1000);
        if (kind < 350)
            trigger(anyOf(m_actions));
        else if (kind < 550)
            QTest::mouseClick(&m_user.canvas(), Qt::LeftButton, below(4) == 0 ? Qt::ShiftModifier : Qt::NoModifier,
                              place());
        else if (kind < 650)
            drag();
        else if (kind < 730)
            QTest::keyClick(&m_user.canvas(), anyOf(std::array{Qt::Key_Up, Qt::Key_Down, Qt::Key_Left, Qt::Key_Right,
                                                               Qt::Key_Home, Qt::Key_Escape}));
        else if (kind < 830)
            workAPanel();
        else if (kind < 930)
            trigger(m_user.window().findChild<QAction*>(
                anyOf(std::array{"Undo", "Undo", "Undo", "Redo", "Step", "Step into", "Run", "Save"})));
        else if (kind < 998)
            m_user.workspace().commands().perform(randomCommand(m_user.model(), m_random()));
        else
            m_user.workspace().profiling().start();
    }

    /// Gives the model texts and tables, good and damaged, and damages the companions in `folder`.
    void actWithSamples(const std::filesystem::path& folder) {
        const std::string table = "text,label\nbad plot,0\ngood film,1\n,1\nbad,POSITIVE\nvery good,1\nplot,0\n";
        const std::string config = R"({"id2label": {"0": "NO", "1": "YES"}, "max_position_embeddings": 8})";
        Workspace& workspace = m_user.workspace();
        const int kind = below(100);
        if (kind < 15) {
            workspace.tryout().setSample({anyOf(Words{"a good film", "", "<b>bad", std::string(999, 'a')})}, {});
        } else if (kind < 25) {
            writeFile(folder / "samples.csv", perhapsDamaged(table));
            workspace.evaluating().start({.samples = folder / "samples.csv"});
        } else if (kind < 32) {
            writeFile(folder / anyOf(Words{"config.json", "tokenizer_config.json"}), perhapsDamaged(config));
        } else if (kind < 40) {
            trigger(m_user.window().findChild<QAction*>("Switch to " + anyOf(modes()).name));
        } else if (kind < 44) {
            writeFile(folder / "samples.csv", perhapsDamaged(table));
            workspace.optimizing().startOn(folder / "samples.csv");
        } else {
            act();
        }
    }

private:
    std::string perhapsDamaged(std::string text) {
        if (below(2) == 0)
            text.replace(below(std::ssize(text)), below(4), anyOf(Words{"", "\"", ",", "-", "\n", "\xff"}));
        return text;
    }

    int below(qsizetype limit) { return static_cast<int>(m_random() % limit); }

    template <class Items>
    Items::value_type anyOf(const Items& items) {
        return items[below(std::ssize(items))];
    }

    static void trigger(const QPointer<QAction>& action) {
        if (action && action->isEnabled())
            action->trigger();
    }

    /// Mostly on a box or one of its ports.
    QPoint place() {
        const Scene* scene = m_user.workspace().scene();
        if (!scene || scene->boxes().empty() || below(5) == 0)
            return {below(m_user.canvas().width()), below(m_user.canvas().height())};
        const QRectF box = std::next(scene->boxes().begin(), below(std::ssize(scene->boxes())))->second.rect;
        return m_user.pixel(
            {box.center().x(), anyOf(std::array{box.top(), box.top() + 12, box.bottom(), box.bottom() + 20})});
    }

    void drag() {
        const QPoint to = place();
        QTest::mousePress(&m_user.canvas(), Qt::LeftButton, {}, place());
        QTest::mouseMove(&m_user.canvas(), to);
        QTest::mouseRelease(&m_user.canvas(), Qt::LeftButton, {}, to);
    }

    void workAPanel() {
        QList<QWidget*> widgets = m_user.window().findChildren<QWidget*>();
        widgets.removeIf([](const QWidget* widget) {
            return !widget->isVisible() || !widget->isEnabled() || widget->size().isEmpty() || !isInDock(widget) ||
                   widget->objectName() == "startProfile";
        });
        if (widgets.isEmpty())
            return;
        QWidget* widget = anyOf(widgets);
        if (qobject_cast<QComboBox*>(widget))
            QTest::keyClick(widget, below(2) == 0 ? Qt::Key_Up : Qt::Key_Down);
        else
            QTest::mouseClick(widget->window()->windowHandle(), Qt::LeftButton, {},
                              widget->mapTo(widget->window(), QPoint(below(widget->width()), below(widget->height()))));
    }

    static bool isInDock(const QWidget* widget) {
        return widget && (widget->inherits("graft::Panel") || isInDock(widget->parentWidget()));
    }

    Driver& m_user;
    std::mt19937 m_random;
    QList<QPointer<QAction>> m_actions;
    QTimer m_closer;
};

} // namespace

void WindowTest::survivesRandomActionsAndUndoesThemAll() {
    // With a seed it goes on for longer and seldom waits for the window, so no two runs are quite alike.
    const bool isHasty = qEnvironmentVariableIsSet("GRAFT_MONKEY_SEED");
    const unsigned rounds = isHasty ? 10 : 2;
    constexpr int actionsInARound = 1000;
    const unsigned seed = qEnvironmentVariableIntValue("GRAFT_MONKEY_SEED");
    for (unsigned round = 0; round < rounds; ++round) {
        const std::filesystem::path path = *m_folder / formatted("round{}.onnx", round);
        std::filesystem::copy(writeSampleModel(), path);
        Driver user(path);
        const std::string first = bytesOf(user.model());
        user.workspace().runSetup().changeComputation([](RunSettings& settings) { settings.repeats = 1; });
        Monkey monkey(user, seed * rounds + round);
        for (int count = 0; count < actionsInARound; ++count) {
            monkey.act();
            if (isHasty && count % 20 != 0)
                QCoreApplication::processEvents();
            else
                user.settle();
        }
        user.settle();
        user.workspace().document().goToStep(0);
        QVERIFY(bytesOf(user.model()) == first);
    }
}

void WindowTest::survivesRandomTextsTablesAndCompanions() {
    const int actions = qEnvironmentVariableIsSet("GRAFT_MONKEY_SEED") ? 1500 : 150;
    const std::filesystem::path folder = *m_folder / "judge";
    runPython("write_export.py", {"judge", pathText(folder)});
    Driver user(folder / "model.onnx");
    const std::string first = bytesOf(user.model());
    user.workspace().runSetup().changeComputation([](RunSettings& settings) { settings.repeats = 1; });
    Monkey monkey(user, qEnvironmentVariableIntValue("GRAFT_MONKEY_SEED"));
    for (int count = 0; count < actions; ++count) {
        monkey.actWithSamples(folder);
        // Most actions meet work that is still under way.
        if (count % 3 == 0)
            user.settle();
        else
            QCoreApplication::processEvents();
    }
    user.settle();
    user.workspace().document().goToStep(0);
    QVERIFY(bytesOf(user.model()) == first);
}

} // namespace graft::testing

#include "core/document/sample_model.h"
#include "tests/ui/driver.h"
#include "tests/ui/window_test.h"
#include "ui/window/model_tabs.h"

namespace graft::testing {

void WindowTest::keepsTheDocumentThatPythonHolds() {
    Driver user;
    ModelTabs& tabs = *user.window().findChild<ModelTabs*>();
    tabs.openShared(loadModel(writeSampleModel(), workerRuntimes()));
    user.settle();
    const QPointer<Document> document = &user.workspace().document();
    user.workspace().commands().perform({"set-attr", "stem/conv", "strides", "1,1"});

    tabs.reload();
    user.settle();
    QVERIFY(tabs.closeTab(tabs.current()));
    QVERIFY(!user.window().isVisible());
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    QVERIFY(document && document->isModified());
    QCOMPARE(&user.workspace().document(), document.get());
}

} // namespace graft::testing

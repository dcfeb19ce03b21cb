#include "tests/support/models.h"

#include <QCoreApplication>
#include <gtest/gtest.h>

#include <clocale>

int main(int argc, char** argv) {
    const graft::testing::Folder home;
    graft::testing::useHome(home);
    if (!qEnvironmentVariableIsSet("RC_PARAMS"))
        qputenv("RC_PARAMS", "seed=1 max_success=300");
    ::testing::InitGoogleTest(&argc, argv);
    const QCoreApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    return RUN_ALL_TESTS();
}

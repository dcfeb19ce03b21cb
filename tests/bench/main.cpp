#include "tests/bench/probes.h"

#include <QApplication>
#include <QJsonDocument>

#include <clocale>
#include <cstdio>
#include <map>

int main(int argc, char** argv) try {
    const QApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    const std::map<std::string, QJsonObject (*)(const std::filesystem::path&)> probes{
        {"inference", graft::bench::inference},
        {"idioms", graft::bench::idioms},
        {"frames", graft::bench::frames},
        {"edits", graft::bench::edits},
        {"drawing", graft::bench::drawing},
        {"plain-runs", graft::bench::plainRuns},
        {"steps", graft::bench::steps},
        {"mean-kernel", graft::bench::meanKernel},
        {"latencies", graft::bench::latencies},
        {"engine-ops", graft::bench::engineOps},
        {"first-value", graft::bench::firstValue},
        {"all-steps", graft::bench::allSteps}};
    if (argc != 3 || !probes.contains(argv[1]))
        throw std::runtime_error("Usage: graft-probe PROBE MODEL");
    std::puts(QJsonDocument(probes.at(argv[1])(argv[2])).toJson(QJsonDocument::Compact).constData());
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}

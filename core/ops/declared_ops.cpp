#include "core/ops/declared_ops.h"

#include "core/io/pending_file.h"
#include "core/ops/declaration_text.h"

#include <QDir>
#include <QFile>

#include <atomic>
#include <mutex>
#include <set>

namespace graft {
namespace {

using DomainAndName = std::pair<std::string, std::string>;

using Versions = std::map<DomainAndName, std::map<int, Shared<OpDef>, std::greater<>>>;

Shared<OpDef> findIn(const Versions& versions, const DomainAndName& name, int opset) {
    const auto known = versions.find(name);
    if (known == versions.end())
        return nullptr;
    const auto version = known->second.lower_bound(opset);
    return version == known->second.end() ? nullptr : version->second;
}

struct Registry {
    Registry() {
        for (const QFileInfo& entry : QDir(":/ops").entryInfoList({"*.ops", "*.newer"})) {
            QFile file(entry.filePath());
            if (!file.open(QFile::ReadOnly))
                continue;
            for (OpDef& op : parseDeclarations(file.readAll().toStdString(), entry.fileName().toStdString())) {
                op.isRuntimes = true;
                add(std::move(op));
            }
        }
    }

    void add(OpDef op) {
        Shared<OpDef>& slot = versions[{op.domain, op.name}][op.sinceVersion];
        op.isRuntimes = op.isRuntimes || (slot && slot->isRuntimes);
        slot = share(std::move(op));
    }

    std::mutex mutex;
    Versions versions;
    Versions ofPlugins;
};

Registry& registry() {
    static Registry instance;
    return instance;
}

std::atomic<std::uint64_t> revision = 0;

} // namespace

void declareOps(std::vector<OpDef> ops) {
    const std::scoped_lock lock(registry().mutex);
    for (OpDef& op : ops)
        registry().add(std::move(op));
    ++revision;
}

void declareOpsFrom(const std::filesystem::path& path) {
    declareOps(parseDeclarations(readFile(path), path.string()));
}

void setPluginOps(std::vector<OpDef> ops) {
    const std::scoped_lock lock(registry().mutex);
    registry().ofPlugins.clear();
    for (OpDef& op : ops) {
        Shared<OpDef>& slot = registry().ofPlugins[{op.domain, op.name}][op.sinceVersion];
        slot = share(std::move(op));
    }
    ++revision;
}

std::uint64_t declarationsRevision() {
    return revision;
}

Shared<OpDef> findDeclaredOp(std::string_view domain, std::string_view name, int opset) {
    const std::scoped_lock lock(registry().mutex);
    const Shared<OpDef> declared = findIn(registry().versions, DomainAndName(domain, name), opset);
    return declared ? declared : findIn(registry().ofPlugins, DomainAndName(domain, name), opset);
}

std::vector<DomainAndName> declaredOpNames() {
    const std::scoped_lock lock(registry().mutex);
    std::set<DomainAndName> names(std::from_range, registry().versions | std::views::keys);
    names.insert_range(registry().ofPlugins | std::views::keys);
    return {names.begin(), names.end()};
}

} // namespace graft

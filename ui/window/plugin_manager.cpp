#include "ui/window/plugin_manager.h"

#include "core/base/platform/shared_library.h"
#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "core/plugins/plugin.h"
#include "ui/look/display_text.h"
#include "ui/look/settings.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QHeaderView>
#include <QTreeWidget>

namespace graft {
namespace fs = std::filesystem;

namespace {

constexpr const char* settingsKey = "plugins";

} // namespace

PluginManager::PluginManager(PluginSet& plugins, RuntimeFactory runtimes, QWidget* parent)
    : QDialog(parent),
      m_plugins(plugins),
      m_runtimes(std::move(runtimes)),
      m_tree(new QTreeWidget),
      m_detail(plainLabel({})),
      m_reload(new QPushButton("Re&load")),
      m_remove(new QPushButton("&Remove")) {
    setObjectName("plugins");
    setWindowTitle("Plugins");
    resize(820, 420);
    m_tree->setAccessibleName("Plugins and their ops");
    m_tree->setHeaderLabels({"Library and op", "Takes and gives", "Opset", "API", "Provider"});
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_tree->header()->setSectionResizeMode(1, QHeaderView::Stretch);
    m_detail->setObjectName("pluginDetail");
    auto* add = new QPushButton("&Add…");
    add->setObjectName("addPlugin");
    add->setToolTip("Load a custom-op library, now and at each start");
    m_reload->setToolTip("Read the library again, after building it anew");
    m_remove->setObjectName("removePlugin");
    m_remove->setToolTip("Stop using the library. Its file stays");
    auto* close = new QPushButton("Close");
    auto* row = new QHBoxLayout;
    for (QPushButton* button : {add, m_reload, m_remove})
        row->addWidget(button);
    row->addStretch();
    row->addWidget(close);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_tree, 1);
    column->addWidget(m_detail);
    column->addLayout(row);

    connect(add, &QPushButton::clicked, this, &PluginManager::chooseAndAdd);
    connect(m_reload, &QPushButton::clicked, this, [this] { load(fs::path(chosen()->path), chosen()->isRemembered); });
    connect(m_remove, &QPushButton::clicked, this, &PluginManager::removeChosen);
    connect(close, &QPushButton::clicked, this, &QDialog::hide);
    connect(m_tree, &QTreeWidget::currentItemChanged, this, &PluginManager::showChosen);
    refresh();
}

void PluginManager::loadAtStart(const std::vector<std::string>& others) {
    for (const QString& path : Settings().value(settingsKey).toStringList())
        load(toPath(path), true);
    for (const std::string& path : others)
        load(path, false);
}

void PluginManager::load(const fs::path& path, bool isRemembered) {
    std::error_code unreachable;
    fs::path real = fs::weakly_canonical(fs::absolute(path, unreachable), unreachable);
    if (unreachable)
        real = path;
    const auto known = std::ranges::find(m_entries, real, &Entry::path);
    Entry& entry = known == m_entries.end() ? m_entries.emplace_back(real) : *known;
    entry.isRemembered = entry.isRemembered || isRemembered;
    entry.failure.clear();
    m_waiting.push_back(entry.path);
    if (m_waiting.size() == 1)
        loadNext();
    refresh();
    m_tree->setCurrentItem(m_tree->topLevelItem(static_cast<int>(&entry - m_entries.data())));
}

void PluginManager::loadNext() {
    m_job.start([path = m_waiting.front(),
                 runtimes = m_runtimes](const Progress& progress) { return readPlugin(path, runtimes, progress); },
                [this](Plugin plugin) {
                    try {
                        m_plugins.add(std::move(plugin));
                        finishLoad({});
                    } catch (const Error& error) {
                        finishLoad(error.what());
                    }
                },
                [this](const std::exception& error) { finishLoad(error.what()); });
}

void PluginManager::finishLoad(const QString& failure) {
    const auto entry = std::ranges::find(m_entries, m_waiting.front(), &Entry::path);
    entry->failure = failure;
    m_waiting.pop_front();
    if (!failure.isEmpty())
        m_plugins.remove(entry->path);
    if (!m_waiting.empty())
        loadNext();
    refresh();
    if (!failure.isEmpty()) {
        m_tree->setCurrentItem(m_tree->topLevelItem(static_cast<int>(entry - m_entries.begin())));
        show();
    } else if (entry->isRemembered) {
        remember();
    }
    Q_EMIT pluginsChanged();
}

void PluginManager::chooseAndAdd() {
    const QString path = QFileDialog::getOpenFileName(
        this, "Add a plugin", {}, QString("Libraries (%1);;All files (*)").arg(libraryFilePatterns()));
    if (!path.isEmpty())
        load(toPath(path), true);
}

void PluginManager::removeChosen() {
    const fs::path path = chosen()->path;
    std::erase_if(m_entries, [&path](const Entry& entry) { return entry.path == path; });
    m_plugins.remove(path);
    remember();
    refresh();
    Q_EMIT pluginsChanged();
}

void PluginManager::remember() const {
    QStringList paths;
    for (const Entry& entry : m_entries)
        if (entry.isRemembered)
            paths.append(pathText(entry.path));
    Settings().setValue(settingsKey, paths);
}

PluginManager::Entry* PluginManager::chosen() {
    QTreeWidgetItem* item = m_tree->currentItem();
    const int index = m_tree->indexOfTopLevelItem(item && item->parent() ? item->parent() : item);
    return index >= 0 && index < std::ssize(m_entries) ? &m_entries[index] : nullptr;
}

void PluginManager::refresh() {
    const std::ptrdiff_t current = chosen() ? chosen() - m_entries.data() : 0;
    m_tree->clear();
    for (const Entry& entry : m_entries) {
        const Plugin* plugin = m_plugins.find(entry.path);
        QString state = plugin ? toDisplayText(counted(plugin->ops.size(), "op")) : "Not loaded";
        if (std::ranges::contains(m_waiting, entry.path))
            state = "Loading…";
        auto* item = new QTreeWidgetItem(m_tree, {toDisplayText(entry.path.filename().string()), state});
        item->setForeground(1, entry.failure.isEmpty() ? Theme::current().dim : Theme::current().error);
        if (!plugin)
            continue;
        for (const CustomOp& op : plugin->customOps)
            new QTreeWidgetItem(item, {toDisplayText(qualifiedName(op.domain, op.name)), toDisplayText(op.signature()),
                                       QString::number(op.sinceVersion),
                                       QString::number(op.apiVersion) + (op.isV2 ? " V2" : ""),
                                       toDisplayText(op.provider).remove("ExecutionProvider")});
    }
    m_tree->expandAll();
    m_tree->setCurrentItem(m_tree->topLevelItem(static_cast<int>(current)));
    showChosen();
}

void PluginManager::showChosen() {
    const Entry* entry = chosen();
    for (QPushButton* button : {m_reload, m_remove})
        button->setEnabled(entry && !std::ranges::contains(m_waiting, entry->path));
    const bool hasFailed = entry && !entry->failure.isEmpty();
    if (hasFailed)
        m_detail->setText(entry->failure);
    else if (entry)
        m_detail->setText(toDisplayText(entry->path.string()) +
                          (entry->isRemembered ? ", loaded at each start" : ", until Graft ends"));
    else
        m_detail->setText("Add a custom-op library of ONNX Runtime to edit, run and profile its ops. It runs in a "
                          "process of its own, but with your rights: add only what you trust.");
    restyle(*m_detail, "role", hasFailed ? "error" : "dim");
}

} // namespace graft

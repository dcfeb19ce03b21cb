#include "core/io/data_file_names.h"

#include "core/base/text.h"
#include "core/io/scanner.h"
#include "core/model/proto_walk.h"

#include <onnx/onnx_pb.h>

#include <ranges>

namespace graft {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view dataEnding = ".data";

/// None if the file is no model.
std::set<std::string> dataFilesNamedBy(const fs::path& path) {
    std::set<std::string> locations;
    try {
        Model blobs;
        onnx::ModelProto proto = scanModel(std::make_shared<const SourceFile>(path), blobs, {});
        forEachTensor(proto, [&locations](onnx::TensorProto& tensor, TensorRole) {
            for (const onnx::StringStringEntryProto& entry : tensor.external_data())
                if (entry.key() == "location")
                    locations.insert(normalLocation(entry.value()));
        });
    } catch (const Error&) {
        return {};
    }
    return locations;
}

/// Backups such as "model.onnx.bak" count too.
bool isNamedLikeAModel(const fs::path& path) {
    const std::string name = lowerCase(path.filename().string());
    return name.contains(".onnx") && !name.ends_with("data");
}

/// The latest first, and only so many that a save among thousands of models stays quick.
std::vector<fs::path> otherModelsBeside(const fs::path& model) {
    constexpr std::size_t maxModels = 200;
    std::multimap<fs::file_time_type, fs::path, std::greater<>> byTime;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(model.parent_path(), unreadable))
        if (entry.path() != model && isNamedLikeAModel(entry.path()))
            byTime.emplace(entry.last_write_time(unreadable), entry.path());
    return byTime | std::views::values | std::views::take(maxModels) | std::ranges::to<std::vector>();
}

} // namespace

std::string normalLocation(const std::string& location) {
    return fs::path(location).lexically_normal().string();
}

DataFileNames::DataFileNames(fs::path target)
    : m_target(std::move(target)), m_namedByTarget(dataFilesNamedBy(m_target)) {}

const std::map<std::string, std::string>& DataFileNames::namedByOthers() {
    if (m_namedByOthers)
        return *m_namedByOthers;
    std::map<std::string, std::string>& names = m_namedByOthers.emplace();
    for (const fs::path& model : otherModelsBeside(m_target))
        for (const std::string& name : dataFilesNamedBy(model))
            names.emplace(name, model.filename().string());
    return names;
}

bool DataFileNames::isFree(const std::string& name) {
    std::error_code absent;
    return name != m_target.filename() && !fs::exists(fs::symlink_status(m_target.parent_path() / name, absent)) &&
           !m_namedByTarget.contains(name) && !namedByOthers().contains(name);
}

bool DataFileNames::belongsToAnother(const std::string& name) {
    return !m_namedByTarget.contains(name) && namedByOthers().contains(name);
}

std::optional<std::uint64_t> DataFileNames::numberOf(std::string_view name) const {
    const std::string model = m_target.filename().string();
    if (!name.starts_with(model))
        return std::nullopt;
    name.remove_prefix(model.size());
    if (name == dataEnding)
        return 0;
    if (!name.starts_with('.') || !name.ends_with(dataEnding))
        return std::nullopt;
    return parseNumber<std::uint32_t>(name.substr(1, name.size() - 1 - dataEnding.size()));
}

std::uint64_t DataFileNames::firstUnusedNumber() {
    std::vector<std::string> names(std::from_range, m_namedByTarget);
    names.append_range(namedByOthers() | std::views::keys);
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(m_target.parent_path(), unreadable))
        names.push_back(entry.path().filename().string());
    std::uint64_t first = 0;
    for (const std::string& name : names)
        if (const std::optional<std::uint64_t> number = numberOf(name))
            first = std::max(first, *number + 1);
    return first;
}

std::string DataFileNames::next() {
    const std::uint64_t number = m_nextNumber ? *m_nextNumber : firstUnusedNumber();
    m_nextNumber = number + 1;
    const std::string model = m_target.filename().string();
    return number == 0 ? formatted("{}{}", model, dataEnding) : formatted("{}.{}{}", model, number, dataEnding);
}

std::string DataFileNames::describeUnused(const std::set<std::string>& used) {
    std::vector<std::string> unused;
    std::uint64_t bytes = 0;
    for (const std::string& name : m_namedByTarget) {
        std::error_code absent;
        const std::uint64_t size = fs::file_size(m_target.parent_path() / name, absent);
        if (absent || used.contains(name))
            continue;
        unused.push_back(name);
        bytes += size;
    }
    if (unused.empty())
        return {};

    constexpr std::size_t maxListed = 3;
    std::string list = joined(unused | std::views::take(maxListed), ", ");
    if (unused.size() > maxListed)
        list += " and " + counted(unused.size() - maxListed, "more file");
    const std::string news = formatted("{} ({}) {} no longer used by {}.", list, byteSize(bytes),
                                       unused.size() == 1 ? "is" : "are", m_target.filename().string());
    for (const std::string& name : unused)
        if (const auto user = namedByOthers().find(name); user != namedByOthers().end())
            return formatted("{} {} still needs {}.", news, user->second, name);
    return formatted("{} Delete {} unless a copy of the model needs {}.", news, unused.size() == 1 ? "it" : "them",
                     unused.size() == 1 ? "it" : "them");
}

} // namespace graft

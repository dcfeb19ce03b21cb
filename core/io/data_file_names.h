#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace graft {

/// The names of data files in the folder of a model that is being saved. A name is never given to other bytes while a
/// model there refers to it, even if its file has been deleted: that model would silently read the wrong weights.
class DataFileNames {
public:
    /// Make it before `target` is replaced.
    explicit DataFileNames(std::filesystem::path target);

    bool isFree(const std::string& name);
    /// Whether another model in the folder names it, and the one that is replaced does not.
    bool belongsToAnother(const std::string& name);
    /// "MODEL.data", or else "MODEL.N.data" with a number above all that are in use. Each call gives a later name.
    std::string next();

    /// What to tell the user of the data files that the replaced model named and that are not among `used`. Empty if
    /// there are none.
    std::string describeUnused(const std::set<std::string>& used);

private:
    /// The data files that the folder's other models name, each with one model that does.
    const std::map<std::string, std::string>& namedByOthers();
    /// The number of a name that next() could have given: 0 for the first.
    std::optional<std::uint64_t> numberOf(std::string_view name) const;
    std::uint64_t firstUnusedNumber();

    std::filesystem::path m_target;
    std::set<std::string> m_namedByTarget;
    std::optional<std::map<std::string, std::string>> m_namedByOthers;
    std::optional<std::uint64_t> m_nextNumber;
};

/// One spelling for each way to write the location of external data.
std::string normalLocation(const std::string& location);

} // namespace graft

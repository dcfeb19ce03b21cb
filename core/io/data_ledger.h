#pragma once

#include <filesystem>
#include <vector>

namespace graft {

/// Remembers, in the state folder, which data files Graft wrote for a model: the only ones that it may delete.
class DataLedger {
public:
    /// Read it before the model is replaced: it lists nothing if another program has written the model since.
    explicit DataLedger(const std::filesystem::path& model);

    /// To be called after a save. Deletes the files that Graft wrote earlier and the model no longer names.
    void update(const std::vector<std::filesystem::path>& kept, const std::vector<std::filesystem::path>& written);

private:
    std::filesystem::path m_model;
    std::filesystem::path m_record;
    std::vector<std::filesystem::path> m_owned;
};

} // namespace graft

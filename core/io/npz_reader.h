#pragma once

#include "core/model/tensor.h"

struct zip;

namespace graft {

/// A `.npz` file. Only the arrays that are asked for are parsed, so the others may be of any kind.
class NpzReader {
public:
    /// `source` names the file in messages.
    NpzReader(std::string bytes, std::string source);
    NpzReader(const NpzReader&) = delete;
    NpzReader& operator=(const NpzReader&) = delete;

    /// In the file's order.
    const std::vector<std::string>& names() const { return m_names; }
    Tensor read(const std::string& name) const;
    /// The array called `name` if there is one, else the only one that is not a label. Throws if that leaves a choice.
    Tensor readOne(const std::string& name) const;

private:
    std::string m_bytes;
    std::string m_source;
    std::unique_ptr<zip, void (*)(zip*)> m_archive;
    std::vector<std::string> m_names;
    /// For each name, its entry in the archive.
    std::vector<std::uint64_t> m_entries;
};

/// Whether an array of this name holds the right answers for samples, as data sets keep them beside the inputs.
bool isLabelName(std::string_view name);

} // namespace graft

#pragma once

#include "core/profile/profile_rows.h"
#include "ui/look/row_table.h"

namespace graft {

/// The rows of a profile, with the columns that have something to say.
class ProfileTable : public RowTable {
public:
    ProfileTable() : RowTable("Times") {}

    /// `kernelMs` is the total time, of which each row shows its percentage.
    void list(const QString& heading, std::vector<ProfileRow> rows, double kernelMs);
    const ProfileRow& row(std::size_t index) const { return (*m_rows)[index]; }
    /// Selects the row of that group, else the smallest row that holds the node. If there is no such row, it selects
    /// none.
    void chooseRowOf(GroupId group, NodeId node);

private:
    Shared<std::vector<ProfileRow>> m_rows = share(std::vector<ProfileRow>());
};

} // namespace graft

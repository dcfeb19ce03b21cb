#pragma once

#include <QStringList>

#include <vector>

namespace graft {

/// One kind of work in the window, with the panels that it needs.
struct Mode {
    QString name;
    QString help;
    /// By their titles. Any mode but Edit is switched to when its first panel wants to be seen.
    QStringList panels;
};

const std::vector<Mode>& modes();

// Places in that list.
constexpr std::size_t editMode = 0;
constexpr std::size_t debugMode = 1;
constexpr std::size_t compareMode = 2;
constexpr std::size_t profileMode = 3;
constexpr std::size_t optimizeMode = 4;

} // namespace graft

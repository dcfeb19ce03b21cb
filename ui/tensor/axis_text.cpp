#include "ui/tensor/axis_text.h"

#include "ui/look/display_text.h"

namespace graft {

QString indexName(const Shared<AxisNames>& names, std::size_t axis, std::int64_t index) {
    constexpr qsizetype longest = 14;
    if (!names || !names->contains(axis) || index >= std::ssize(names->at(axis)) || names->at(axis)[index].empty())
        return QString::number(index);
    const QString name = toDisplayText(names->at(axis)[index]);
    return name.size() > longest ? name.left(longest - 1) + "…" : name;
}

QString namesAt(const Shared<AxisNames>& names, const Dims& index) {
    if (!names)
        return {};
    QStringList found;
    for (const auto& [axis, along] : *names)
        if (axis < index.size() && index[axis] < std::ssize(along))
            found.append(toDisplayText(along[index[axis]]));
    return found.join(" → ");
}

} // namespace graft

#pragma once

#include "core/companions/class_names.h"

namespace graft {

/// Finds the class that a user's label stands for.
class LabelMatcher {
public:
    LabelMatcher(const Companions& companions, std::int64_t classCount);

    /// From its number, its name in any letter case, or one of the names that a class lists with commas. Throws if the
    /// label is none of those, or could be several classes.
    std::int64_t classOf(const std::string& label);
    /// Throws if the numbers so far run from 1 to the count of classes, which would have shifted each by one.
    void requireCountedFromZero() const;

private:
    enum class Form : std::uint8_t { Either, Names, Numbers };

    std::int64_t m_classCount;
    Form m_form = Form::Either;
    std::map<QString, std::vector<std::int64_t>> m_byWholeName;
    std::map<QString, std::vector<std::int64_t>> m_byPartOfName;
    bool m_hasSeenZero = false;
    bool m_hasSeenCount = false;
};

/// A label for each row of a batch. `text` has them with commas between, or is one for all. Throws if it lists another
/// number of them.
std::vector<std::string> labelsOfRows(const std::string& text, std::size_t rowCount);

} // namespace graft

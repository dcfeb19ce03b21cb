#include "app/cli/thresholds.h"

#include "core/base/text.h"

namespace graft::cli {

void addThreshold(CLI::App& command, const std::string& name, std::optional<double>& threshold,
                  const std::string& help) {
    const auto take = [name, &threshold](const std::string& text) {
        threshold = parseNumber<double>(text);
        if (!(threshold.value_or(-1) >= 0))
            fail("{} takes a number that is not negative, and \"{}\" is none.", name, text);
    };
    command.add_option_function<std::string>(name, take, help)->type_name("X");
}

void addShare(CLI::App& command, const std::string& name, std::optional<double>& share, const std::string& help) {
    const auto take = [name, &share](std::string_view text) {
        const bool isPercent = text.ends_with('%');
        const double number = parseNumber<double>(text.substr(0, text.size() - (isPercent ? 1 : 0))).value_or(-1);
        share = isPercent ? number / 100 : number;
        if (!(share >= 0 && share <= 1))
            fail("{} takes a share such as 0.99 or 99%, and \"{}\" is none.", name, text);
    };
    command.add_option_function<std::string>(name, take, help)->type_name("SHARE");
}

ExitCode reportThresholds(const std::vector<std::string>& failures, bool printsJson) {
    if (printsJson) {
        std::ranges::for_each(failures, printMessage);
    } else {
        printLine("");
        std::ranges::for_each(failures, printLine);
        if (failures.empty())
            printLine("All thresholds are met.");
    }
    return failures.empty() ? Fine : Found;
}

} // namespace graft::cli

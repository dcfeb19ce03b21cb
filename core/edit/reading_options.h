#pragma once

#include "core/edit/command.h"
#include "core/samples/inputs.h"

namespace graft {

// How samples are read changes what a command measures on them. With these options its line says all of that, so that
// it gives the same result in a recipe or a script as it did in the window.

/// Splits the word of such an option at its first "=". Throws if it has none.
std::pair<std::string, std::string> nameAndValueIn(std::string_view option, const std::string& word);

/// `--config`, `--setting`, `--labels` and `--image`, after the command's own.
std::vector<CommandOption> withReadingOptions(std::vector<CommandOption> own);
/// They overrule what the spec has.
void applyReadingOptions(const Invocation& call, InputSpec& spec);
/// The options that give the user's choices in the spec again.
Words readingWords(const InputSpec& spec);

} // namespace graft

#pragma once

#include "core/document/document.h"
#include "core/document/journal/recovery.h"

namespace graft::testing {

/// Saves and waits. Throws if the save fails.
void saveAndWait(Document& document, const std::filesystem::path& target);

/// Ends a document and leaves its journal as a kill would: in place, with its kept files, and with no living owner.
void kill(std::unique_ptr<Document>& document);
/// Does what the window does when the user chooses Recover.
LoadedModel recover(const Recovery& recovery);

/// The bytes of the one file that a save of the model would write.
std::string savedBytes(const Editor& editor);
std::vector<double> weightOf(const Model& model, const std::string& name);

} // namespace graft::testing

#pragma once

#include "core/samples/inputs.h"

namespace graft {

class SampleTable;

struct Sample {
    /// For the user: the name of its file or folder, or "row 17". Empty for the only one.
    std::string name;
    /// Of its table, or 0.
    std::size_t row = 0;
    /// No file of it has been read yet. makeInputs() does that, and names the sample if it fails.
    InputSpec inputs;
    /// As the user wrote them: its class, and how similar its pair is. Each may be empty.
    std::string label;
    std::string score;
};

/// The samples that an InputSpec names, one at a time. A table costs no memory for its length, and a folder only the
/// names of its files.
///
/// They are the rows of a table, the pictures, sounds or arrays under a folder, or the subfolders of `input_K.pb`
/// files. For anything else the spec itself is the only sample.
class SampleStream {
public:
    /// Throws if the table or folder holds no sample.
    explicit SampleStream(InputSpec spec);
    ~SampleStream();
    SampleStream(const SampleStream&) = delete;
    SampleStream& operator=(const SampleStream&) = delete;

    /// At least 1.
    std::size_t size() const { return m_size; }
    /// Whether they come from a table or a folder of samples, however few those hold.
    bool isCollection() const { return m_table || !m_entries.empty(); }
    std::optional<Sample> next();
    /// The part of the whole progress that belongs to the sample which next() gave last.
    Progress partOf(const Progress& whole) const;

private:
    void listFolder();
    Sample blankSample() const;
    std::optional<Sample> nextRow();
    Sample entry(const std::filesystem::path& relative) const;

    InputSpec m_spec;
    std::unique_ptr<SampleTable> m_table;
    /// Relative to the folder.
    std::vector<std::string> m_entries;
    std::size_t m_size = 1;
    std::size_t m_given = 0;
};

/// For work that takes only one.
InputSpec firstSample(const InputSpec& spec);

/// Whether its name is that of a picture or a sound.
bool isMediaFile(const std::filesystem::path& path);

} // namespace graft

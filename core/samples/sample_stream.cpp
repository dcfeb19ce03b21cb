#include "core/samples/sample_stream.h"

#include "core/base/text.h"
#include "core/io/datum_files.h"
#include "core/io/sound_files.h"
#include "core/samples/sample_table.h"

namespace graft {
namespace fs = std::filesystem;
namespace {

/// A table that was made on Windows has backslashes between folders.
fs::path fileInTable(const fs::path& table, std::string_view cell) {
    std::string name(trimmed(cell));
    std::error_code absent;
    if (!fs::exists(table.parent_path() / name, absent))
        std::ranges::replace(name, '\\', '/');
    return table.parent_path() / name;
}

std::vector<std::string> inputSetsIn(const fs::path& folder) {
    std::vector<std::string> sets;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
        if (entry.is_directory() && !numberedInputs(entry.path()).empty())
            sets.push_back(entry.path().filename().string());
    // Shorter names come first, so that numbers are in their order.
    std::ranges::sort(sets, {}, [](const std::string& name) { return std::pair(name.size(), name); });
    return sets;
}

/// Relative to the folder, in order, and without hidden ones.
std::vector<std::string> filesUnder(const fs::path& folder) {
    std::vector<std::string> files;
    // Data sets are often folders of links. A link to a folder around it ends at this depth.
    constexpr int maxDepth = 8;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
    for (; entry != fs::recursive_directory_iterator(); ++entry) {
        if (entry.depth() > maxDepth)
            fail("{} lies more than {} folders deep. Does a link lead in a circle?", entry->path().string(), maxDepth);
        if (entry->path().filename().string().starts_with('.'))
            entry.disable_recursion_pending();
        else if (!entry->is_directory())
            files.push_back(entry->path().lexically_relative(folder).string());
    }
    std::ranges::sort(files);
    return files;
}

bool isArrayFile(const fs::path& path) {
    return hasExtension(path, ".npy") || hasExtension(path, ".npz");
}

/// The pictures and sounds, or in a folder that has none, the arrays.
std::vector<std::string> sampleFilesUnder(const InputSpec& spec) {
    std::vector<std::string> files = filesUnder(spec.set);
    const bool hasMedia = std::ranges::any_of(files, isMediaFile);
    const auto others = std::ranges::stable_partition(files, hasMedia ? isMediaFile : isArrayFile);
    if (!others.empty() && others.size() < files.size() && spec.tell)
        spec.tell(formatted("Left out of {}, as {}: {}, such as {}.", spec.set.string(),
                            hasMedia ? "neither picture nor sound" : "neither .npy nor .npz",
                            counted(others.size(), "file"), others.front()));
    files.erase(others.begin(), others.end());
    return files;
}

} // namespace

bool isMediaFile(const fs::path& path) {
    return isImageFile(path) || isSoundFile(path);
}

SampleStream::SampleStream(InputSpec spec) : m_spec(std::move(spec)) {
    const fs::path& source = m_spec.set;
    if (fs::is_directory(source)) {
        listFolder();
    } else if (isSampleTable(source)) {
        SampleTable counting(source);
        for (m_size = 0; counting.next();)
            ++m_size;
        if (m_size == 0)
            fail("{} holds no samples.", source.string());
        m_table = std::make_unique<SampleTable>(source);
        if (m_spec.tell && !m_table->unusedColumns().empty())
            m_spec.tell(formatted("These columns of {} are not used: {}. Graft knows file, text, other_file, "
                                  "other_text, label and score.",
                                  source.string(), joined(m_table->unusedColumns(), ", ")));
    }
}

SampleStream::~SampleStream() = default;

void SampleStream::listFolder() {
    const fs::path& folder = m_spec.set;
    if (!numberedInputs(folder).empty())
        return;
    m_entries = inputSetsIn(folder);
    if (m_entries.empty())
        m_entries = sampleFilesUnder(m_spec);
    m_size = std::max<std::size_t>(1, m_entries.size());
}

Sample SampleStream::blankSample() const {
    Sample sample{.inputs = m_spec};
    sample.inputs.set.clear();
    return sample;
}

std::optional<Sample> SampleStream::nextRow() {
    const std::optional<SampleRow> row = m_table->next();
    if (!row)
        return std::nullopt;
    Sample sample = blankSample();
    sample.name = formatted("row {}", row->number);
    sample.row = row->number;
    sample.label = trimmed(row->cells[SampleRow::Label]);
    sample.score = trimmed(row->cells[SampleRow::Score]);

    InputSpec& inputs = sample.inputs;
    inputs.origin = formatted("{}, {}", m_spec.set.string(), sample.name);
    inputs.fault = row->fault;
    const auto isFilled = [&row](SampleRow::Column column) { return !trimmed(row->cells[column]).empty(); };
    for (const SampleRow::Column column : {SampleRow::File, SampleRow::OtherFile})
        if (isFilled(column))
            inputs.files.push_back(fileInTable(m_spec.set, row->cells[column]));
    for (const SampleRow::Column column : {SampleRow::Text, SampleRow::OtherText})
        if (isFilled(column))
            inputs.texts.push_back(row->cells[column]);
    if (inputs.fault.empty() && !isFilled(SampleRow::File) && !isFilled(SampleRow::Text))
        inputs.fault = "It has neither a file nor a text.";
    return sample;
}

Sample SampleStream::entry(const fs::path& relative) const {
    Sample sample = blankSample();
    sample.name = relative.string();
    const fs::path path = m_spec.set / relative;
    if (fs::is_directory(path)) {
        sample.inputs.set = path;
    } else {
        sample.inputs.files.push_back(path);
        sample.inputs.isOneOfFolder = m_entries.size() > 1;
        sample.label = relative.parent_path().filename().string();
    }
    return sample;
}

std::optional<Sample> SampleStream::next() {
    if (m_given == m_size)
        return std::nullopt;
    ++m_given;
    if (m_table)
        return nextRow();
    if (!m_entries.empty())
        return entry(m_entries[m_given - 1]);
    if (!isMediaFile(m_spec.set) && !hasExtension(m_spec.set, ".npy"))
        return Sample{.inputs = m_spec};
    Sample sample = blankSample();
    sample.inputs.files.push_back(m_spec.set);
    return sample;
}

Progress SampleStream::partOf(const Progress& whole) const {
    const auto share = [this](std::size_t done) { return static_cast<double>(done) / static_cast<double>(m_size); };
    return whole.part(share(m_given - 1), share(m_given));
}

InputSpec firstSample(const InputSpec& spec) {
    std::optional<Sample> first = SampleStream(spec).next();
    if (!first)
        fail("{} changed while it was read.", spec.set.string());
    return std::move(first->inputs);
}

} // namespace graft

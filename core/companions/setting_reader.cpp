#include "core/companions/setting_reader.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/typography.h"

namespace graft {
namespace {

/// JSON if it is that, with Python's words for true, false and null too. Anything else is a text.
QJsonValue typedValue(const std::string& typed) {
    const std::string plain(trimmed(withPlainPunctuation(typed)));
    const std::string word = lowerCase(plain);
    if (word == "true" || word == "false")
        return word == "true";
    if (word == "null" || word.empty())
        return {};
    if (const std::optional<double> number = parseNumber<double>(plain); number && std::isfinite(*number))
        return *number;
    for (const std::string& candidate : {plain, "[" + plain + "]"})
        if (const QJsonValue value = QJsonValue::fromJson(candidate); !value.isUndefined())
            return value;
    return json(plain);
}

/// As a user would type it.
std::string settingText(const QJsonValue& value) {
    constexpr qsizetype longest = 80;
    if (value.isString())
        return value.toString().toStdString();
    const QByteArray text = value.toJson(QJsonValue::JsonFormat::Compact);
    if (text.size() > longest && (value.isArray() || value.isObject()))
        return formatted("({} entries)", value.isArray() ? value.toArray().size() : value.toObject().size());
    return text.toStdString();
}

} // namespace

SettingReader::SettingReader(const Companions& companions, std::initializer_list<Companions::File> files)
    : m_companions(companions) {
    QJsonObject chosen;
    for (const auto& [name, typed] : companions.choices().settings)
        chosen[json(name)] = typedValue(typed);
    addSource("your settings", chosen);
    for (const Companions::File file : files)
        addSource(std::string(Companions::nameOf(file)), companions.read(file));
}

void SettingReader::addSource(std::string name, QJsonObject settings) {
    m_sources.emplace_back(std::move(name), std::move(settings));
}

const SettingReader::Source* SettingReader::sourceOf(const char* name) const {
    if (isChosenByUser(name))
        return &m_sources.front();
    for (const Source& source : m_sources)
        if (const QJsonValue value = source.settings.value(name); !value.isUndefined() && !value.isNull())
            return &source;
    return nullptr;
}

bool SettingReader::isChosenByUser(const char* name) const {
    return m_sources.front().settings.contains(name);
}

QJsonValue SettingReader::peek(const char* name) {
    m_lookedUp.insert(name);
    const Source* source = sourceOf(name);
    return source ? source->settings.value(name) : QJsonValue();
}

QJsonValue SettingReader::take(const char* name) {
    QJsonValue value = peek(name);
    if (const Source* source = sourceOf(name))
        m_companions.noteTaken({name, settingText(value), source->name});
    return value;
}

bool SettingReader::flag(const char* name, bool otherwise) {
    const QJsonValue value = take(name);
    if (!value.isNull() && !value.isBool())
        refuse(name, "is neither true nor false");
    return value.toBool(otherwise);
}

std::optional<double> SettingReader::number(const char* name) {
    const QJsonValue value = take(name);
    if (value.isNull())
        return std::nullopt;
    if (!value.isDouble())
        refuse(name, "is not a number");
    return value.toDouble();
}

std::optional<std::int64_t> SettingReader::integer(const char* name, std::int64_t least, std::int64_t most) {
    const QJsonValue value = take(name);
    if (value.isNull())
        return std::nullopt;
    const std::int64_t whole = value.toInteger(INT64_MIN);
    if (whole < least || whole > most)
        refuse(name, formatted("is not a whole number from {} to {}", least, most));
    return whole;
}

std::string SettingReader::text(const char* name) {
    const QJsonValue value = take(name);
    return value.isNull() ? std::string() : settingText(value);
}

std::vector<double> SettingReader::numbers(const char* name) {
    const QJsonValue value = take(name);
    if (value.isNull())
        return {};
    std::vector<double> list;
    for (const QJsonValue item : value.isArray() ? value.toArray() : QJsonArray{value}) {
        if (!item.isDouble())
            refuse(name, "is not a list of numbers");
        list.push_back(item.toDouble());
    }
    return list;
}

void SettingReader::refuse(const char* name, std::string_view cause) {
    const Source* source = sourceOf(name);
    fail("The setting {}={}{} {}.", name, settingText(peek(name)), source ? " in " + source->name : "", cause);
}

void SettingReader::refuseOthers(Companions::File file, const QStringList& harmless) {
    for (const QString& key : m_companions.read(file).keys()) {
        const std::string name = key.toStdString();
        if (m_lookedUp.contains(name) || harmless.contains(key) || key.startsWith('_'))
            continue;
        const QJsonValue value = peek(name.c_str());
        if (!value.isNull() && value != false)
            refuse(name.c_str(),
                   formatted("is one that Graft does not implement. To go on without it, set {}=null", name));
    }
}

std::span<const std::string_view> settingNames() {
    static const std::vector<std::string_view> names = splitList(
        // Pictures.
        "image_processor_type do_resize size max_size resample do_center_crop crop_size crop_pct do_rescale "
        "rescale_factor do_normalize image_mean image_std do_flip_channel_order imgsz input_size interpolation "
        "crop_mode mean std "
        // Sounds.
        "feature_extractor_type sampling_rate feature_size n_fft hop_length chunk_length padding_value "
        // Texts.
        "model_max_length max_position_embeddings n_positions add_special_tokens add_bos_token add_eos_token "
        "truncation_side pad_token_id "
        // Answers.
        "answer output top problem_type threshold iou_threshold pooling labels_are "
        // Generating.
        "eos_token_id decoder_start_token_id forced_bos_token_id forced_decoder_ids suppress_tokens "
        "begin_suppress_tokens language task do_sample temperature top_k top_p repetition_penalty "
        "no_repeat_ngram_size num_beams",
        ' ');
    return names;
}

} // namespace graft

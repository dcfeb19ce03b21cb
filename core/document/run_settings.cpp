#include "core/document/run_settings.h"

#include "core/io/model_state.h"
#include "core/model/naming.h"
#include "core/samples/file_routing.h"
#include "core/samples/input_conventions.h"
#include "core/samples/text_input.h"

#include <QJsonArray>

namespace graft {

namespace {

constexpr int format = 1;

std::string textOf(const QJsonValue& json) {
    return fromStoredText(json.toString());
}

/// Leaves out what the model no longer has, or what does not parse.
void ifItFits(const std::function<void()>& take) {
    try {
        take();
    } catch (const Error&) {
        return;
    }
}

NodeId nodeAt(const Model& model, const QJsonValue& place) {
    return findNode(model, findGraph(model, textOf(place[0])), textOf(place[1]));
}

ValueId valueAt(const Model& model, const QJsonValue& place) {
    return findValue(model, findGraph(model, textOf(place[0])), textOf(place[1]));
}

QJsonArray placeOf(const Model& model, ValueId id) {
    return {toStoredText(graphPath(model, model.value(id).graph)), toStoredText(valueReference(model, id))};
}

InputChoices readInputs(const Model& model, const QJsonObject& json) {
    InputChoices choices{
        .name = textOf(json["name"]), .set = textOf(json["set"]), .seed = json["seed"].toString().toULongLong()};
    for (const auto& [name, given] : json["given"].toObject().asKeyValueRange())
        ifItFits([&] {
            choices.given[findValue(model, model.main(), fromStoredText(name.toString()))] = {textOf(given[u"file"]),
                                                                                              textOf(given[u"text"])};
        });
    for (const auto& [name, size] : json["dims"].toObject().asKeyValueRange())
        choices.dims[fromStoredText(name.toString())] = std::max<qint64>(0, size.toInteger());
    for (const auto& [name, text] : json["image_options"].toObject().asKeyValueRange())
        ifItFits([&] { choices.image.set(fromStoredText(name.toString()), textOf(text)); });
    // The older key holds these two defaults as if the user had chosen them, which would overrule the companions.
    for (const auto& [name, text] : json["image"].toObject().asKeyValueRange())
        if (text != "stretch" && text != "rgb")
            ifItFits([&] { choices.image.set(fromStoredText(name.toString()), textOf(text)); });
    for (const QJsonValue text : json["texts"].toArray())
        choices.texts.push_back(textOf(text));
    for (const QJsonValue file : json["files"].toArray())
        choices.files.emplace_back(textOf(file));
    return choices;
}

QJsonArray storedList(const auto& texts) {
    QJsonArray list;
    for (const auto& text : texts)
        list.append(toStoredText(std::string(text)));
    return list;
}

bool isFilledBySample(const Model& model, ValueId input) {
    return input == tokenInputOf(model) || std::ranges::contains(pictureInputsOf(model), input) ||
           std::ranges::contains(soundInputsOf(model), input);
}

} // namespace

void InputChoices::setSample(const Model& model, std::vector<std::string> newTexts,
                             std::vector<std::filesystem::path> newFiles) {
    texts = std::move(newTexts);
    files = std::move(newFiles);
    set.clear();
    pass = nullptr;
    std::erase_if(given, [&model](const auto& entry) {
        const ValueId input = entry.first;
        return !model.has(input) || isFilledBySample(model, input) ||
               conventionOf(model.value(input).name).meaning != InputConvention::Meaning::None;
    });
}

void InputChoices::give(const Model& model, ValueId input, GivenInput source) {
    if (isFilledBySample(model, input)) {
        if (input == tokenInputOf(model))
            texts.clear();
        else
            files.clear();
        pass = nullptr;
    }
    given[input] = std::move(source);
}

RunSettings readRunSettings(const std::filesystem::path& path, const Model& model) {
    const QJsonObject json = readModelState("runs", path, format);
    RunSettings settings;
    if (json["input_sets"].toArray().isEmpty())
        return settings;
    settings.inputSets.clear();
    for (const QJsonValue set : json["input_sets"].toArray())
        settings.inputSets.push_back(readInputs(model, set.toObject()));
    settings.chosenSet = std::min<std::size_t>(json["chosen_set"].toInt(), settings.inputSets.size() - 1);
    ifItFits([&] { settings.runtime.optimisation = RuntimeOptions::levelNamed(textOf(json["optimisation"])); });
    ifItFits([&] { settings.profileLevel = RuntimeOptions::levelNamed(textOf(json["profile_optimisation"])); });
    settings.warmUp = std::clamp(json["warm_up"].toInt(settings.warmUp), 0, ProfileOptions::maxRepeats);
    settings.repeats = std::clamp(json["repeats"].toInt(), 0, ProfileOptions::maxRepeats);
    settings.runtime.provider = textOf(json["provider"]);
    for (const QJsonValue place : json["engine_nodes"].toArray())
        ifItFits([&] { settings.runtime.engine.nodes.insert(nodeAt(model, place)); });
    // With all its nodes gone, an engine would run the whole model.
    if (settings.runtime.engine.nodes.empty() == json["engine_nodes"].toArray().isEmpty())
        ifItFits([&] { settings.runtime.engine.setKind(textOf(json["engine"])); });
    settings.runtime.threads = std::clamp(json["threads"].toInt(), 0, RuntimeOptions::maxThreads);
    for (const auto& [key, value] : json["session_options"].toObject().asKeyValueRange())
        settings.runtime.session[fromStoredText(key.toString())] = textOf(value);
    for (const auto& [key, value] : json["provider_options"].toObject().asKeyValueRange())
        settings.runtime.providerOptions[fromStoredText(key.toString())] = textOf(value);
    settings.budget = json["budget"].toInteger(ValueStore::usualBudget);
    settings.labels = textOf(json["labels"]);
    settings.companions.folder = textOf(json["companions"]["folder"]);
    settings.companions.labels = textOf(json["companions"]["labels"]);
    for (const auto& [name, value] : json["companions"]["settings"].toObject().asKeyValueRange())
        settings.companions.settings[fromStoredText(name.toString())] = textOf(value);
    for (const QJsonValue text : json["conditions"].toArray())
        ifItFits([&] { settings.breakpoints.add(model, textOf(text)); });
    for (const QJsonValue place : json["breakpoints"].toArray())
        ifItFits([&] { settings.breakpoints.nodes.insert(nodeAt(model, place)); });
    for (const QJsonValue place : json["watches"].toArray())
        ifItFits([&] { settings.watches.push_back(valueAt(model, place)); });
    for (const QJsonValue entry : json["value_labels"].toArray())
        ifItFits([&] { settings.valueLabels.emplace(valueAt(model, entry["value"]), textOf(entry["file"])); });
    return settings;
}

void writeRunSettings(const std::filesystem::path& path, const Model& saved, const Model& model,
                      const RunSettings& settings) {
    const auto namer = [&](auto id) -> const Model* {
        if (saved.has(id))
            return &saved;
        return model.has(id) ? &model : nullptr;
    };
    QJsonArray sets;
    for (const InputChoices& choices : settings.inputSets) {
        QJsonObject given;
        for (const auto& [id, source] : choices.given)
            if (const Model* names = namer(id))
                given[toStoredText(names->value(id).name)] =
                    QJsonObject{{"file", toStoredText(source.file.string())}, {"text", toStoredText(source.text)}};
        QJsonObject dims;
        for (const auto& [name, size] : choices.dims)
            dims[toStoredText(name)] = static_cast<qint64>(size);
        QJsonObject image;
        for (const auto& [name, text] : choices.image.texts())
            image[toStoredText(name)] = toStoredText(text);
        sets.append(QJsonObject{{"name", toStoredText(choices.name)},
                                {"set", toStoredText(choices.set.string())},
                                {"given", given},
                                {"dims", dims},
                                {"seed", QString::number(choices.seed)},
                                {"image_options", image},
                                {"texts", storedList(choices.texts)},
                                {"files", storedList(choices.files)}});
    }
    QJsonObject session;
    for (const auto& [key, value] : settings.runtime.session)
        session[toStoredText(key)] = toStoredText(value);
    QJsonArray conditions;
    for (const std::string& text : settings.breakpoints.conditionTexts())
        conditions.append(toStoredText(text));
    const auto places = [&namer](const auto& nodes) {
        QJsonArray list;
        for (const NodeId id : nodes)
            if (const Model* names = namer(id))
                list.append(QJsonArray{toStoredText(graphPath(*names, names->node(id).graph)),
                                       toStoredText(nodeReference(*names, id))});
        return list;
    };
    QJsonArray watches;
    for (const ValueId id : settings.watches)
        if (const Model* names = namer(id))
            watches.append(placeOf(*names, id));
    QJsonObject providerOptions;
    for (const auto& [key, value] : settings.runtime.providerOptions)
        providerOptions[toStoredText(key)] = toStoredText(value);
    QJsonArray valueLabels;
    for (const auto& [id, file] : settings.valueLabels)
        if (const Model* names = namer(id))
            valueLabels.append(QJsonObject{{"value", placeOf(*names, id)}, {"file", toStoredText(file.string())}});
    QJsonObject overruled;
    for (const auto& [name, value] : settings.companions.settings)
        overruled[toStoredText(name)] = toStoredText(value);
    const QJsonObject companions{{"folder", toStoredText(settings.companions.folder.string())},
                                 {"labels", toStoredText(settings.companions.labels.string())},
                                 {"settings", overruled}};
    writeModelState("runs", path, format,
                    {{"input_sets", sets},
                     {"chosen_set", static_cast<qint64>(settings.chosenSet)},
                     {"optimisation", toStoredText(settings.runtime.optimisationName())},
                     {"profile_optimisation",
                      toStoredText(RuntimeOptions::optimisationNames[std::to_underlying(settings.profileLevel)])},
                     {"warm_up", settings.warmUp},
                     {"repeats", settings.repeats},
                     {"provider", toStoredText(settings.runtime.provider)},
                     {"provider_options", providerOptions},
                     {"engine", toStoredText(settings.runtime.engine.name())},
                     {"engine_nodes", places(settings.runtime.engine.nodes)},
                     {"threads", settings.runtime.threads},
                     {"session_options", session},
                     {"budget", static_cast<qint64>(settings.budget)},
                     {"labels", toStoredText(settings.labels.string())},
                     {"companions", companions},
                     {"value_labels", valueLabels},
                     {"conditions", conditions},
                     {"breakpoints", places(settings.breakpoints.nodes)},
                     {"watches", watches}});
}

} // namespace graft

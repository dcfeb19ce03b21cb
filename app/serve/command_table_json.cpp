#include "app/serve/command_table_json.h"

#include "core/base/json.h"
#include "core/edit/python_form.h"

namespace graft::serve {
namespace {

const char* parameterKind(const Parameter& parameter) {
    using enum Parameter::Type;
    switch (parameter.type) {
    case Switch:
        return "switch";
    case Node:
        return "node";
    case Value:
    case Input:
    case Output:
    case Weight:
        return "value";
    case Graph:
        return "graph";
    case File:
        return "file";
    case ModelFile:
        return "model";
    case ElementType:
        return "type";
    case Shape:
        return "shape";
    case Choice:
        return "choice";
    case Integer:
        return "integer";
    case Number:
        return "number";
    case Op:
    case Expression:
    case Text:
    case Command:
        return "text";
    default:
        return "word";
    }
}

QJsonObject parameterJson(const Parameter& parameter) {
    return {{"kind", parameterKind(parameter)},      {"placeholder", json(parameter.name)},
            {"label", json(parameter.label)},        {"repeats", parameter.repeats},
            {"is_optional", parameter.isOptional},   {"description", json(parameter.description())},
            {"choices", jsonList(parameter.choices)}};
}

QJsonObject optionJson(const CommandOption& option) {
    QJsonObject entry = parameterJson(option.value);
    entry["name"] = json(option.name);
    entry["python_name"] = json(pythonName(option.name));
    entry["help"] = json(option.help);
    return entry;
}

} // namespace

QJsonObject commandTableJson() {
    QJsonArray commands;
    for (const Command& command : commandTable()) {
        QJsonArray parameters;
        for (const Parameter& parameter : command.parameters)
            parameters.append(parameterJson(parameter));
        QJsonArray options;
        for (const CommandOption& option : command.options)
            options.append(optionJson(option));
        commands.append(QJsonObject{{"name", json(command.name)},
                                    {"python_name", json(pythonName(command.name))},
                                    {"summary", json(command.summary)},
                                    {"python_example", json(pythonCall(std::string(command.example)))},
                                    {"parameters", parameters},
                                    {"options", options}});
    }
    return {{"commands", commands}};
}

} // namespace graft::serve

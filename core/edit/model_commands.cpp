#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/topology.h"
#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

void replaceHeader(Invocation& call, onnx::ModelProto proto) {
    Root root = call.model.root();
    if (proto.SerializeAsString() == root.proto->SerializeAsString())
        return;
    root.proto = share(std::move(proto));
    call.transaction.put(std::move(root));
}

void setProperty(Invocation& call) {
    const std::string key = lowerCase(call.arguments[0]);
    const std::string& text = call.arguments[1];
    onnx::ModelProto proto = *call.model.root().proto;
    if (key == "producer_name") {
        proto.set_producer_name(text);
    } else if (key == "producer_version") {
        proto.set_producer_version(text);
    } else if (key == "domain") {
        proto.set_domain(text);
    } else if (key == "doc_string") {
        proto.set_doc_string(text);
    } else {
        const auto version = parseNumber<std::int64_t>(text);
        if (!version)
            fail("model_version is a whole number, and \"{}\" is not.", text);
        proto.set_model_version(*version);
    }
    replaceHeader(call, std::move(proto));
}

void setMetadata(Invocation& call) {
    onnx::ModelProto proto = *call.model.root().proto;
    auto& entries = *proto.mutable_metadata_props();
    const auto found = std::ranges::find(entries, call.arguments[0], &onnx::StringStringEntryProto::key);
    if (!call.arguments[1].empty()) {
        onnx::StringStringEntryProto& entry = found == entries.end() ? *entries.Add() : *found;
        entry.set_key(call.arguments[0]);
        entry.set_value(call.arguments[1]);
    } else if (found != entries.end()) {
        entries.erase(found);
    }
    replaceHeader(call, std::move(proto));
}

void addImport(Invocation& call) {
    const std::string domain(canonicalDomain(call.arguments[0]));
    const GraphId graph = call.graphOrMain();
    if (const int imported = opsetOf(call.model, graph, domain))
        fail("{} is imported already, at version {}.", call.arguments[0], imported);
    importDomain(call.transaction, graph, domain, call.integer(1));
}

} // namespace

std::vector<Command> modelCommands() {
    return {
        {.name = "set-property",
         .parameters = {takes::choice("KEY",
                                      {"producer_name", "producer_version", "domain", "model_version", "doc_string"}),
                        takes::word("CONTENT").labelled("Value")},
         .summary = "Set producer_name, producer_version, domain, model_version or doc_string.",
         .example = "set-property model_version 2",
         .effect = setProperty,
         .menu = "Model/Set a property",
         .ignoresGraphInView = true},
        {.name = "set-metadata",
         .parameters = {takes::word("KEY"), takes::word("CONTENT").labelled("Value")},
         .summary = "Set an entry of the model's metadata. An empty value removes it.",
         .example = "set-metadata license Apache-2.0",
         .effect = setMetadata,
         .menu = "Model/Set metadata",
         .ignoresGraphInView = true},
        {.name = "import-domain",
         .parameters = {takes::word("DOMAIN"), takes::integer("VERSION", 1)},
         .summary = "Import a domain of ops that the model does not import yet.",
         .example = "import-domain com.microsoft 1",
         .effect = addImport,
         .menu = "Model/Import a domain",
         .ignoresGraphInView = true},
    };
}

} // namespace graft

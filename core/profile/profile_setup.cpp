#include "core/profile/profile_setup.h"

#include "core/base/error.h"
#include "core/base/platform/process.h"
#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/runtime/provider_names.h"

#include <QCryptographicHash>
#include <QThread>

namespace graft {
namespace {

void addElements(QCryptographicHash& hash, const Datum& datum) {
    hash.addData(datum.tensor.bytes.view());
    for (const std::string& text : datum.tensor.strings)
        hash.addData(text);
    for (const Datum& item : datum.items)
        addElements(hash, item);
}

ProfiledInput describeInput(const std::string& name, const Datum& datum) {
    constexpr qsizetype digestBytes = 8;
    QCryptographicHash hash(QCryptographicHash::Sha1);
    addElements(hash, datum);
    const bool isTensor = datum.kind == Datum::Kind::Tensor;
    return {.name = printable(name),
            .type = isTensor ? std::string(elementType(datum.tensor.type).name) : describe(datum),
            .dims = isTensor ? datum.tensor.dims : Dims{std::ssize(datum.items)},
            .digest = hash.result().left(digestBytes).toHex().toStdString()};
}

std::map<std::string, std::string> settingsOf(const Model& model, const RuntimeOptions& runtime, int warmUp) {
    std::set<std::string> engineNodes;
    for (const NodeId id : runtime.engine.nodes)
        if (model.has(id))
            engineNodes.insert(printable(nodeReference(model, id)));
    const auto assignment = [](const auto& option) { return printable(option.first + "=" + option.second); };
    std::string provider = lowerCase(providerTitle(runtime.provider));
    if (runtime.usesProvider() && !runtime.providerOptions.empty())
        provider += formatted(" ({})", joined(runtime.providerOptions, ", ", assignment));
    return {{"optimisation", std::string(runtime.optimisationName())},
            {"threads", std::to_string(runtime.threads)},
            {"engine", std::string(runtime.engine.name())},
            {"engine_nodes", engineNodes.empty() ? "all" : joined(engineNodes, ", ")},
            {"provider", provider},
            {"session_options", runtime.session.empty() ? "none" : joined(runtime.session, ", ", assignment)},
            {"warm_up", std::to_string(warmUp)}};
}

struct InputPairs {
    std::vector<std::pair<ProfiledInput, ProfiledInput>> nowAndBefore;
    std::vector<ProfiledInput> added;
    std::vector<ProfiledInput> removed;
};

/// By name. If as many inputs came as went, they were renamed, and are paired in their order.
InputPairs pairInputs(const ProfileSetup& now, const ProfileSetup& before) {
    InputPairs pairs;
    if (now.inputs.empty() || before.inputs.empty())
        return pairs;
    std::map<std::string, const ProfiledInput*> unpaired;
    for (const ProfiledInput& input : before.inputs)
        unpaired[input.name] = &input;
    for (const ProfiledInput& input : now.inputs) {
        if (const auto earlier = unpaired.extract(input.name))
            pairs.nowAndBefore.emplace_back(input, *earlier.mapped());
        else
            pairs.added.push_back(input);
    }
    for (const ProfiledInput& input : before.inputs)
        if (unpaired.contains(input.name))
            pairs.removed.push_back(input);
    if (pairs.added.size() == pairs.removed.size()) {
        for (const auto& [input, earlier] : std::views::zip(pairs.added, pairs.removed))
            pairs.nowAndBefore.emplace_back(input, earlier);
        pairs.added.clear();
        pairs.removed.clear();
    }
    return pairs;
}

/// Whether they are the same pictures, as NCHW and as NHWC.
bool hasChannelsMovedLast(const Dims& first, const Dims& last) {
    return first.size() == 4 && last == Dims{first[0], first[2], first[3], first[1]};
}

std::string thenAndNow(std::string_view what, std::string_view before, std::string_view now) {
    return formatted("{}: {} then, {} now", what, before, now);
}

/// `"a", "b" and 58 more`.
std::string namesText(const std::vector<ProfiledInput>& inputs) {
    constexpr std::size_t maxNamed = 2;
    std::string text = joined(inputs | std::views::take(maxNamed), ", ",
                              [](const ProfiledInput& input) { return '"' + input.name + '"'; });
    if (inputs.size() > maxNamed)
        text += formatted(" and {} more", inputs.size() - maxNamed);
    return text;
}

std::vector<std::string> inputDifferences(const InputPairs& pairs) {
    std::map<std::string, std::vector<ProfiledInput>> byChange;
    for (const auto& [now, before] : pairs.nowAndBefore) {
        if (now.type != before.type || now.dims != before.dims)
            byChange[formatted("{} {} then, {} {} now", before.type, dimsText(before.dims), now.type,
                               dimsText(now.dims))]
                .push_back(now);
        else if (now.digest != before.digest)
            byChange["other elements"].push_back(now);
    }
    if (!pairs.added.empty())
        byChange["new"] = pairs.added;
    if (!pairs.removed.empty())
        byChange["gone"] = pairs.removed;
    std::vector<std::string> phrases;
    phrases.reserve(byChange.size());
    for (const auto& [change, inputs] : byChange)
        phrases.push_back(formatted("input {}: {}", namesText(inputs), change));
    return phrases;
}

} // namespace

ProfileSetup ProfileSetup::of(const Model& model, const std::map<ValueId, Datum>& inputs, const RuntimeOptions& runtime,
                              int warmUp) {
    ProfileSetup setup{.settings = settingsOf(model, runtime, warmUp),
                       .machine =
                           formatted("{} with {}", processorName(), counted(QThread::idealThreadCount(), "CPU"))};
    for (const ValueId id : requiredInputs(model))
        setup.inputs.push_back(describeInput(model.value(id).name, inputs.at(id)));
    for (const Symbol& symbol : inputSymbols(model))
        if (const Dims& dims = inputs.at(symbol.input).tensor.dims; symbol.axis < std::ssize(dims))
            setup.sizes[symbol.name] = dims[symbol.axis];
    return setup;
}

std::string ProfileSetup::setting(const std::string& key) const {
    const auto found = settings.find(key);
    return found == settings.end() ? std::string() : found->second;
}

void requireSameSizes(const ProfileSetup& now, const ProfileSetup& before) {
    std::vector<std::string> earlier;
    std::vector<std::string> present;
    for (const auto& [name, size] : before.sizes) {
        if (const auto own = now.sizes.find(name); own != now.sizes.end() && own->second != size) {
            earlier.push_back(formatted("{}={}", name, size));
            present.push_back(formatted("{}={}", name, own->second));
        }
    }
    if (!earlier.empty())
        fail("The baseline was measured at {}, and this profile at {}. Times at other sizes cannot be compared.",
             joined(earlier, ", "), joined(present, ", "));
    for (const auto& [input, former] : pairInputs(now, before).nowAndBefore) {
        const bool isOtherLayout =
            hasChannelsMovedLast(input.dims, former.dims) || hasChannelsMovedLast(former.dims, input.dims);
        if (input.dims != former.dims && !isOtherLayout)
            fail("The input \"{}\" was {} in the baseline, and is {} now. Times at other sizes cannot be compared.",
                 input.name, dimsText(former.dims), dimsText(input.dims));
    }
}

std::vector<std::string> differencesBetween(const ProfileSetup& now, const ProfileSetup& before) {
    std::vector<std::string> phrases;
    if (now.isImported != before.isImported) {
        const auto state = [](const ProfileSetup& setup) { return setup.isImported ? "on" : "off"; };
        phrases.push_back(thenAndNow("the runtime's profiler", state(before), state(now)));
    }
    for (const auto& [key, earlier] : before.settings) {
        const std::string present = now.setting(key);
        if (present.empty() || present == earlier)
            continue;
        std::string name = key;
        std::ranges::replace(name, '_', ' ');
        const auto readable = [&key](const std::string& text) {
            return key == "threads" && text == "0" ? "one for each core" : text;
        };
        phrases.push_back(thenAndNow(name, readable(earlier), readable(present)));
    }
    if (!now.machine.empty() && !before.machine.empty() && now.machine != before.machine)
        phrases.push_back(thenAndNow("machine", before.machine, now.machine));
    phrases.append_range(inputDifferences(pairInputs(now, before)));
    return phrases;
}

} // namespace graft

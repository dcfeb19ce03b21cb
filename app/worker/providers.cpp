#include "app/worker/providers.h"

#include "app/worker/runtime_library.h"
#include "core/base/platform/shared_library.h"
#include "core/base/text.h"
#include "core/runtime/provider_names.h"
#include "core/runtime/runtime.h"

#include <QRegularExpression>

namespace graft {
namespace {

using ProviderOptions = std::unordered_map<std::string, std::string>;

struct ProviderPlugin {
    std::filesystem::path library;
    /// Going by its file's name.
    std::string title;
    bool isTried = false;
    /// Why it cannot be used, once it has been tried.
    std::string failure;
    /// The best first.
    std::vector<Ort::ConstEpDevice> devices;
};

std::vector<ProviderPlugin>& providerPlugins() {
    static std::vector<ProviderPlugin> plugins;
    return plugins;
}

/// As the runtime spells it, or empty if it has none such.
std::string builtInProvider(std::string_view wanted) {
    for (const std::string& name : Ort::GetAvailableProviders())
        if (isSameProvider(name, wanted))
            return name;
    return {};
}

/// Takes out the places in the runtime's source that its messages start with.
std::string plainCause(std::string_view message) {
    static const QRegularExpression place(
        R"(\S*/\S+\.(cc|h|cpp):\d+ ([^\n(]*\((?:[^()]|\([^()]*\))*\)( const)? )?|\[ONNXRuntimeError\] : \d+ : \w+ : )");
    return QString::fromUtf8(message).remove(place).simplified().toStdString();
}

void registerPlugin(ProviderPlugin& plugin) {
    if (std::exchange(plugin.isTried, true))
        return;
    const std::vector<Ort::ConstEpDevice> before = environment().GetEpDevices();
    try {
        // Some plugins take the name that they are registered under for their own.
        const std::string name = plugin.title + std::string(providerEnding);
        environment().RegisterExecutionProviderLibrary(name.c_str(), plugin.library.native());
    } catch (const Ort::Exception& error) {
        plugin.failure =
            formatted("Its plugin {} does not load: {}", plugin.library.string(), plainCause(error.what()));
        return;
    }
    const auto address = [](const Ort::ConstEpDevice& device) -> const OrtEpDevice* { return device; };
    for (const Ort::ConstEpDevice& device : environment().GetEpDevices())
        if (!std::ranges::contains(before, address(device), address))
            plugin.devices.push_back(device);
    // The runtime numbers the kinds of device in the order CPU, GPU, NPU.
    std::ranges::stable_sort(plugin.devices, std::greater(),
                             [](const Ort::ConstEpDevice& device) { return device.Device().Type(); });
    if (plugin.devices.empty())
        plugin.failure =
            formatted("Its plugin {} finds no device that it can use on this machine.", plugin.library.string());
}

/// Those of a runtime's own providers lie beside it under such names too.
bool isOwnLibrary(const ProviderPlugin& plugin) {
    return !builtInProvider(plugin.title).empty();
}

std::vector<std::string> usableProviders() {
    std::vector<std::string> titles;
    for (const std::string& name : Ort::GetAvailableProviders())
        titles.push_back(providerTitle(name));
    for (ProviderPlugin& plugin : providerPlugins()) {
        if (!isOwnLibrary(plugin))
            registerPlugin(plugin);
        for (const Ort::ConstEpDevice& device : plugin.devices)
            if (std::string title = providerTitle(device.EpName()); !std::ranges::contains(titles, title))
                titles.push_back(std::move(title));
    }
    std::ranges::stable_partition(titles, isCpuProvider);
    return titles;
}

void addDnnl(Ort::SessionOptions& options, const ProviderOptions& settings) {
    const OrtApi& api = Ort::GetApi();
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : settings) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
    }
    OrtDnnlProviderOptions* created = nullptr;
    Ort::ThrowOnError(api.CreateDnnlProviderOptions(&created));
    const std::unique_ptr<OrtDnnlProviderOptions, decltype(api.ReleaseDnnlProviderOptions)> dnnl(
        created, api.ReleaseDnnlProviderOptions);
    Ort::ThrowOnError(api.UpdateDnnlProviderOptions(created, keys.data(), values.data(), keys.size()));
    options.AppendExecutionProvider_Dnnl(*dnnl);
}

void addCuda(Ort::SessionOptions& options, const ProviderOptions& settings) {
    Ort::CUDAProviderOptions cuda;
    cuda.Update(settings);
    options.AppendExecutionProvider_CUDA_V2(*cuda);
}

/// The runtime's general call does not know CUDA, TensorRT and DNNL, which each have one of their own.
void addBuiltIn(Ort::SessionOptions& options, const std::string& name, const ProviderOptions& settings) {
    const std::string title = providerTitle(name);
    if (title == "CUDA") {
        addCuda(options, settings);
    } else if (title == "TensorRT") {
        Ort::TensorRTProviderOptions tensorRt;
        tensorRt.Update(settings);
        options.AppendExecutionProvider_TensorRT_V2(*tensorRt);
        // As its manual advises, CUDA on the same device takes what TensorRT leaves.
        ProviderOptions device;
        if (settings.contains("device_id"))
            device["device_id"] = settings.at("device_id");
        addCuda(options, device);
    } else if (title == "DNNL") {
        addDnnl(options, settings);
    } else if (title == "OpenVINO") {
        options.AppendExecutionProvider_OpenVINO_V2(settings);
    } else {
        options.AppendExecutionProvider(name, settings);
    }
}

void addPlugin(Ort::SessionOptions& options, const std::string& wanted, ProviderOptions settings) {
    const auto named = std::ranges::find_if(
        providerPlugins(), [&wanted](const ProviderPlugin& plugin) { return isSameProvider(plugin.title, wanted); });
    if (named != providerPlugins().end()) {
        registerPlugin(*named);
        if (!named->failure.empty())
            failToStartProvider(wanted, named->failure);
    } else if (const std::vector<std::string> titles = usableProviders();
               std::ranges::none_of(titles, std::bind_front(isSameProvider, wanted))) {
        throw SetupFailure(formatted("ONNX Runtime {} has no execution provider \"{}\". It has: {}. Choose a runtime "
                                     "that has it, with --runtime or in the toolbar.",
                                     runtimeBase().GetVersionString(), wanted, joined(titles, ", ")));
    }
    for (const ProviderPlugin& plugin : providerPlugins()) {
        for (const Ort::ConstEpDevice& device : plugin.devices) {
            if (!isSameProvider(device.EpName(), wanted) && !isSameProvider(plugin.title, wanted))
                continue;
            const std::filesystem::path npuBackend = plugin.library.parent_path() / libraryFileName("QnnHtp");
            if (plugin.title == "QNN" && !settings.contains("backend_type") && std::filesystem::exists(npuBackend))
                settings.try_emplace("backend_path", npuBackend.string());
            options.AppendExecutionProvider_V2(environment(), {device}, settings);
            return;
        }
    }
}

} // namespace

void setProviderPlugins(const std::vector<std::filesystem::path>& libraries) {
    for (const std::filesystem::path& library : libraries) {
        QString name = QString::fromStdString(libraryNameOf(library));
        name.remove("onnxruntime_providers_").remove("_plugin");
        providerPlugins().push_back({library, providerTitle(name.toStdString())});
    }
}

void listProviders(message::Reply& reply) {
    for (const std::string& title : usableProviders())
        reply.add_providers(title);
    for (const ProviderPlugin& plugin : providerPlugins())
        if (!plugin.failure.empty())
            reply.add_plugin_failures(formatted("{} cannot start. {}", plugin.title, plugin.failure));
}

void failToStartProvider(const std::string& provider, std::string_view cause) {
    throw SetupFailure(formatted("The provider {} cannot start. {}", providerTitle(provider), plainCause(cause)));
}

void addProvider(Ort::SessionOptions& options, const message::Model& model) {
    ProviderOptions settings;
    for (const message::Model::Setting& setting : model.provider_options())
        settings[setting.key()] = setting.value();
    if (const std::string name = builtInProvider(model.provider()); !name.empty())
        addBuiltIn(options, name, settings);
    else
        addPlugin(options, model.provider(), std::move(settings));
}

} // namespace graft

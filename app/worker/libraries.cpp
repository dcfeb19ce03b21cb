#include "app/worker/libraries.h"

#include "app/worker/values.h"
#include "core/base/error.h"

#include <QCborArray>

#include <dlfcn.h>

namespace graft {
using namespace Qt::StringLiterals;

namespace {

struct Domain {
    std::string name;
    std::vector<const OrtCustomOp*> ops;
    auto operator<=>(const Domain&) const = default;
};

/// The runtime has no call that lists what a library registered, so Graft listens to the library's calls.
struct Overheard {
    std::map<const OrtCustomOpDomain*, Domain> domains;
    std::vector<const OrtCustomOpDomain*> added;
    std::uint32_t newestVersion = 0;
};

Overheard& overheard() {
    static Overheard calls;
    return calls;
}

const OrtApiBase& realBase() {
    static const OrtApiBase& base = *reinterpret_cast<decltype(&OrtGetApiBase)>(::dlsym(RTLD_NEXT, "OrtGetApiBase"))();
    return base;
}

const OrtApi& realApi() {
    return *realBase().GetApi(ORT_API_VERSION);
}

const OrtApi* listeningApi(std::uint32_t version) noexcept {
    static const OrtApi listening = [] {
        OrtApi api = realApi();
        api.CreateCustomOpDomain = [](const char* name, OrtCustomOpDomain** domain) noexcept {
            OrtStatus* status = realApi().CreateCustomOpDomain(name, domain);
            overheard().domains[*domain] = {name};
            return status;
        };
        api.CustomOpDomain_Add = [](OrtCustomOpDomain* domain, const OrtCustomOp* op) noexcept {
            overheard().domains[domain].ops.push_back(op);
            return realApi().CustomOpDomain_Add(domain, op);
        };
        api.AddCustomOpDomain = [](OrtSessionOptions* options, OrtCustomOpDomain* domain) noexcept {
            overheard().added.push_back(domain);
            return realApi().AddCustomOpDomain(options, domain);
        };
        return api;
    }();
    // The runtime would give null for a newer version, on which most libraries crash before they could be told apart.
    overheard().newestVersion = std::max(overheard().newestVersion, version);
    return &listening;
}

void requireVersion(std::uint32_t version) {
    if (version > ORT_API_VERSION)
        fail("It needs version {} of ONNX Runtime's API, and Graft's runtime, {}, has {}. Build it against the headers "
             "of that runtime or of an older one.",
             version, realBase().GetVersionString(), ORT_API_VERSION);
}

void* openLibrary(const std::filesystem::path& path) {
    void* handle = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle)
        return handle;
    std::string cause = ::dlerror();
    if (const std::string own = path.string() + ": "; cause.starts_with(own))
        cause.erase(0, own.size());
    if (cause.contains("undefined symbol: Py") || cause.contains("undefined symbol: _Py"))
        fail("It is built as a Python module, and works only inside Python ({}). Get a plain build of it. For "
             "onnxruntime-extensions that is libortextensions.so, from the NuGet package "
             "Microsoft.ML.OnnxRuntime.Extensions or from its source.",
             cause);
    fail("It is no shared library that this machine can load: {}.", cause);
}

struct Library {
    explicit Library(const std::filesystem::path& path) {
        overheard() = {};
        void* handle = openLibrary(path);
        const auto entry = reinterpret_cast<RegisterCustomOpsFn>(::dlsym(handle, "RegisterCustomOps"));
        if (!entry)
            fail("It exports no function RegisterCustomOps, so it is no custom-op library of ONNX Runtime.");
        requireVersion(overheard().newestVersion);
        const Ort::Status status(entry(options, OrtGetApiBase()));
        requireVersion(overheard().newestVersion);
        if (!status.IsOK())
            fail("Its RegisterCustomOps failed: {}", status.GetErrorMessage());
        for (const OrtCustomOpDomain* domain : overheard().added)
            for (const OrtCustomOp* op : domains.emplace_back(overheard().domains[domain]).ops)
                requireVersion(op->version);
        if (const auto declare = reinterpret_cast<const char* (*)()>(::dlsym(handle, "GraftDeclarations")))
            declarations = declare();
    }

    /// A library may tie the life of its ops to the options that it was given.
    Ort::SessionOptions options;
    std::vector<Domain> domains;
    std::string declarations;
};

const Library& libraryAt(const std::filesystem::path& path) {
    static std::map<std::filesystem::path, Library> loaded;
    return loaded.try_emplace(path, path).first->second;
}

// An older OrtCustomOp is a shorter structure. These are the versions that its later fields came with.
constexpr std::uint32_t characteristicsSince = 8;
constexpr std::uint32_t variadicsSince = 14;
constexpr std::uint32_t statusesSince = 16;
constexpr std::uint32_t shapesAndVersionsSince = 17;

QCborArray describeParameters(const OrtCustomOp* op, bool ofInputs) {
    const auto characteristic = op->version < characteristicsSince ? nullptr
                                : ofInputs                         ? op->GetInputCharacteristic
                                                                   : op->GetOutputCharacteristic;
    QCborArray parameters;
    for (std::size_t slot = 0; slot < (ofInputs ? op->GetInputTypeCount : op->GetOutputTypeCount)(op); ++slot) {
        const auto arity = characteristic ? characteristic(op, slot) : INPUT_OUTPUT_REQUIRED;
        QCborMap parameter{{"type"_L1, fromRuntimeType((ofInputs ? op->GetInputType : op->GetOutputType)(op, slot))},
                           {"optional"_L1, arity == INPUT_OUTPUT_OPTIONAL}};
        if (arity == INPUT_OUTPUT_VARIADIC && op->version >= variadicsSince) {
            parameter["fewest"_L1] = (ofInputs ? op->GetVariadicInputMinArity : op->GetVariadicOutputMinArity)(op);
            parameter["homogeneous"_L1] =
                (ofInputs ? op->GetVariadicInputHomogeneity : op->GetVariadicOutputHomogeneity)(op) != 0;
        }
        parameters.append(parameter);
    }
    return parameters;
}

QCborMap describeOp(const std::string& domain, const OrtCustomOp* op) {
    const char* provider = op->GetExecutionProviderType ? op->GetExecutionProviderType(op) : nullptr;
    const bool isRecent = op->version >= shapesAndVersionsSince;
    return {{"domain"_L1, asCbor(domain)},
            {"name"_L1, asCbor(op->GetName(op))},
            {"api"_L1, static_cast<qint64>(op->version)},
            {"provider"_L1, asCbor(provider ? provider : "CPUExecutionProvider")},
            {"since"_L1, isRecent && op->GetStartVersion ? op->GetStartVersion(op) : 1},
            {"v2"_L1, op->version >= statusesSince && !op->KernelCompute},
            {"shapes"_L1, isRecent && op->InferOutputShapeFn},
            {"inputs"_L1, describeParameters(op, true)},
            {"outputs"_L1, describeParameters(op, false)}};
}

} // namespace

QCborMap describeLibrary(const std::filesystem::path& path) {
    const Library& library = libraryAt(path);
    QCborArray ops;
    for (const Domain& domain : library.domains)
        for (const OrtCustomOp* op : domain.ops)
            ops.append(describeOp(domain.name, op));
    return {{"ops"_L1, ops}, {"declarations"_L1, asCbor(library.declarations)}};
}

void addCustomOps(Ort::SessionOptions& options, const RunRequest& request) {
    // The runtime takes a domain only once, so those of all libraries are joined. Each op costs every step some time.
    std::map<std::string, std::vector<const OrtCustomOp*>> wanted;
    for (const std::filesystem::path& path : request.plugins) {
        try {
            for (const Domain& domain : libraryAt(path).domains)
                for (const OrtCustomOp* op : domain.ops)
                    if (request.model.contains(op->GetName(op)))
                        wanted[domain.name].push_back(op);
        } catch (const Error& error) {
            fail("Cannot load the plugin {}. {}", path.string(), error.what());
        }
    }
    // A domain must outlive its sessions.
    static std::map<Domain, Ort::CustomOpDomain> made;
    for (const auto& [name, ops] : wanted) {
        const auto [domain, isNew] = made.try_emplace({name, ops}, name.c_str());
        for (const OrtCustomOp* op : isNew ? std::span(ops) : std::span<const OrtCustomOp* const>())
            domain->second.Add(op);
        options.Add(domain->second);
    }
}

} // namespace graft

/// In place of the runtime's, for libraries that are linked to the runtime and do not use the one that they are given.
const OrtApiBase* OrtGetApiBase() noexcept {
    static const OrtApiBase base{graft::listeningApi, graft::realBase().GetVersionString};
    return &base;
}

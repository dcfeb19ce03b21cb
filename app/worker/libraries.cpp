#include "app/worker/libraries.h"

#include "app/worker/runtime_library.h"
#include "app/worker/values.h"
#include "core/base/error.h"
#include "core/base/platform/shared_library.h"
#include "core/base/text.h"

#include <map>

namespace graft {
namespace {

struct Domain {
    std::string name;
    std::vector<const OrtCustomOp*> ops;
    auto operator<=>(const Domain&) const = default;
};

/// The runtime has no call that lists what a library registered, so Graft listens to the library's calls.
struct RecordedCalls {
    std::map<const OrtCustomOpDomain*, Domain> domains;
    std::vector<const OrtCustomOpDomain*> added;
    std::uint32_t newestVersion = 0;
};

RecordedCalls& recordedCalls() {
    static RecordedCalls calls;
    return calls;
}

const OrtApi& realApi() {
    return *runtimeBase().GetApi(ORT_API_VERSION);
}

/// A newer runtime's table goes on beyond that of Graft's headers.
struct GrownApi {
    static constexpr std::size_t maxNewer = 1024;

    OrtApi known;
    std::array<const void*, maxNewer> newer{};
};

/// The table does not tell its length. It ends before the first entry that points out of the runtime's library.
GrownApi copyOfApi() {
    GrownApi copy{realApi()};
    const auto* entry = reinterpret_cast<const void* const*>(&realApi() + 1);
    for (const void*& slot : copy.newer) {
        if (!SharedLibrary::holdsBoth(&realApi(), static_cast<const void*>(entry)) ||
            (*entry && !SharedLibrary::holdsBoth(&realApi(), *entry)))
            break;
        slot = *entry++;
    }
    return copy;
}

/// The API of release 1.N has the version N. Asking the runtime for one that it lacks would make it print a complaint.
std::uint32_t apiVersion() {
    const std::vector<std::string_view> numbers = splitList(runtimeBase().GetVersionString(), '.');
    return numbers.size() > 1 ? parseNumber<std::uint32_t>(numbers[1]).value_or(ORT_API_VERSION) : ORT_API_VERSION;
}

const OrtApi* listeningApi(std::uint32_t version) noexcept {
    static const GrownApi listening = [] {
        GrownApi grown = apiVersion() > ORT_API_VERSION ? copyOfApi() : GrownApi{realApi()};
        OrtApi& api = grown.known;
        api.CreateCustomOpDomain = [](const char* name, OrtCustomOpDomain** domain) noexcept {
            OrtStatus* status = realApi().CreateCustomOpDomain(name, domain);
            recordedCalls().domains[*domain] = {name};
            return status;
        };
        api.CustomOpDomain_Add = [](OrtCustomOpDomain* domain, const OrtCustomOp* op) noexcept {
            recordedCalls().domains[domain].ops.push_back(op);
            return realApi().CustomOpDomain_Add(domain, op);
        };
        api.AddCustomOpDomain = [](OrtSessionOptions* options, OrtCustomOpDomain* domain) noexcept {
            recordedCalls().added.push_back(domain);
            return realApi().AddCustomOpDomain(options, domain);
        };
        return grown;
    }();
    // The runtime would give null for a newer version, on which most libraries crash before they could be told apart.
    recordedCalls().newestVersion = std::max(recordedCalls().newestVersion, version);
    return &listening.known;
}

void requireVersion(std::uint32_t version) {
    if (version > apiVersion())
        fail("It needs version {} of ONNX Runtime's API, and Graft's runtime, {}, has {}. Build it against the headers "
             "of that runtime or of an older one.",
             version, runtimeBase().GetVersionString(), apiVersion());
}

SharedLibrary openLibrary(const std::filesystem::path& path) {
    const auto opened = SharedLibrary::open(path);
    if (opened)
        return *opened;
    const std::string& cause = opened.error();
    if (cause.contains("undefined symbol: Py") || cause.contains("undefined symbol: _Py"))
        fail("It is built as a Python module, and works only inside Python ({}). Get a plain build of it. For "
             "onnxruntime-extensions that is libortextensions.so, from the NuGet package "
             "Microsoft.ML.OnnxRuntime.Extensions or from its source.",
             cause);
    fail("It is no shared library that this machine can load: {}.", cause);
}

struct Library {
    explicit Library(const std::filesystem::path& path) {
        recordedCalls() = {};
        const SharedLibrary file = openLibrary(path);
        const auto entry = file.find<std::remove_pointer_t<RegisterCustomOpsFn>>("RegisterCustomOps");
        if (!entry)
            fail("It exports no function RegisterCustomOps, so it is no custom-op library of ONNX Runtime.");
        requireVersion(recordedCalls().newestVersion);
        const Ort::Status status(entry(options, OrtGetApiBase()));
        requireVersion(recordedCalls().newestVersion);
        if (!status.IsOK())
            fail("Its RegisterCustomOps failed: {}", status.GetErrorMessage());
        for (const OrtCustomOpDomain* domain : recordedCalls().added)
            for (const OrtCustomOp* op : domains.emplace_back(recordedCalls().domains[domain]).ops)
                requireVersion(op->version);
        if (const auto declare = file.find<const char*()>("GraftDeclarations"))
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

/// The callbacks of an OrtCustomOp for its inputs, or those for its outputs. Null where the op is too old for one.
struct ParameterCallbacks {
    decltype(OrtCustomOp::GetInputTypeCount) count = nullptr;
    decltype(OrtCustomOp::GetInputType) type = nullptr;
    decltype(OrtCustomOp::GetInputCharacteristic) characteristic = nullptr;
    decltype(OrtCustomOp::GetVariadicInputMinArity) minArity = nullptr;
    decltype(OrtCustomOp::GetVariadicInputHomogeneity) homogeneity = nullptr;
};

ParameterCallbacks callbacksOf(const OrtCustomOp* op, bool ofInputs) {
    ParameterCallbacks callbacks;
    callbacks.count = ofInputs ? op->GetInputTypeCount : op->GetOutputTypeCount;
    callbacks.type = ofInputs ? op->GetInputType : op->GetOutputType;
    if (op->version >= characteristicsSince)
        callbacks.characteristic = ofInputs ? op->GetInputCharacteristic : op->GetOutputCharacteristic;
    if (op->version >= variadicsSince) {
        callbacks.minArity = ofInputs ? op->GetVariadicInputMinArity : op->GetVariadicOutputMinArity;
        callbacks.homogeneity = ofInputs ? op->GetVariadicInputHomogeneity : op->GetVariadicOutputHomogeneity;
    }
    return callbacks;
}

void describeParameters(const OrtCustomOp* op, const ParameterCallbacks& callbacks,
                        google::protobuf::RepeatedPtrField<message::CustomOp::Parameter>& into) {
    for (std::size_t slot = 0; slot < callbacks.count(op); ++slot) {
        const auto arity = callbacks.characteristic ? callbacks.characteristic(op, slot) : INPUT_OUTPUT_REQUIRED;
        message::CustomOp::Parameter& parameter = *into.Add();
        parameter.set_element_type(fromRuntimeType(callbacks.type(op, slot)));
        parameter.set_is_optional(arity == INPUT_OUTPUT_OPTIONAL);
        if (arity == INPUT_OUTPUT_VARIADIC && callbacks.minArity && callbacks.homogeneity) {
            parameter.set_is_variadic(true);
            parameter.set_min_count(callbacks.minArity(op));
            parameter.set_is_homogeneous(callbacks.homogeneity(op) != 0);
        }
    }
}

void describeOp(const std::string& domain, const OrtCustomOp* op, message::CustomOp& into) {
    const char* provider = op->GetExecutionProviderType ? op->GetExecutionProviderType(op) : nullptr;
    const bool isRecent = op->version >= shapesAndVersionsSince;
    into.set_domain(domain);
    into.set_name(op->GetName(op));
    into.set_api_version(static_cast<int>(op->version));
    into.set_provider(provider ? provider : "CPUExecutionProvider");
    into.set_since_version(isRecent && op->GetStartVersion ? op->GetStartVersion(op) : 1);
    into.set_is_v2(op->version >= statusesSince && !op->KernelCompute);
    into.set_infers_shapes(isRecent && op->InferOutputShapeFn);
    describeParameters(op, callbacksOf(op, true), *into.mutable_inputs());
    describeParameters(op, callbacksOf(op, false), *into.mutable_outputs());
}

} // namespace

void describeLibrary(const std::filesystem::path& path, message::Reply& reply) {
    const Library& library = libraryAt(path);
    for (const Domain& domain : library.domains)
        for (const OrtCustomOp* op : domain.ops)
            describeOp(domain.name, op, *reply.add_custom_ops());
    reply.set_declarations(library.declarations);
}

void addCustomOps(Ort::SessionOptions& options, const message::Model& model) {
    // The runtime takes a domain only once, so those of all libraries are joined. Each op costs every step some time.
    std::map<std::string, std::vector<const OrtCustomOp*>> wanted;
    for (const std::string& path : model.libraries()) {
        try {
            for (const Domain& domain : libraryAt(path).domains)
                for (const OrtCustomOp* op : domain.ops)
                    if (model.proto().contains(op->GetName(op)))
                        wanted[domain.name].push_back(op);
        } catch (const Error& error) {
            fail("Cannot load the plugin {}. {}", path, error.what());
        }
    }
    // A domain must outlive its sessions.
    static std::map<Domain, Ort::CustomOpDomain> made;
    for (const auto& [name, ops] : wanted) {
        const auto [domain, isNew] = made.try_emplace({name, ops}, name.c_str());
        if (isNew) {
            for (const OrtCustomOp* op : ops)
                domain->second.Add(op);
        }
        options.Add(domain->second);
    }
}

} // namespace graft

/// In place of the runtime's, for libraries that are linked to the runtime and do not use the one that they are given.
const OrtApiBase* OrtGetApiBase() noexcept {
    static const OrtApiBase base{graft::listeningApi,
                                 []() noexcept { return graft::runtimeBase().GetVersionString(); }};
    return &base;
}

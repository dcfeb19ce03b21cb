// Writes a custom-op library for Graft and for plain ONNX Runtime. Graft's docs/plugins.md is the guide.
#pragma once

#include "graft/op_def_builder.h"
#include "graft/plugin_detail.h"

#include <deque>
#include <memory>

namespace graft::plugin {

/// The attributes of the node that a kernel is made for. Each is the node's own, else the declared default; with
/// neither, asking for it throws. It lasts only as long as the kernel's constructor.
class Attributes {
public:
    Attributes(const OrtKernelInfo* info, const detail::Signature& signature) : m_info(info), m_signature(signature) {}

    std::int64_t integer(const char* name) const { return one<std::int64_t>(name); }
    float number(const char* name) const { return one<float>(name); }
    std::vector<std::int64_t> integers(const char* name) const { return many<std::int64_t>(name); }
    std::vector<float> numbers(const char* name) const { return many<float>(name); }
    std::string text(const char* name) const {
        try {
            return m_info.GetAttribute<std::string>(name);
        } catch (const Ort::Exception&) {
            return detail::trimmed(defaultOf(name), "'\"");
        }
    }

    /// The runtime's own view, for tensors, optional attributes and constant inputs.
    Ort::ConstKernelInfo info() const { return m_info; }

private:
    const std::string& defaultOf(const char* name) const {
        const auto found = m_signature.defaults.find(name);
        if (found == m_signature.defaults.end())
            throw std::invalid_argument(m_signature.name + " needs the attribute \"" + name + "\".");
        return found->second;
    }

    template <class Number>
    Number one(const char* name) const {
        try {
            return m_info.GetAttribute<Number>(name);
        } catch (const Ort::Exception&) {
            return detail::numberOf<Number>(defaultOf(name));
        }
    }

    template <class Number>
    std::vector<Number> many(const char* name) const {
        try {
            return m_info.GetAttributes<Number>(name);
        } catch (const Ort::Exception&) {
            const std::vector<std::string> items = detail::itemsOf(defaultOf(name));
            std::vector<Number> numbers(items.size());
            std::transform(items.begin(), items.end(), numbers.begin(), detail::numberOf<Number>);
            return numbers;
        }
    }

    Ort::ConstKernelInfo m_info;
    const detail::Signature& m_signature;
};

/// The ops of one library.
class Plugin {
public:
    /// `Kernel` is made for each node, from `const Attributes&`, and has `void compute(Ort::KernelContext&)`, which
    /// several threads may call at once. What either throws becomes the run's error.
    template <class Kernel>
    void add(const OpDefBuilder& op) {
        add(op, [](const OrtKernelInfo* info, const detail::Signature& signature) -> detail::Compute {
            return [kernel = std::make_shared<Kernel>(Attributes(info, signature))](Ort::KernelContext& context) {
                kernel->compute(context);
            };
        });
    }

    // For GRAFT_PLUGIN.

    explicit Plugin(void (*declare)(Plugin&)) { declare(*this); }
    const char* declarations() const { return m_declarations.c_str(); }
    void addTo(OrtSessionOptions* options) const {
        for (const auto& [name, domain] : m_domains)
            Ort::ThrowOnError(Ort::GetApi().AddCustomOpDomain(options, domain));
    }

private:
    static detail::Signature signatureOf(const OpDefBuilder& op, std::string name) {
        detail::Signature signature;
        signature.name = std::move(name);
        signature.sinceVersion = op.m_sinceVersion;
        for (const std::string wanted : {"attr", "input", "output"}) {
            for (const auto& [keyword, rest] : op.m_lines) {
                if (keyword != wanted)
                    continue;
                const std::size_t colon = rest.find(':');
                if (colon == std::string::npos)
                    throw std::invalid_argument("\"" + rest + "\" should start with a name and a colon.");
                const std::string own = detail::trimmed(rest.substr(0, colon));
                const std::string spec = detail::trimmed(rest.substr(colon + 1));
                if (keyword == "attr")
                    signature.addAttribute(own, spec);
                else
                    (keyword == "input" ? signature.inputs : signature.outputs)
                        .push_back(signature.parameter(own, spec));
            }
        }
        return signature;
    }

    void add(const OpDefBuilder& op, const detail::KernelMaker& make) {
        m_declarations += "op " + op.m_name + " " + std::to_string(op.m_sinceVersion) + "\n";
        for (const auto& [keyword, rest] : op.m_lines)
            m_declarations.append(keyword).append(" ").append(rest).append("\n");
        const std::size_t split = op.m_name.rfind("::");
        const std::string domainName = split == std::string::npos ? "" : op.m_name.substr(0, split);
        const detail::Signature signature =
            signatureOf(op, op.m_name.substr(split == std::string::npos ? 0 : split + 2));

        // The runtime's ABI has no type variables, so each choice of types is an op of its own.
        std::vector<std::map<std::string, ONNXTensorElementDataType>> choices(1);
        for (const auto& [variable, types] : signature.variables) {
            for (auto choice : std::exchange(choices, {})) {
                for (const ONNXTensorElementDataType type : types) {
                    choice[variable] = type;
                    choices.push_back(choice);
                }
            }
        }
        // Never released, since the runtime may be gone before this library is.
        OrtCustomOpDomain*& domain = m_domains[domainName];
        if (!domain)
            Ort::ThrowOnError(Ort::GetApi().CreateCustomOpDomain(domainName.c_str(), &domain));
        for (const auto& choice : choices)
            Ort::ThrowOnError(Ort::GetApi().CustomOpDomain_Add(domain, &m_ops.emplace_back(signature, choice, make)));
    }

    std::string m_declarations;
    std::deque<detail::TypedOp> m_ops;
    std::map<std::string, OrtCustomOpDomain*> m_domains;
};

} // namespace graft::plugin

/// Starts the one function of a library that adds its ops: `GRAFT_PLUGIN(plugin) { plugin.add<Kernel>(op); }`.
/// It exports RegisterCustomOps for the runtime, and GraftDeclarations, which Graft calls after that.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter's name
#define GRAFT_PLUGIN(name)                                                                                             \
    static void graftAddOps(::graft::plugin::Plugin&);                                                                 \
    static const ::graft::plugin::Plugin& graftPlugin() {                                                              \
        static const ::graft::plugin::Plugin made(graftAddOps);                                                        \
        return made;                                                                                                   \
    }                                                                                                                  \
    extern "C" __attribute__((visibility("default"))) OrtStatus* RegisterCustomOps(OrtSessionOptions* options,         \
                                                                                   const OrtApiBase* base) {           \
        const OrtApi* api = base->GetApi(ORT_API_VERSION);                                                             \
        if (!api)                                                                                                      \
            return base->GetApi(1)->CreateStatus(ORT_FAIL, "This plugin was built for a newer ONNX Runtime.");         \
        Ort::InitApi(api);                                                                                             \
        return ::graft::plugin::detail::statusOf([options] { graftPlugin().addTo(options); });                         \
    }                                                                                                                  \
    extern "C" __attribute__((visibility("default"))) const char* GraftDeclarations() {                                \
        return graftPlugin().declarations();                                                                           \
    }                                                                                                                  \
    static void graftAddOps(::graft::plugin::Plugin& name)
// NOLINTEND(bugprone-macro-parentheses)

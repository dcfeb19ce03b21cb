// How graft/plugin.h turns a declaration into OrtCustomOp structures. Nothing here is for a plugin's own use.
#pragma once

// A plugin gets the runtime's functions from whichever process loads it, and links nothing of it.
#ifndef ORT_API_MANUAL_INIT
#define ORT_API_MANUAL_INIT
#endif
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <locale>
#include <map>
#include <sstream>
#include <stdexcept>

namespace graft::plugin::detail {

inline std::string trimmed(const std::string& text, const char* margin = " \t") {
    const std::size_t first = text.find_first_not_of(margin);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(margin) + 1 - first);
}

/// Of "a", "[a, b]" or "{'a', 'b'}".
inline std::vector<std::string> itemsOf(const std::string& text) {
    std::vector<std::string> items;
    std::istringstream list(trimmed(text, " \t[]{}"));
    for (std::string item; std::getline(list, item, ',');)
        items.push_back(trimmed(item, " \t'\""));
    return items;
}

inline std::string lowerCase(std::string text) {
    for (char& character : text)
        character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    return text;
}

template <class Number>
Number numberOf(const std::string& text) {
    std::istringstream digits(lowerCase(text) == "true" ? "1" : text);
    digits.imbue(std::locale::classic());
    Number number{};
    digits >> number;
    return number;
}

using Types = std::vector<ONNXTensorElementDataType>;

/// Of a type's name, a set of them, or a word for many.
inline Types typesOf(const std::string& spec) {
    // By ONNX's numbers, each with its other name.
    static const std::vector<std::pair<std::string, std::string>> names{{"any", "type"},
                                                                        {"float", "float32"},
                                                                        {"uint8", ""},
                                                                        {"int8", ""},
                                                                        {"uint16", ""},
                                                                        {"int16", ""},
                                                                        {"int32", ""},
                                                                        {"int64", ""},
                                                                        {"string", ""},
                                                                        {"bool", ""},
                                                                        {"half", "float16"},
                                                                        {"double", "float64"},
                                                                        {"uint32", ""},
                                                                        {"uint64", ""},
                                                                        {"complex64", ""},
                                                                        {"complex128", ""},
                                                                        {"bfloat16", ""},
                                                                        {"float8e4m3fn", "float8_e4m3fn"},
                                                                        {"float8e4m3fnuz", "float8_e4m3fnuz"},
                                                                        {"float8e5m2", "float8_e5m2"},
                                                                        {"float8e5m2fnuz", "float8_e5m2fnuz"},
                                                                        {"uint4", ""},
                                                                        {"int4", ""}};
    const char* numbers = "float, double, half, bfloat16, int8, int16, int32, int64, uint8, uint16, uint32, uint64";
    Types types;
    const std::string listed = spec == "numbertype" ? numbers : lowerCase(spec);
    for (const std::string& name : itemsOf(listed)) {
        const auto found = std::find_if(names.begin(), names.end(), [&name](const auto& each) {
            return each.first == name || each.second == name;
        });
        if (found == names.end())
            throw std::invalid_argument("\"" + name + "\" is neither an element type nor a declared type variable.");
        types.push_back(static_cast<ONNXTensorElementDataType>(found - names.begin()));
    }
    return types;
}

struct Parameter {
    /// Parameters with the same have one type.
    std::string variable;
    OrtCustomOpInputOutputCharacteristic arity = INPUT_OUTPUT_REQUIRED;
    int fewest = 1;
    bool isHomogeneous = false;
};

/// What the runtime and the kernels need of a declaration.
struct Signature {
    std::string name;
    int sinceVersion = 1;
    std::vector<Parameter> inputs;
    std::vector<Parameter> outputs;
    std::map<std::string, Types> variables;
    std::map<std::string, std::string> defaults;
    std::map<std::string, int> minimums;

    void addAttribute(const std::string& attribute, const std::string& spec) {
        if (spec == "type" || spec == "numbertype" || (spec[0] == '{' && spec.find_first_of("'\"") == spec.npos)) {
            variables[attribute] = typesOf(spec);
            return;
        }
        const std::size_t afterChoices = spec[0] == '{' ? spec.find('}') : 0;
        const std::size_t equals = spec.find('=', afterChoices);
        const bool hasMinimum = equals != spec.npos && equals > 0 && spec[equals - 1] == '>';
        if (hasMinimum)
            minimums[attribute] = numberOf<int>(spec.substr(equals + 1));
        if (const std::size_t start = hasMinimum ? spec.find('=', equals + 1) : equals; start != spec.npos)
            defaults[attribute] = trimmed(spec.substr(start + 1));
    }

    Parameter parameter(const std::string& own, std::string spec) {
        Parameter result;
        if (const std::string word = "optional "; spec.compare(0, word.size(), word) == 0) {
            result.arity = INPUT_OUTPUT_OPTIONAL;
            spec = trimmed(spec.substr(word.size()));
        } else if (const std::size_t star = spec.find('*'); star != spec.npos) {
            result.arity = INPUT_OUTPUT_VARIADIC;
            result.fewest = minimums.emplace(trimmed(spec.substr(0, star)), 1).first->second;
            spec = trimmed(spec.substr(star + 1));
        }
        result.isHomogeneous = variables.count(spec) > 0;
        result.variable = result.isHomogeneous ? spec : own;
        if (!result.isHomogeneous)
            variables[own] = typesOf(spec);
        return result;
    }
};

/// No exception may cross into the runtime, which another compiler may have built.
template <class Work>
OrtStatus* statusOf(const Work& work) noexcept {
    try {
        work();
        return nullptr;
    } catch (const std::exception& error) {
        return Ort::GetApi().CreateStatus(ORT_FAIL, error.what());
    } catch (...) {
        return Ort::GetApi().CreateStatus(ORT_FAIL, "A plugin threw something that is no std::exception.");
    }
}

using Compute = std::function<void(Ort::KernelContext&)>;
using KernelMaker = std::function<Compute(const OrtKernelInfo*, const Signature&)>;

/// An op with one type for each of its variables.
class TypedOp : public OrtCustomOp {
public:
    TypedOp(Signature signature, std::map<std::string, ONNXTensorElementDataType> types, KernelMaker make)
        : OrtCustomOp{}, m_signature(std::move(signature)), m_types(std::move(types)), m_make(std::move(make)) {
        using Op = const OrtCustomOp*;
        version = ORT_API_VERSION;
        GetName = [](Op op) { return of(op).name.c_str(); };
        GetExecutionProviderType = [](Op) -> const char* { return nullptr; };
        GetStartVersion = [](Op op) { return of(op).sinceVersion; };
        GetInputMemoryType = [](Op, std::size_t) { return OrtMemTypeDefault; };
        GetInputTypeCount = [](Op op) { return of(op).inputs.size(); };
        GetOutputTypeCount = [](Op op) { return of(op).outputs.size(); };
        GetInputType = [](Op op, std::size_t slot) { return self(op).m_types.at(of(op).inputs.at(slot).variable); };
        GetOutputType = [](Op op, std::size_t slot) { return self(op).m_types.at(of(op).outputs.at(slot).variable); };
        GetInputCharacteristic = [](Op op, std::size_t slot) { return of(op).inputs.at(slot).arity; };
        GetOutputCharacteristic = [](Op op, std::size_t slot) { return of(op).outputs.at(slot).arity; };
        GetVariadicInputMinArity = [](Op op) { return of(op).inputs.back().fewest; };
        GetVariadicOutputMinArity = [](Op op) { return of(op).outputs.back().fewest; };
        GetVariadicInputHomogeneity = [](Op op) { return of(op).inputs.back().isHomogeneous ? 1 : 0; };
        GetVariadicOutputHomogeneity = [](Op op) { return of(op).outputs.back().isHomogeneous ? 1 : 0; };
        CreateKernelV2 = [](Op op, const OrtApi*, const OrtKernelInfo* info, void** kernel) {
            return statusOf([&] { *kernel = new Compute(self(op).m_make(info, of(op))); });
        };
        KernelComputeV2 = [](void* kernel, OrtKernelContext* raw) {
            Ort::KernelContext context(raw);
            return statusOf([&] { (*static_cast<Compute*>(kernel))(context); });
        };
        KernelDestroy = [](void* kernel) { delete static_cast<Compute*>(kernel); };
    }

private:
    static const TypedOp& self(const OrtCustomOp* op) { return *static_cast<const TypedOp*>(op); }
    static const Signature& of(const OrtCustomOp* op) { return self(op).m_signature; }

    Signature m_signature;
    std::map<std::string, ONNXTensorElementDataType> m_types;
    KernelMaker m_make;
};

} // namespace graft::plugin::detail

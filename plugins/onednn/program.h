#pragma once

#include "plugins/onednn/threads.h"

#include <mutex>
#include <optional>

namespace graft::onednn {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;
using Type = dnnl::memory::data_type;

std::int64_t productOf(const Dims& dims, std::size_t from = 0, std::size_t to = SIZE_MAX);
/// Row-major.
Layout plain(const Dims& dims, Type type = Type::f32);
/// For oneDNN to choose.
Layout anyLayout(const Dims& dims, Type type);

/// The primitives that compute one node for one set of input shapes, with the reorders around them.
class Program {
public:
    /// Constant inputs as the primitives want them, by slot. The programs of one node share them.
    using Weights = std::multimap<std::size_t, dnnl::memory>;

    Program(std::vector<bool> isConstant, Weights& weights) : m_isConstant(std::move(isConstant)), m_weights(weights) {}

    /// The shape of the node's output. With no steps added, it is filled with zeros.
    Dims shape;
    /// Writes the output before the primitives add to it.
    std::function<void(const Ort::KernelContext&, float*)> prefill;

    bool isConstant(std::size_t slot) const { return m_isConstant[slot]; }
    /// The node's input, which lies as `given`, in the layout `wanted`.
    dnnl::memory input(std::size_t slot, const Layout& given, const Layout& wanted);
    /// The primitive, which must leave its scratch memory to its user, writes the node's output, which lies as `given`.
    void compute(const dnnl::primitive_desc& primitive, std::unordered_map<int, dnnl::memory> arguments,
                 const Layout& given);

    void run(const Ort::KernelContext& context, dnnl::stream& stream);

private:
    struct Step {
        dnnl::primitive primitive;
        std::unordered_map<int, dnnl::memory> arguments;
    };

    static Step reorder(const dnnl::memory& from, const dnnl::memory& to);
    dnnl::memory temporary(const Layout& layout);

    std::vector<bool> m_isConstant;
    Weights& m_weights;
    std::vector<std::pair<std::size_t, dnnl::memory>> m_inputs;
    dnnl::memory m_output;
    /// By their place in the thread's scratch memory.
    std::vector<std::pair<std::size_t, dnnl::memory>> m_temporaries;
    std::size_t m_scratchSize = 0;
    /// Run once, each with the slot whose weights it makes.
    std::vector<std::pair<std::size_t, Step>> m_preparations;
    std::vector<Step> m_steps;
};

/// A kernel that makes a Program for each new set of input shapes.
class CachingKernel {
public:
    /// None for an absent input.
    using Shapes = std::vector<std::optional<Dims>>;

    explicit CachingKernel(const plugin::Attributes& attributes);
    virtual ~CachingKernel() = default;
    void compute(Ort::KernelContext& context);

protected:
    virtual void plan(const Shapes& shapes, Program& program) const = 0;
    static const Dims& required(const Shapes& shapes, std::size_t slot);
    static bool has(const Shapes& shapes, std::size_t slot) { return slot < shapes.size() && shapes[slot]; }

    /// What the primitive computes in.
    Type type() const { return m_type; }
    /// With `first`, then the node's activation.
    dnnl::primitive_attr settings(dnnl::post_ops first = {}) const;

private:
    Type m_type;
    int m_threads;
    std::string m_activation;
    std::vector<float> m_activationParameters;
    std::vector<bool> m_isConstant;
    std::mutex m_mutex;
    Program::Weights m_weights;
    std::map<Shapes, Program> m_programs;
};

/// Throws if it is bfloat16 and this CPU has none.
Type computeTypeOf(const plugin::Attributes& attributes);
/// Starts the declaration of an op with a CachingKernel.
plugin::OpDefBuilder engineOp(const std::string& name);
void require(bool holds, const char* message);

} // namespace graft::onednn

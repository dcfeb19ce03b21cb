#include "plugins/onednn/program.h"

#include <ranges>

namespace graft::onednn {

namespace {

constexpr std::size_t cacheLine = 64;

/// Shared by all nodes that this thread runs, so it stays in the cache.
std::byte* scratchMemory(std::size_t size) {
    struct alignas(cacheLine) Line {
        std::array<std::byte, cacheLine> bytes;
    };
    thread_local std::vector<Line> lines;
    if (lines.size() * cacheLine <= size)
        lines = std::vector<Line>(size / cacheLine + 1);
    return lines.front().bytes.data();
}

dnnl::memory unbound(const Layout& layout) {
    return {layout, cpu(), DNNL_MEMORY_NONE};
}

bool hasBfloat16() {
    const auto has = [](dnnl_cpu_isa_t wanted) {
        return (static_cast<unsigned>(dnnl_get_effective_cpu_isa()) & wanted) == wanted;
    };
    return has(dnnl_cpu_isa_avx512_core_bf16) || has(dnnl_cpu_isa_avx2_vnni_2);
}

} // namespace

void require(bool holds, const char* message) {
    if (!holds)
        throw std::invalid_argument(message);
}

std::int64_t productOf(const Dims& dims, std::size_t from, std::size_t to) {
    return std::ranges::fold_left(dims | std::views::take(std::min(to, dims.size())) | std::views::drop(from),
                                  std::int64_t{1}, std::multiplies());
}

Layout plain(const Dims& dims, Type type) {
    Dims strides(dims.size());
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
        strides[axis] = productOf(dims, axis + 1);
    return {dims, type, strides};
}

Layout anyLayout(const Dims& dims, Type type) {
    return {dims, type, dnnl::memory::format_tag::any};
}

Program::Step Program::reorder(const dnnl::memory& from, const dnnl::memory& to) {
    return {dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}};
}

dnnl::memory Program::temporary(const Layout& layout) {
    const std::size_t place =
        std::exchange(m_scratchSize, m_scratchSize + (layout.get_size() / cacheLine + 1) * cacheLine);
    return m_temporaries.emplace_back(place, unbound(layout)).second;
}

dnnl::memory Program::input(std::size_t slot, const Layout& given, const Layout& wanted) {
    dnnl::memory source = m_inputs.emplace_back(slot, unbound(given)).second;
    if (given == wanted)
        return source;
    if (!m_isConstant[slot])
        return m_steps.emplace_back(reorder(source, temporary(wanted))).arguments.at(DNNL_ARG_TO);
    for (const auto& [known, weights] : m_weights)
        if (known == slot && weights.get_desc() == wanted)
            return weights;
    return m_preparations.emplace_back(slot, reorder(source, {wanted, cpu()})).second.arguments.at(DNNL_ARG_TO);
}

void Program::compute(const dnnl::primitive_desc& primitive, std::unordered_map<int, dnnl::memory> arguments,
                      const Layout& given) {
    m_output = unbound(given);
    const dnnl::memory result = primitive.dst_desc(0) == given ? m_output : temporary(primitive.dst_desc(0));
    arguments[DNNL_ARG_DST] = result;
    arguments[DNNL_ARG_SCRATCHPAD] = temporary(primitive.scratchpad_desc());
    m_steps.push_back({dnnl::primitive(primitive), std::move(arguments)});
    if (result != m_output)
        m_steps.push_back(reorder(result, m_output));
}

void Program::run(const Ort::KernelContext& context, dnnl::stream& stream) {
    auto* output = context.GetOutput(0, shape).GetTensorMutableData<float>();
    if (prefill)
        prefill(context, output);
    else if (m_steps.empty())
        std::fill_n(output, productOf(shape), 0.0F);
    if (m_steps.empty())
        return;
    m_output.set_data_handle(output);
    // oneDNN only reads its inputs.
    for (const auto& [slot, memory] : m_inputs)
        memory.set_data_handle(const_cast<void*>(context.GetInput(slot).GetTensorRawData()));
    std::byte* scratch = scratchMemory(m_scratchSize);
    for (const auto& [place, memory] : m_temporaries)
        memory.set_data_handle(scratch + place);
    for (const auto& [slot, step] : m_preparations) {
        step.primitive.execute(stream, step.arguments);
        m_weights.emplace(slot, step.arguments.at(DNNL_ARG_TO));
    }
    m_preparations.clear();
    for (const Step& step : m_steps)
        step.primitive.execute(stream, step.arguments);
    stream.wait();
}

Type computeTypeOf(const plugin::Attributes& attributes) {
    const bool wantsBfloat16 = attributes.integer("bfloat16") != 0;
    require(!wantsBfloat16 || hasBfloat16(), "This CPU has no bfloat16 instructions (AVX-512 BF16, AMX or "
                                             "AVX-NE-CONVERT), so oneDNN runs only in float32 here.");
    return wantsBfloat16 ? Type::bf16 : Type::f32;
}

plugin::OpDefBuilder engineOp(const std::string& name) {
    return plugin::OpDefBuilder("graft.onednn::" + name)
        .Attr("bfloat16: bool = 0")
        .Attr("activation: {'', 'Relu', 'LeakyRelu', 'Elu', 'Clip', 'Sigmoid', 'Tanh', 'HardSigmoid', 'HardSwish', "
              "'Gelu', 'GeluTanh'} = ''")
        .Attr("activation_parameters: list(float) = []")
        .Output("y: float");
}

CachingKernel::CachingKernel(const plugin::Attributes& attributes)
    : m_type(computeTypeOf(attributes)),
      m_threads(threadCountOf(attributes)),
      m_activation(attributes.text("activation")),
      m_activationParameters(attributes.numbers("activation_parameters")) {
    m_activationParameters.resize(2);
    for (std::size_t slot = 0; slot < attributes.info().GetInputCount(); ++slot) {
        int isConstant = 0;
        attributes.info().GetTensorConstantInput(slot, &isConstant);
        m_isConstant.push_back(isConstant != 0);
    }
}

const Dims& CachingKernel::required(const Shapes& shapes, std::size_t slot) {
    const std::optional<Dims>& shape = shapes.at(slot);
    if (!shape)
        throw std::invalid_argument("An input is missing.");
    return *shape;
}

dnnl::primitive_attr CachingKernel::settings(dnnl::post_ops first) const {
    using enum dnnl::algorithm;
    static const std::map<std::string, dnnl::algorithm> algorithms{{"Relu", eltwise_relu},
                                                                   {"LeakyRelu", eltwise_relu},
                                                                   {"Elu", eltwise_elu},
                                                                   {"Clip", eltwise_clip},
                                                                   {"Sigmoid", eltwise_logistic},
                                                                   {"Tanh", eltwise_tanh},
                                                                   {"HardSigmoid", eltwise_hardsigmoid},
                                                                   {"HardSwish", eltwise_hardswish},
                                                                   {"Gelu", eltwise_gelu_erf},
                                                                   {"GeluTanh", eltwise_gelu_tanh}};
    require(m_activation.empty() || algorithms.contains(m_activation), "oneDNN has no such activation.");
    if (!m_activation.empty())
        first.append_eltwise(algorithms.at(m_activation), m_activationParameters[0], m_activationParameters[1]);
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(first);
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attributes;
}

void CachingKernel::compute(Ort::KernelContext& context) {
    constexpr std::size_t maxPrograms = 64;
    Shapes shapes(context.GetInputCount());
    for (std::size_t slot = 0; slot < shapes.size(); ++slot)
        if (const Ort::ConstValue input = context.GetInput(slot))
            shapes[slot] = input.GetTensorTypeAndShapeInfo().GetShape();
    Threads threads(context, m_threads);
    const std::scoped_lock lock(m_mutex);
    auto known = m_programs.find(shapes);
    if (known == m_programs.end()) {
        Program program(m_isConstant, m_weights);
        plan(shapes, program);
        if (m_programs.size() == maxPrograms)
            m_programs.clear();
        known = m_programs.emplace(std::move(shapes), std::move(program)).first;
    }
    known->second.run(context, threads.stream());
}

} // namespace graft::onednn

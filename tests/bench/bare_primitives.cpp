#include "tests/bench/bare_primitives.h"

#include "core/model/type_text.h"
#include "tests/bench/probes.h"

#include <oneapi/dnnl/dnnl_threadpool.hpp>
#include <onnx/onnx_pb.h>

#include <atomic>
#include <cstring>
#include <thread>

namespace graft::bench {
namespace {

using Dims = dnnl::memory::dims;
using Tag = dnnl::memory::format_tag;

/// Its threads never sleep, which is the best that a pool can do for oneDNN.
class SpinningPool final : public dnnl::threadpool_interop::threadpool_iface {
public:
    SpinningPool() {
        for (int index = 1; index < m_size; ++index) {
            m_threads.emplace_back([this, index](const std::stop_token& stop) {
                for (int seen = 0; !stop.stop_requested();) {
                    if (m_round != seen) {
                        ++seen;
                        doShare(index);
                    }
                }
            });
        }
    }

    int get_num_threads() const override { return m_size; }
    bool get_in_parallel() const override { return m_left > 0; }
    std::uint64_t get_flags() const override { return 0; }
    void wait() override {}
    void parallel_for(int count, const std::function<void(int, int)>& work) override {
        m_count = count;
        m_work = &work;
        m_left = m_size;
        ++m_round;
        doShare(0);
        while (m_left > 0) {
        }
    }

private:
    void doShare(int thread) {
        for (int index = thread; index < m_count; index += m_size)
            (*m_work)(index, m_count);
        --m_left;
    }

    int m_size = static_cast<int>(std::thread::hardware_concurrency());
    int m_count = 0;
    const std::function<void(int, int)>* m_work = nullptr;
    std::atomic<int> m_round = 0;
    std::atomic<int> m_left = 0;
    std::vector<std::jthread> m_threads;
};

dnnl::primitive_desc primitiveFor(const dnnl::engine& cpu, const Model& model, const Shapes& shapes,
                                  const std::vector<NodeId>& nodes) {
    constexpr auto inference = dnnl::prop_kind::forward_inference;
    const Node& node = model.node(nodes.front());
    const auto dimsOf = [&shapes](ValueId id) {
        return Dims(std::from_range, shapeOf(shapes.type(id))->dim() |
                                         std::views::transform(&onnx::TensorShapeProto::Dimension::dim_value));
    };
    const auto layout = [](const Dims& dims, Tag tag = Tag::any) {
        return dnnl::memory::desc(dims, dnnl::memory::data_type::f32, tag);
    };
    const auto pair = [&node](const char* name, std::int64_t usual) {
        return Dims(2, node.attribute(name) ? node.attribute(name)->ints(0) : usual);
    };
    const auto fuses = [&](const char* op) {
        return std::ranges::any_of(nodes, [&](NodeId id) { return model.node(id).is(op); });
    };
    dnnl::post_ops after;
    if (fuses("Relu"))
        after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    else if (fuses("Gelu"))
        after.append_eltwise(dnnl::algorithm::eltwise_gelu_erf, 0, 0);
    else if (fuses("Tanh"))
        after.append_eltwise(dnnl::algorithm::eltwise_tanh, 0, 0);
    dnnl::primitive_attr settings;
    settings.set_post_ops(after);
    const Dims x = dimsOf(node.input(0));
    const Dims y = dimsOf(node.outputs.front());
    const std::int64_t rows = std::ranges::fold_left(y, 1, std::multiplies()) / y.back();
    if (node.is("Conv"))
        return dnnl::convolution_forward::primitive_desc(
            cpu, inference, dnnl::algorithm::convolution_direct, layout(x), layout(dimsOf(node.input(1))),
            layout({y[1]}, Tag::a), layout(y), pair("strides", 1), pair("pads", 0), pair("pads", 0), settings);
    if (node.opType().ends_with("Pool"))
        return dnnl::pooling_forward::primitive_desc(
            cpu, inference,
            node.is("MaxPool") ? dnnl::algorithm::pooling_max : dnnl::algorithm::pooling_avg_exclude_padding,
            layout(x, Tag::nhwc), layout(y), pair("strides", 1), pair("kernel_shape", x.back()), {0, 0},
            pair("pads", 0), pair("pads", 0));
    const dnnl::memory::desc matrix = layout({rows, y.back()}, Tag::ab);
    if (node.is("Softmax"))
        return dnnl::softmax_forward::primitive_desc(cpu, inference, dnnl::algorithm::softmax_accurate, matrix, matrix,
                                                     1);
    if (node.is("LayerNormalization"))
        return dnnl::layer_normalization_forward::primitive_desc(cpu, inference, matrix, matrix, 1e-5F,
                                                                 dnnl::normalization_flags::use_scale |
                                                                     dnnl::normalization_flags::use_shift);
    if (!model.value(node.input(1)).isWeight())
        return dnnl::matmul::primitive_desc(cpu, layout(x, Tag::abcd), layout(dimsOf(node.input(1)), Tag::abcd),
                                            layout(y, Tag::abcd));
    return dnnl::matmul::primitive_desc(cpu, layout({rows, x.back()}, Tag::ab), layout({x.back(), y.back()}),
                                        layout({1, y.back()}, Tag::ab), matrix, settings);
}

} // namespace

std::vector<double> barePrimitiveTimes(const Model& model, const Shapes& shapes,
                                       const std::vector<std::vector<NodeId>>& kernels) {
    const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
    SpinningPool pool;
    dnnl_threadpool_interop_set_max_concurrency(pool.get_num_threads());
    dnnl::stream stream = dnnl::threadpool_interop::make_stream(cpu, &pool);
    const auto filled = [&cpu](const dnnl::memory::desc& layout) {
        dnnl::memory memory(layout, cpu);
        std::memset(memory.get_data_handle(), 0x3c, layout.get_size());
        return memory;
    };
    const dnnl::memory::desc room({1 << 22}, dnnl::memory::data_type::f32, Tag::a);
    const dnnl::memory in = filled(room);
    const dnnl::memory out = filled(room);
    std::vector<std::pair<dnnl::primitive, std::unordered_map<int, dnnl::memory>>> steps;
    for (const std::vector<NodeId>& nodes : kernels) {
        const dnnl::primitive_desc primitive = primitiveFor(cpu, model, shapes, nodes);
        auto& arguments =
            steps.emplace_back(dnnl::primitive(primitive), std::unordered_map<int, dnnl::memory>()).second;
        arguments[DNNL_ARG_SRC] = {primitive.src_desc(0), cpu, in.get_data_handle()};
        arguments[DNNL_ARG_DST] = {primitive.dst_desc(0), cpu, out.get_data_handle()};
        for (const int role : {DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_SCALE, DNNL_ARG_SHIFT})
            if (const dnnl::memory::desc layout = primitive.query_md(dnnl::query::exec_arg_md, role); !layout.is_zero())
                arguments[role] = filled(layout);
    }
    std::vector<std::vector<double>> times(steps.size());
    for (int run = 0; run < 21; ++run)
        for (const auto& [step, own] : std::views::zip(steps, times))
            own.push_back(1000 * secondsOf([&] { step.first.execute(stream, step.second); }));
    return {std::from_range,
            times | std::views::transform([](const std::vector<double>& own) { return quantile(own, 0.5); })};
}

} // namespace graft::bench

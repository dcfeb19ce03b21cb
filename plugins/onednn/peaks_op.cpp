#include "plugins/onednn/ops.h"
#include "plugins/onednn/program.h"

#include <chrono>
#include <cstring>

namespace graft::onednn {

namespace {

/// Measures the two roofs of a roofline plot with the session's threads.
class Peaks {
public:
    explicit Peaks(const plugin::Attributes& attributes)
        : m_type(computeTypeOf(attributes)), m_threads(threadCountOf(attributes)) {}

    void compute(Ort::KernelContext& context) const {
        Threads threads(context, m_threads);
        auto* peaks = context.GetOutput(0, Dims{2}).GetTensorMutableData<float>();
        peaks[0] = static_cast<float>(flopsPerSecond(threads.stream()));
        peaks[1] = static_cast<float>(bytesPerSecond(threads.stream()));
    }

private:
    static dnnl::memory filled(const Layout& layout) {
        dnnl::memory memory(layout, cpu());
        // About 0.01 in either type.
        std::memset(memory.get_data_handle(), 0x3c, layout.get_size());
        return memory;
    }

    static double minSeconds(const dnnl::primitive& primitive, const std::unordered_map<int, dnnl::memory>& arguments,
                             dnnl::stream& stream) {
        using Clock = std::chrono::steady_clock;
        const Clock::time_point end = Clock::now() + std::chrono::milliseconds(200);
        std::chrono::duration<double> least = Clock::duration::max();
        for (int run = 0; run < 3 || Clock::now() < end; ++run) {
            const Clock::time_point start = Clock::now();
            primitive.execute(stream, arguments);
            stream.wait();
            least = std::min<std::chrono::duration<double>>(least, Clock::now() - start);
        }
        return least.count();
    }

    double flopsPerSecond(dnnl::stream& stream) const {
        constexpr std::int64_t side = 768;
        const Dims square{side, side};
        const Dims tall{side * std::max(1, m_threads / 4), side};
        const dnnl::matmul::primitive_desc product(cpu(), plain(tall, m_type), anyLayout(square, m_type), plain(tall));
        return 2.0 * static_cast<double>(productOf(tall)) * side /
               minSeconds(dnnl::matmul(product),
                          {{DNNL_ARG_SRC, filled(product.src_desc())},
                           {DNNL_ARG_WEIGHTS, filled(product.weights_desc())},
                           {DNNL_ARG_DST, filled(product.dst_desc())}},
                          stream);
    }

    /// Of one row times a matrix that is larger than any cache, which only reads memory, as a decoder's layers do.
    static double bytesPerSecond(dnnl::stream& stream) {
        constexpr std::int64_t depth = 1024;
        constexpr std::int64_t width = 1 << 17;
        const dnnl::matmul::primitive_desc product(cpu(), plain({1, depth}), anyLayout({depth, width}, Type::f32),
                                                   plain({1, width}));
        return static_cast<double>(product.weights_desc().get_size()) /
               minSeconds(dnnl::matmul(product),
                          {{DNNL_ARG_SRC, filled(product.src_desc())},
                           {DNNL_ARG_WEIGHTS, filled(product.weights_desc())},
                           {DNNL_ARG_DST, filled(product.dst_desc())}},
                          stream);
    }

    Type m_type;
    int m_threads;
};

} // namespace

void addPeaksOp(plugin::Plugin& plugin) {
    plugin.add<Peaks>(plugin::OpDefBuilder("graft.onednn::Peaks")
                          .Doc("The FLOP/s of a large matrix product, and the bytes per second that memory gives.")
                          .Attr("bfloat16: bool = 0")
                          .Output("peaks: float")
                          .Shape("peaks = [2]")
                          .SetIsStateful());
}

} // namespace graft::onednn

#include "core/edit/command.h"
#include "core/io/datum_files.h"
#include "core/model/tensor_proto.h"
#include "core/model/text.h"
#include "core/ops/literals.h"
#include "core/rewrite/constants.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Gives the weight that the first argument names what `change` makes of it.
void changeWeight(Invocation& call, const std::function<Tensor(const Tensor&, std::size_t& clamped)>& change) {
    const ValueId id = call.value(call.arguments[0]);
    std::size_t clamped = 0;
    const Tensor old = loadConstant(call.model, id);
    Tensor tensor;
    try {
        tensor = change(old, clamped);
    } catch (const Error& error) {
        fail("Cannot change \"{}\". {}", call.arguments[0], error.what());
    }
    setConstantData(call.transaction, id, storeTensor(call.transaction, tensor, storedTensor(call.model, id)));
    if (clamped > 0)
        call.note("Clamped {} that {} cannot hold.", counted(clamped, "element"), elementType(tensor.type).name);
    if (tensor.type != old.type || tensor.dims != old.dims)
        call.note("\"{}\" was {} and is now {}.", call.arguments[0], describe({.tensor = old}),
                  describe({.tensor = tensor}));
}

Tensor oneElement(int type, const std::string& text, std::size_t& clamped) {
    TensorBuilder builder(elementType(type).kind == ElementType::Kind::Float ? dtype::float64 : type);
    builder.addText(text);
    return castTensor(builder.finish({}), type, clamped);
}

Dims wholeNumbers(const std::string& text) {
    const onnx::AttributeProto list = parseAttribute({}, AttributeType::Ints, text);
    return {list.ints().begin(), list.ints().end()};
}

void setCell(Invocation& call) {
    changeWeight(call, [&call](const Tensor& old, std::size_t& clamped) {
        const Dims index = wholeNumbers(call.arguments[1]);
        std::int64_t flat = 0;
        bool fits = index.size() == old.dims.size();
        for (const auto& [at, size] : std::views::zip(index, old.dims)) {
            fits = fits && at >= -size && at < size;
            flat = fits ? flat * size + (at < 0 ? at + size : at) : 0;
        }
        if (!fits)
            fail("Its shape is {}, which has no cell [{}].", dimsText(old.dims), call.arguments[1]);
        return withElement(old, static_cast<std::size_t>(flat), oneElement(old.type, call.arguments[2], clamped));
    });
}

void importWeight(Invocation& call) {
    changeWeight(call, [&call](const Tensor& old, std::size_t& clamped) {
        const Tensor tensor = readDatumFile(call.arguments[1], nullptr).datum.tensor;
        if (!call.has("--as-is") && tensor.dims != old.dims)
            fail("Its shape is {}, and {} holds {}. --as-is takes that all the same.", dimsText(old.dims),
                 call.arguments[1], dimsText(tensor.dims));
        return call.has("--as-is") ? tensor : castTensor(tensor, old.type, clamped);
    });
}

void fill(Invocation& call) {
    changeWeight(call, [&call](const Tensor& old, std::size_t& clamped) {
        return filledTensor(oneElement(old.type, call.arguments[1], clamped), old.dims);
    });
}

void scale(Invocation& call) {
    const std::optional<double> factor = parseNumber<double>(call.arguments[1]);
    if (!factor)
        fail("\"{}\" is not a number.", call.arguments[1]);
    changeWeight(call, [factor = *factor](const Tensor& old, std::size_t& clamped) {
        return scaleTensor(old, factor, clamped);
    });
}

void transpose(Invocation& call) {
    changeWeight(call, [&call](const Tensor& old, std::size_t&) {
        const auto axes = std::views::iota(std::int64_t{0}, std::ssize(old.dims)) | std::ranges::to<Dims>();
        const Dims order = call.has("--perm") ? wholeNumbers(call.option("--perm")) : Dims(axes.rbegin(), axes.rend());
        if (!std::ranges::is_permutation(order, axes))
            fail("Its rank is {}, and {} is no order of its axes.", axes.size(), call.option("--perm"));
        return transposeTensor(old, order);
    });
}

void cast(Invocation& call) {
    const int type = parseElementType(call.arguments[1]);
    changeWeight(call, [type](const Tensor& old, std::size_t& clamped) { return castTensor(old, type, clamped); });
}

} // namespace

std::vector<Command> weightCommands() {
    constexpr Outputs mayChange = Outputs::MayChange;
    return {
        {"set-cell",
         {"WEIGHT", "INDEX", "CONTENT"},
         "Set one element of a weight or of a Constant node.",
         "set-cell fc.weight 3,0 0.25",
         {},
         setCell,
         "Weights/Set a cell",
         mayChange,
         true},
        {"import-weight",
         {"WEIGHT", "FILE"},
         "Take a weight's data from a .npy or .pb file of its shape, cast to its type.",
         "import-weight fc.weight tuned.npy",
         {{"--as-is", "", "take the file's type and shape"}},
         importWeight,
         "Weights/Import a weight",
         mayChange,
         true},
        {"fill-weight",
         {"WEIGHT", "CONTENT"},
         "Give every element of a weight one value.",
         "fill-weight fc.bias 0",
         {},
         fill,
         "Weights/Fill a weight",
         mayChange,
         true},
        {"scale-weight",
         {"WEIGHT", "FACTOR"},
         "Multiply a weight by a number.",
         "scale-weight fc.weight 0.5",
         {},
         scale,
         "Weights/Scale a weight",
         mayChange,
         true},
        {"transpose-weight",
         {"WEIGHT"},
         "Reorder the axes of a weight.",
         "transpose-weight fc.weight --perm 1,0",
         {{"--perm", "AXES", "the new order; reversed by default"}},
         transpose,
         "Weights/Transpose a weight",
         mayChange,
         true},
        {"cast-weight",
         {"WEIGHT", "TYPE"},
         "Give a weight another element type. What that cannot hold is rounded or clamped.",
         "cast-weight fc.weight float16",
         {},
         cast,
         "Weights/Cast a weight",
         mayChange,
         true},
    };
}

} // namespace graft

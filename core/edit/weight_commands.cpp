#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/io/datum_files.h"
#include "core/model/tensor_proto.h"
#include "core/ops/literals.h"
#include "core/surgery/constants.h"
#include "core/tensor/conforming.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Puts the weight's name in front of an error of `work`.
void namingTheWeight(const Invocation& call, const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        fail("Cannot change \"{}\". {}", call.arguments[0], error.what());
    }
}

void noteClamped(Invocation& call, std::size_t clamped, int type) {
    if (clamped > 0)
        call.note("Clamped {} that {} cannot hold.", counted(clamped, "element"), elementType(type).name);
}

/// Gives the weight that the first argument names what `change` makes of it.
void changeWeight(Invocation& call, const std::function<Tensor(const Tensor&, std::size_t& clamped)>& change) {
    const ValueId id = call.value(call.arguments[0]);
    std::size_t clamped = 0;
    const Tensor old = loadConstant(call.model, id);
    Tensor tensor;
    namingTheWeight(call, [&] { tensor = change(old, clamped); });
    setConstantData(call.transaction, id, storeTensor(call.transaction, tensor, storedTensor(call.model, id)));
    noteClamped(call, clamped, tensor.type);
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

/// The place of a cell among all elements, from its index on each axis.
std::size_t flatIndex(const Dims& dims, const std::string& text) {
    const Dims index = wholeNumbers(text);
    const auto isInside = [](std::int64_t at, std::int64_t size) { return at >= -size && at < size; };
    if (!std::ranges::equal(index, dims, isInside))
        fail("Its shape is {}, which has no cell [{}].", dimsText(dims), text);
    std::int64_t flat = 0;
    for (const auto& [at, size] : std::views::zip(index, dims))
        flat = flat * size + (at < 0 ? at + size : at);
    return static_cast<std::size_t>(flat);
}

/// The blob of a tensor with one element changed. It reads and holds only the bytes of that element.
Blob withPatchedElement(Blob blob, std::size_t index, const Tensor& element) {
    const auto bits = static_cast<std::size_t>(elementType(element.type).bits);
    // Elements of under 8 bits share their byte with others.
    const std::size_t perPatch = std::max<std::size_t>(1, 8 / bits);
    const std::size_t patchSize = perPatch * bits / 8;
    const std::uint64_t start = index / perPatch * patchSize;
    const Tensor old{element.type, {static_cast<std::int64_t>(perPatch)}, Bytes(blob.read(start, patchSize))};
    const Tensor changed = withElement(old, index % perPatch, element);
    blob.field = Blob::rawDataField;
    blob.patch = std::make_shared<const BlobPatch>(blob.offset + start, std::string(changed.bytes.view()), blob.patch);
    return blob;
}

void setCell(Invocation& call) {
    const ValueId id = call.value(call.arguments[0]);
    const onnx::TensorProto* stored = storedTensor(call.model, id);
    const Blob* blob = stored ? call.model.blobOf(*stored) : nullptr;
    const bool canPatch =
        blob && blob->isRaw() && stored->data_type() != dtype::string && dataProblem(call.model, *stored).empty();
    if (!canPatch) {
        changeWeight(call, [&call](const Tensor& old, std::size_t& clamped) {
            const std::size_t index = flatIndex(old.dims, call.arguments[1]);
            return withElement(old, index, oneElement(old.type, call.arguments[2], clamped));
        });
        return;
    }

    const int type = stored->data_type();
    std::size_t clamped = 0;
    onnx::TensorProto patched;
    patched.set_data_type(type);
    *patched.mutable_dims() = stored->dims();
    namingTheWeight(call, [&] {
        const std::size_t index = flatIndex(dimsOf(*stored), call.arguments[1]);
        const Tensor element = oneElement(type, call.arguments[2], clamped);
        setBlobMarker(patched, call.transaction.addBlob(withPatchedElement(*blob, index, element)));
    });
    setConstantData(call.transaction, id, std::move(patched));
    noteClamped(call, clamped, type);
}

void importWeight(Invocation& call) {
    changeWeight(call, [&call](const Tensor& old, std::size_t& clamped) {
        Tensor tensor = readDatumFile(call.arguments[1], nullptr, call.arguments[0]).datum.tensor;
        if (isTableFile(call.arguments[1]))
            tensor.dims = unfoldedTable(tensor.dims, old.dims);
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
    const double factor = call.number(1);
    changeWeight(call, [factor](const Tensor& old, std::size_t& clamped) { return scaleTensor(old, factor, clamped); });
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
    return {
        {.name = "set-cell",
         .parameters = {takes::weight(), takes::word("INDEX"), takes::word("CONTENT").labelled("Value")},
         .summary = "Set one element of a weight or of a Constant node.",
         .example = "set-cell fc.weight 3,0 0.25",
         .effect = setCell,
         .menu = "Weights/Set a cell",
         .isSlow = true,
         .suitsEveryBlock = true},
        {.name = "import-weight",
         .parameters = {takes::weight(), takes::file()},
         .summary = "Take a weight's data from a .npy or .pb file of its shape, cast to its type.",
         .example = "import-weight fc.weight tuned.npy",
         .options = {{"--as-is", {}, "take the file's type and shape"}},
         .effect = importWeight,
         .menu = "Weights/Import a weight",
         .isSlow = true,
         .suitsEveryBlock = true},
        {.name = "fill-weight",
         .parameters = {takes::weight(), takes::word("CONTENT").labelled("Value")},
         .summary = "Give every element of a weight one value.",
         .example = "fill-weight fc.bias 0",
         .effect = fill,
         .menu = "Weights/Fill a weight",
         .isSlow = true,
         .suitsEveryBlock = true},
        {.name = "scale-weight",
         .parameters = {takes::weight(), takes::number("FACTOR")},
         .summary = "Multiply a weight by a number.",
         .example = "scale-weight fc.weight 0.5",
         .effect = scale,
         .menu = "Weights/Scale a weight",
         .isSlow = true,
         .suitsEveryBlock = true},
        {.name = "transpose-weight",
         .parameters = {takes::weight()},
         .summary = "Reorder the axes of a weight.",
         .example = "transpose-weight fc.weight --perm 1,0",
         .options = {{"--perm", takes::word("AXES"), "the new order; reversed by default"}},
         .effect = transpose,
         .menu = "Weights/Transpose a weight",
         .isSlow = true,
         .suitsEveryBlock = true},
        {.name = "cast-weight",
         .parameters = {takes::weight(), takes::elementType()},
         .summary = "Give a weight another element type. What that cannot hold is rounded or clamped.",
         .example = "cast-weight fc.weight float16",
         .effect = cast,
         .menu = "Weights/Cast a weight",
         .isSlow = true,
         .suitsEveryBlock = true},
    };
}

} // namespace graft

// The functions that an expression over values can call. They have NumPy's and PyTorch's names and defaults.

#include "core/base/text.h"
#include "core/ops/literals.h"
#include "core/rewrite/computing/expression_writer.h"

#include <set>

namespace graft {
namespace {

struct TensorCall;

struct TensorFunction {
    std::string_view name;
    /// With spaces between them. Those that end in "?" may be left out.
    std::string_view parameters;
    ValueId (*write)(TensorCall&) = nullptr;
    std::string_view op;
};

struct TensorCall {
    ExpressionWriter& expressions;
    TensorWriter& writer;
    std::string_view op;
    /// One for each parameter. Null if it is left out or given as None.
    std::vector<const Expression*> arguments;

    TensorOperand operand(std::size_t place) const { return expressions.evaluate(*arguments[place]); }
    ValueId tensor(std::size_t place) const { return expressions.tensor(*arguments[place]); }
    std::int64_t number(std::size_t place, std::int64_t otherwise) const {
        return arguments[place] ? expressions.wholeNumber(*arguments[place]) : otherwise;
    }
};

ValueId elementwise(TensorCall& call) {
    return call.writer.add(call.op, {call.writer.asFloat(call.operand(0))});
}

ValueId absolute(TensorCall& call) {
    return call.writer.add(call.op, {call.tensor(0)});
}

ValueId pairwise(TensorCall& call) {
    const std::vector operands{call.operand(0), call.operand(1)};
    return call.writer.add(call.op, call.writer.unified(operands, call.writer.commonType(operands)));
}

ValueId clip(TensorCall& call) {
    TensorOperand result = call.operand(0);
    if (!call.arguments[1] && !call.arguments[2])
        fail("clip needs a min or a max.");
    for (const std::size_t place : {1, 2}) {
        if (!call.arguments[place])
            continue;
        const std::vector operands{result, call.operand(place)};
        result = {call.writer.add(place == 1 ? "Max" : "Min",
                                  call.writer.unified(operands, call.writer.commonType(operands)))};
    }
    return result.value;
}

ValueId where(TensorCall& call) {
    TensorWriter& writer = call.writer;
    const ValueId condition = writer.converted(call.operand(0), dtype::boolean);
    const std::vector choices{call.operand(1), call.operand(2)};
    const int type = writer.commonType(choices);
    std::vector inputs{condition, writer.converted(choices[0], type), writer.converted(choices[1], type)};
    writer.lineUp(inputs);
    return writer.add("Where", inputs);
}

ValueId reduced(TensorWriter& writer, std::string_view op, ValueId value, const Dims& axes, bool keepsAxes) {
    NodeDraft node = writer.draft(op, {value, axes.empty() ? ValueId{} : writer.graph().ints(axes, "axes")});
    node.setAttribute("keepdims", std::int64_t{keepsAxes ? 1 : 0});
    return writer.build(node);
}

ValueId reduce(TensorCall& call) {
    TensorWriter& writer = call.writer;
    ValueId value = call.tensor(0);
    if (call.op == "ReduceMean" || call.op == "ReduceL2")
        value = writer.asFloat({value});
    else if (!isFloatType(writer.typeOf(value)))
        value = writer.converted({value}, dtype::int64);

    std::set<std::int64_t> axes;
    if (call.arguments[1]) {
        const Dims given = call.expressions.wholeNumbers(*call.arguments[1]);
        for (const std::int64_t axis : given)
            axes.insert(writer.axisOf(value, axis));
        if (given.empty() || axes.size() != given.size())
            fail("The list of axes is empty, or names one twice.");
    }
    return reduced(writer, call.op, value, {axes.begin(), axes.end()}, call.number(2, 0) != 0);
}

ValueId placeOfExtreme(TensorCall& call) {
    ValueId value = call.tensor(0);
    if (call.writer.typeOf(value) == dtype::boolean)
        value = call.writer.converted({value}, dtype::int32);
    NodeDraft node = call.writer.draft(call.op, {value});
    node.setAttribute("axis", call.writer.axisOf(value, call.number(1, 0)));
    node.setAttribute("keepdims", std::int64_t{call.number(2, 0) != 0 ? 1 : 0});
    return call.writer.build(node);
}

ValueId alongAxis(TensorCall& call) {
    const ValueId value = call.writer.asFloat(call.operand(0));
    const std::int64_t axis = call.writer.axisOf(value, call.number(1, -1));
    NodeDraft node = call.writer.draft(call.op, {value});
    node.setAttribute("axis", axis + 1 == std::ssize(call.writer.dimsOf(value)) ? -1 : axis);
    return call.writer.build(node);
}

/// As PyTorch's, it keeps a vector of zeros from becoming NaN. The squares of 16-bit floats are summed in float32.
ValueId normalize(TensorCall& call) {
    constexpr double smallestLength = 1e-12;
    TensorWriter& writer = call.writer;
    const ValueId given = writer.asFloat(call.operand(0));
    const int type = writer.typeOf(given) == dtype::float64 ? dtype::float64 : dtype::float32;
    const ValueId value = writer.converted({given}, type);
    const ValueId length = reduced(writer, "ReduceL2", value, {writer.axisOf(value, call.number(1, -1))}, true);
    const ValueId safeLength = writer.add("Max", {length, writer.converted({.real = smallestLength}, type)});
    return writer.converted({writer.add("Div", {value, safeLength})}, writer.typeOf(given));
}

ValueId reshape(TensorCall& call) {
    const Dims shape = call.expressions.wholeNumbers(*call.arguments[1]);
    return call.writer.add("Reshape", {call.tensor(0), call.writer.graph().ints(shape, "shape")});
}

ValueId transpose(TensorCall& call) {
    const ValueId value = call.tensor(0);
    NodeDraft node = call.writer.draft("Transpose", {value});
    if (!call.arguments[1])
        return call.writer.build(node);
    Dims order = call.expressions.wholeNumbers(*call.arguments[1]);
    for (std::int64_t& axis : order)
        axis = call.writer.axisOf(value, axis);
    const std::size_t rank = call.writer.dimsOf(value).size();
    if (order.size() != rank || std::set(order.begin(), order.end()).size() != rank)
        fail("transpose needs each of the {} axes once.", rank);
    node.setAttribute("perm", order);
    return call.writer.build(node);
}

ValueId concatenate(TensorCall& call) {
    if (call.arguments[0]->kind != Expression::Kind::List || call.arguments[0]->operands.empty())
        fail("concat takes a list of values, as in concat([a, b], 1).");
    std::vector<TensorOperand> parts;
    for (const Expression& item : call.arguments[0]->operands)
        parts.push_back(call.expressions.evaluate(item));
    const int type = call.writer.commonType(parts);
    std::vector<ValueId> values;
    values.reserve(parts.size());
    for (const TensorOperand& part : parts)
        values.push_back(call.writer.converted(part, type));
    NodeDraft node = call.writer.draft("Concat", values);
    node.setAttribute("axis", call.writer.axisOf(values.front(), call.number(1, 0)));
    return call.writer.build(node);
}

ValueId castTo(TensorCall& call) {
    return call.writer.converted(call.operand(0), parseElementType(call.arguments[1]->text));
}

constexpr std::string_view reducing = "x axis? keepdims?";

constexpr std::array tensorFunctions{
    TensorFunction{"abs", "x", absolute, "Abs"},
    TensorFunction{"argmax", "x axis keepdims?", placeOfExtreme, "ArgMax"},
    TensorFunction{"argmin", "x axis keepdims?", placeOfExtreme, "ArgMin"},
    TensorFunction{"cast", "x type", castTo},
    TensorFunction{"ceil", "x", elementwise, "Ceil"},
    TensorFunction{"clip", "x min? max?", clip},
    TensorFunction{"concat", "values axis?", concatenate},
    TensorFunction{"cos", "x", elementwise, "Cos"},
    TensorFunction{"erf", "x", elementwise, "Erf"},
    TensorFunction{"exp", "x", elementwise, "Exp"},
    TensorFunction{"floor", "x", elementwise, "Floor"},
    TensorFunction{"log", "x", elementwise, "Log"},
    TensorFunction{"log_softmax", "x axis?", alongAxis, "LogSoftmax"},
    TensorFunction{"max", reducing, reduce, "ReduceMax"},
    TensorFunction{"maximum", "a b", pairwise, "Max"},
    TensorFunction{"mean", reducing, reduce, "ReduceMean"},
    TensorFunction{"min", reducing, reduce, "ReduceMin"},
    TensorFunction{"minimum", "a b", pairwise, "Min"},
    TensorFunction{"norm", reducing, reduce, "ReduceL2"},
    TensorFunction{"normalize", "x axis?", normalize},
    TensorFunction{"relu", "x", elementwise, "Relu"},
    TensorFunction{"reshape", "x shape", reshape},
    TensorFunction{"round", "x", elementwise, "Round"},
    TensorFunction{"sigmoid", "x", elementwise, "Sigmoid"},
    TensorFunction{"sin", "x", elementwise, "Sin"},
    TensorFunction{"softmax", "x axis?", alongAxis, "Softmax"},
    TensorFunction{"sqrt", "x", elementwise, "Sqrt"},
    TensorFunction{"sum", reducing, reduce, "ReduceSum"},
    TensorFunction{"tanh", "x", elementwise, "Tanh"},
    TensorFunction{"transpose", "x axes?", transpose},
    TensorFunction{"where", "condition a b", where},
};

/// PyTorch has other names for two parameters.
std::string_view numpyName(std::string_view keyword) {
    if (keyword == "dim")
        return "axis";
    return keyword == "keepdim" ? "keepdims" : keyword;
}

std::vector<const Expression*> argumentsFor(const TensorFunction& function, const Expression& call) {
    const std::vector<std::string_view> parameters = splitList(function.parameters, ' ');
    const auto plainName = [](std::string_view parameter) { return parameter.substr(0, parameter.find('?')); };
    const std::string usage = formatted("{}({})", function.name, joined(parameters, ", ", plainName));

    std::vector<const Expression*> arguments(parameters.size());
    for (std::size_t given = 0; given < call.operands.size(); ++given) {
        const Expression* argument = &call.operands[given];
        std::size_t place = given;
        if (argument->kind == Expression::Kind::Keyword) {
            place = std::ranges::find(parameters, numpyName(argument->text), plainName) - parameters.begin();
            argument = &argument->operands.front();
        }
        if (place >= parameters.size() || arguments[place])
            fail("The arguments do not fit {}.", usage);
        if (argument->kind != Expression::Kind::Name || argument->text != "None")
            arguments[place] = argument;
    }
    for (const auto& [parameter, argument] : std::views::zip(parameters, arguments))
        if (!argument && !parameter.ends_with('?'))
            fail("{} lacks its \"{}\".", usage, parameter);
    return arguments;
}

} // namespace

ValueId callTensorFunction(ExpressionWriter& expressions, const Expression& call) {
    const auto* function = std::ranges::find(tensorFunctions, call.text, &TensorFunction::name);
    if (function == tensorFunctions.end())
        fail("There is no function \"{}\". There are: {}.", call.text,
             joined(tensorFunctions, ", ", std::mem_fn(&TensorFunction::name)));
    TensorCall bound{expressions, expressions.writer(), function->op, argumentsFor(*function, call)};
    return function->write(bound);
}

} // namespace graft

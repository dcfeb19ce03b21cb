"""A method for each edit command. `./dev docs` writes this file from the command table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from numpy.typing import ArrayLike, DTypeLike

from ._base import ModelBase
from ._editing import Argument, Edit, Editing
from ._parts import Block, Graph, Node, Value
from ._staging import Inputs, Proto
from ._words import FilePath

Word = str | float | Sequence[str | float]


class Commands(Editing):
    def add(
        self,
        op: str,
        *,
        after: Value | str | None = None,
        before: Node | str | None = None,
        before_output: bool = False,
        input: Value | str | Iterable[Value | str] | None = None,
        output: Word | Iterable[Word] | None = None,
        attr: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        name: Word | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add a node. OP is an op at the model's opset, a local function, or DOMAIN::NAME.

        Args:
            op: an op's name, or DOMAIN::NAME
            after: put it between this value and its users
            before: only on the edge to this user
            before_output: only on the edge to the graph's output
            input: its next input; '' leaves a slot out
            output: the name of its next output
            attr: set an attribute
            name: the node's name
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.add("LeakyRelu", after="conv_out", attr="alpha=0.1")
        """
        return self._command(
            "add",
            [
                Argument("text", op),
                Argument("value", after, option="--after"),
                Argument("node", before, option="--before"),
                Argument("switch", before_output, option="--before-output"),
                Argument("value", input, repeats=True, option="--input"),
                Argument("word", output, repeats=True, option="--output"),
                Argument("word", attr, repeats=True, option="--attr"),
                Argument("word", name, option="--name"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def insert(
        self,
        node: Node | str,
        value: Value | str,
        *,
        before: Node | str | None = None,
        before_output: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Put an unconnected node between a value and its users.

        Args:
            node: a node's name, or @VALUE for the node that makes that value
            value: the name of a value
            before: only on the edge to this user
            before_output: only on the edge to the graph's output
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.insert("Clip", "relu_out")
        """
        return self._command(
            "insert",
            [
                Argument("node", node),
                Argument("value", value),
                Argument("node", before, option="--before"),
                Argument("switch", before_output, option="--before-output"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def remove(
        self,
        *nodes: Node | str | Block | Iterable[Node | str],
        bypass: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Remove nodes, with the weights that only they use and the model outputs that they make.

        Args:
            nodes: a node's name, or @VALUE for the node that makes that value
            bypass: hand each node's data input to the users of its output
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.remove("@dropout_out", bypass=True)
        """
        return self._command(
            "remove",
            [
                Argument("node", nodes, repeats=True),
                Argument("switch", bypass, option="--bypass"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def set_op(
        self,
        node: Node | str,
        op: str,
        *,
        attr: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Replace a node's op. It keeps its wiring, and the attributes that the new op has.

        Args:
            node: a node's name, or @VALUE for the node that makes that value
            op: an op's name, or DOMAIN::NAME
            attr: set an attribute
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_op("relu1", "LeakyRelu", attr="alpha=0.1")
        """
        return self._command(
            "set-op",
            [
                Argument("node", node),
                Argument("text", op),
                Argument("word", attr, repeats=True, option="--attr"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def set_attr(
        self,
        node: Node | str,
        name: Word,
        content: ArrayLike,
        *,
        type: Word | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Set an attribute. Lists are separated by commas.

        Args:
            node: a node's name, or @VALUE for the node that makes that value
            name: NAME
            content: CONTENT
            type: for an unknown op: int, float, string, tensor, type, ints, floats or strings
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_attr("conv1", "strides", "2,2")
        """
        return self._command(
            "set-attr",
            [
                Argument("node", node),
                Argument("word", name),
                Argument("content", content),
                Argument("word", type, option="--type"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def unset_attr(
        self,
        node: Node | str,
        name: Word,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Put an attribute back to its default.

        Args:
            node: a node's name, or @VALUE for the node that makes that value
            name: NAME
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.unset_attr("conv1", "pads")
        """
        return self._command(
            "unset-attr",
            [Argument("node", node), Argument("word", name), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def rename_node(
        self,
        node: Node | str,
        new: Word,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Rename a node.

        Args:
            node: a node's name, or @VALUE for the node that makes that value
            new: NEW
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.rename_node("@logits", "classifier")
        """
        return self._command(
            "rename-node",
            [Argument("node", node), Argument("word", new), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def connect(
        self,
        value: Value | str,
        node: Node | str,
        slot: Word,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Feed a value to an input of a node. SLOT is the input's name, or its number from 0.

        Args:
            value: the name of a value
            node: a node's name, or @VALUE for the node that makes that value
            slot: SLOT
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.connect("stem_out", "add1", "B")
        """
        return self._command(
            "connect",
            [
                Argument("value", value),
                Argument("node", node),
                Argument("word", slot),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def disconnect(
        self,
        node: Node | str,
        slot: Word,
        *,
        close_gap: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Leave an input of a node empty. Later inputs keep their places.

        Args:
            node: a node's name, or @VALUE for the node that makes that value
            slot: SLOT
            close_gap: in a list of inputs, as of Concat: move the later ones up
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.disconnect("conv1", "B")
        """
        return self._command(
            "disconnect",
            [
                Argument("node", node),
                Argument("word", slot),
                Argument("switch", close_gap, option="--close-gap"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def reconnect(
        self,
        old: Value | str,
        source: Value | str,
        *,
        output_only: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Give all users of one value another. An output of the graph keeps its name.

        Args:
            old: the name of a value
            source: the name of a value
            output_only: only the graph's output, and no node
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.reconnect("relu_out", "gelu_out")
        """
        return self._command(
            "reconnect",
            [
                Argument("value", old),
                Argument("value", source),
                Argument("switch", output_only, option="--output-only"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def set_const(
        self,
        node: Node | str,
        slot: Word,
        content: ArrayLike,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Feed a constant to an input of a node: 0.5, 1,-1 or 'int64[2,2] 1,2,3,4'.

        Args:
            node: a node's name, or @VALUE for the node that makes that value
            slot: SLOT
            content: CONTENT
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_const("Clip", "max", 6)
        """
        return self._command(
            "set-const",
            [
                Argument("node", node),
                Argument("word", slot),
                Argument("content", content),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def rename(
        self,
        old: Value | str,
        new: Word,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Rename a value, everywhere.

        Args:
            old: the name of a value
            new: NEW
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.rename("input.1", "image")
        """
        return self._command(
            "rename",
            [Argument("value", old), Argument("word", new), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def rename_all(
        self,
        pattern: Word,
        replacement: Word,
        *,
        values: bool = False,
        nodes: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Rename the inputs and outputs that a regular expression matches. \\1 stands for its first group.

        Args:
            pattern: PATTERN
            replacement: REPLACEMENT
            values: all values, and not only inputs and outputs
            nodes: nodes instead
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.rename_all("^past_key_values\\\\.(\\\\d+)", "past.\\\\1")
        """
        return self._command(
            "rename-all",
            [
                Argument("word", pattern),
                Argument("word", replacement),
                Argument("switch", values, option="--values"),
                Argument("switch", nodes, option="--nodes"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def add_output(
        self,
        *values: Value | str | Iterable[Value | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Make values outputs of the model.

        Args:
            values: the name of a value
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.add_output("pooled")
        """
        return self._command(
            "add-output",
            [Argument("value", values, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def remove_output(
        self,
        *outputs: Value | str | Iterable[Value | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Stop values being outputs. Their nodes stay.

        Args:
            outputs: the name of an output
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.remove_output("pooled")
        """
        return self._command(
            "remove-output",
            [Argument("value", outputs, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def add_input(
        self,
        name: Word,
        type_and_shape: Word,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add an input. A dangling name becomes it.

        Args:
            name: NAME
            type_and_shape: TYPE[SHAPE]
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.add_input("image", "float32[batch,3,224,224]")
        """
        return self._command(
            "add-input",
            [Argument("word", name), Argument("word", type_and_shape), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def remove_input(
        self,
        *inputs_: Value | str | Iterable[Value | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Remove inputs. Their users are left dangling.

        Args:
            inputs_: the name of an input
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.remove_input("token_type_ids")
        """
        return self._command(
            "remove-input",
            [Argument("value", inputs_, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def reorder_inputs(
        self,
        *inputs_: Value | str | Iterable[Value | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Put these inputs first, in this order.

        Args:
            inputs_: the name of an input
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.reorder_inputs("input_ids", "attention_mask")
        """
        return self._command(
            "reorder-inputs",
            [Argument("value", inputs_, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def reorder_outputs(
        self,
        *outputs: Value | str | Iterable[Value | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Put these outputs first, in this order.

        Args:
            outputs: the name of an output
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.reorder_outputs("boxes", "scores")
        """
        return self._command(
            "reorder-outputs",
            [Argument("value", outputs, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def retype(
        self,
        value: Value | str,
        type: DTypeLike,
        *,
        no_cast: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Give an input or an output another element type, with a Cast to the old.

        Args:
            value: the name of a value
            type: an element type, such as float32 or int64
            no_cast: of an input: let the new type flow into the graph
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.retype("input_ids", "int32")
        """
        return self._command(
            "retype",
            [
                Argument("value", value),
                Argument("type", type),
                Argument("switch", no_cast, option="--no-cast"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def freeze(
        self,
        input: Value | str,
        content: ArrayLike | None = None,
        *,
        file: FilePath | ArrayLike | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Turn an input into a constant.

        Args:
            input: the name of an input
            content: CONTENT
            file: a .npy or .pb file with the value
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.freeze("sr", 16000)
        """
        return self._command(
            "freeze",
            [
                Argument("value", input),
                Argument("content", content),
                Argument("file", file, option="--file"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def weight_to_input(
        self,
        *weights: Value | str | Iterable[Value | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Turn weights into inputs.

        Args:
            weights: the name of a weight, or of a Constant node's output
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.weight_to_input("lora_a", "lora_b")
        """
        return self._command(
            "weight-to-input",
            [Argument("value", weights, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def preprocess(
        self,
        input: Value | str,
        *,
        type: DTypeLike | None = None,
        nhwc: bool = False,
        swap_channels: bool = False,
        scale: Word | None = None,
        mean: Word | None = None,
        std: Word | None = None,
        axis: int | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Put preprocessing in front of an input, which keeps its name: (x * scale - mean) / std.

        Args:
            input: the name of an input
            type: the element type that the caller gives
            nhwc: the caller gives the channels last
            swap_channels: the caller gives BGR for RGB, or RGB for BGR
            scale: a number or a fraction
            mean: one, or one for each channel
            std: the deviation, likewise
            axis: where the model has its channels, if that is not plain
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.preprocess("image", mean="0.485,0.456,0.406", nhwc=True, scale="1/255", std="0.229,0.224,0.225",
                type="uint8")
        """
        return self._command(
            "preprocess",
            [
                Argument("value", input),
                Argument("type", type, option="--type"),
                Argument("switch", nhwc, option="--nhwc"),
                Argument("switch", swap_channels, option="--swap-channels"),
                Argument("word", scale, option="--scale"),
                Argument("word", mean, option="--mean"),
                Argument("word", std, option="--std"),
                Argument("integer", axis, option="--axis"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def simplify(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Run all the passes that tidy a model, until nothing changes.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.simplify()
        """
        return self._command("simplify", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def fuse(
        self,
        *,
        only: Word | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Put ONNX's own ops in the place of the layer norms, GELUs, rotary embeddings and attentions that the model
        spells out.

        Args:
            only: only these: layernorm, rmsnorm, gelu, rope, attention
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.fuse(only="layernorm,gelu")
        """
        return self._command(
            "fuse",
            [Argument("word", only, option="--only"), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def fold_constants(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Compute what depends only on constants and known sizes, unless that makes the model larger.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.fold_constants()
        """
        return self._command("fold-constants", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def drop_no_ops(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Remove the nodes that hand on their input unchanged.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.drop_no_ops()
        """
        return self._command("drop-no-ops", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def merge_duplicates(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Keep one of each set of equal weights, and of nodes that compute the same.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.merge_duplicates()
        """
        return self._command("merge-duplicates", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def inline_ifs(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Replace each If whose condition is known by its branch.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.inline_ifs()
        """
        return self._command("inline-ifs", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def fold_batchnorm(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Fold BatchNormalization, and a Mul or Add for each channel, into the Conv before it.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.fold_batchnorm()
        """
        return self._command("fold-batchnorm", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def merge_chains(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Make one node of two reshapes, Transposes, Casts, Slices or Concats in a row, and a Gemm of MatMul and Add.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.merge_chains()
        """
        return self._command("merge-chains", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def weights_out_of_inputs(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Stop listing weights as inputs, which lets runtimes treat them as constants.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.weights_out_of_inputs()
        """
        return self._command(
            "weights-out-of-inputs", [Argument("graph", graph, option="--in")], inputs, samples, verify
        )

    def sort(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Put every node after those that feed it.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.sort()
        """
        return self._command("sort", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def drop_dead(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Remove the nodes that no output depends on, with their weights.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.drop_dead()
        """
        return self._command("drop-dead", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def drop_unused(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Remove the weights and functions that nothing uses.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.drop_unused()
        """
        return self._command("drop-unused", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def unique_names(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Number the nodes that share a name.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.unique_names()
        """
        return self._command("unique-names", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def strip_notes(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Clear the doc_string and metadata_props of every node, but for the note of preprocess.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.strip_notes()
        """
        return self._command("strip-notes", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def refresh_types(
        self,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Replace declared types and shapes that are wrong by the inferred ones.

        Args:
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.refresh_types()
        """
        return self._command("refresh-types", [Argument("graph", graph, option="--in")], inputs, samples, verify)

    def set_batch(
        self,
        size_or_name: Word,
        *,
        input: Value | str | Iterable[Value | str] | None = None,
        axis: int | None = None,
        force: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Set the batch of the inputs to a size or a name, and mend the constants that hard-code it.

        Args:
            size_or_name: N|NAME
            input: only this input
            axis: the axis that holds it, if not the first
            force: even if a node cannot take the size
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_batch("batch")
        """
        return self._command(
            "set-batch",
            [
                Argument("word", size_or_name),
                Argument("value", input, repeats=True, option="--input"),
                Argument("integer", axis, option="--axis"),
                Argument("switch", force, option="--force"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def set_dim(
        self,
        *sizes: Mapping[str, ArrayLike] | str | Iterable[str],
        force: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Fix named sizes, on every input that has them.

        Args:
            sizes: NAME=N
            force: even if a node cannot take the size
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_dim("batch=1", "sequence=128")
        """
        return self._command(
            "set-dim",
            [
                Argument("word", sizes, repeats=True),
                Argument("switch", force, option="--force"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def set_shape(
        self,
        input: Value | str,
        shape: str | Sequence[int | str | None],
        *,
        force: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Set the shape of an input to sizes, names or ?, and mend the constants that hard-code it.

        Args:
            input: the name of an input
            shape: sizes, names or ?, with commas between them
            force: even if a node cannot take the size
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_shape("image", "batch,3,640,640")
        """
        return self._command(
            "set-shape",
            [
                Argument("value", input),
                Argument("shape", shape),
                Argument("switch", force, option="--force"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def duplicate(
        self,
        *nodes: Node | str | Block | Iterable[Node | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add copies of nodes, which read what the nodes do.

        Args:
            nodes: a node's name, or @VALUE for the node that makes that value
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.duplicate("conv1", "relu1")
        """
        return self._command(
            "duplicate",
            [Argument("node", nodes, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def paste(
        self,
        text: str | None = None,
        *,
        file: FilePath | ArrayLike | None = None,
        connect: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add the nodes of a model in ONNX text, with their weights and functions. Inputs are joined by name.

        Args:
            text: text in ONNX's syntax
            file: a model file instead
            connect: feed a value of this model to an input of the other
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.paste(connect="stem_out=x", file="block.onnx")
        """
        return self._command(
            "paste",
            [
                Argument("text", text),
                Argument("file", file, option="--file"),
                Argument("word", connect, repeats=True, option="--connect"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def extract(
        self,
        *nodes: Node | str | Block | Iterable[Node | str],
        inputs: Value | str | Iterable[Value | str] | None = None,
        outputs: Value | str | Iterable[Value | str] | None = None,
        graph: Graph | str | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Keep only some nodes, or what lies between values, also of a body or function.

        Args:
            nodes: a node's name, or @VALUE for the node that makes that value
            inputs: the new inputs
            outputs: the new outputs
            graph: the body or function to work in
            samples, verify: as for `edit`

        Example:
            model.extract(inputs="features", outputs="scores,boxes")
        """
        return self._command(
            "extract",
            [
                Argument("node", nodes, repeats=True),
                Argument("value", inputs, repeats=True, option="--inputs"),
                Argument("value", outputs, repeats=True, option="--outputs"),
                Argument("graph", graph, option="--in"),
            ],
            None,
            samples,
            verify,
        )

    def merge(
        self,
        model: FilePath | Proto | ModelBase,
        *,
        connect: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        prefix: Word | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add another model. Outputs that are connected stop being outputs.

        Args:
            model: a model file
            connect: feed a value of this model to an input of the other
            prefix: in front of all the other's names
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.merge("head.onnx", connect="features=x", prefix="head/")
        """
        return self._command(
            "merge",
            [
                Argument("model", model),
                Argument("word", connect, repeats=True, option="--connect"),
                Argument("word", prefix, option="--prefix"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def replace(
        self,
        *nodes: Node | str | Block | Iterable[Node | str],
        with_: str | None = None,
        attr: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        input: Value | str | Iterable[Value | str] | None = None,
        text: str | None = None,
        all: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Replace nodes by one op, or by other nodes.

        Args:
            nodes: a node's name, or @VALUE for the node that makes that value
            with_: the op, which gets their inputs and outputs
            attr: an attribute of that op
            input: its next input, if not all in their order
            text: or nodes as ONNX text, in the names of the example
            all: also wherever else nodes are wired so
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.replace("div", "erf", "add", "mul", "half", all=True, with_="Gelu")
        """
        return self._command(
            "replace",
            [
                Argument("node", nodes, repeats=True),
                Argument("text", with_, option="--with"),
                Argument("word", attr, repeats=True, option="--attr"),
                Argument("value", input, repeats=True, option="--input"),
                Argument("text", text, option="--text"),
                Argument("switch", all, option="--all"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def make_function(
        self,
        name: Word,
        *nodes: Node | str | Block | Iterable[Node | str],
        domain: Word | None = None,
        all: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Turn nodes into a local function, and call it in their place.

        Args:
            name: NAME
            nodes: a node's name, or @VALUE for the node that makes that value
            domain: local by default
            all: also wherever else nodes are wired so
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.make_function("Swish", "gate", "product", all=True)
        """
        return self._command(
            "make-function",
            [
                Argument("word", name),
                Argument("node", nodes, repeats=True),
                Argument("word", domain, option="--domain"),
                Argument("switch", all, option="--all"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def for_each(
        self,
        command: str,
        *,
        like: Node | str | Block | Iterable[Node | str] | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Make an edit in every repeated block. {n} in it stands for the block's number.

        Args:
            command: another command, in quotes
            like: in every match of this example instead
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.for_each("set-attr layer0/softmax axis 1")
        """
        return self._command(
            "for-each",
            [
                Argument("text", command),
                Argument("node", like, repeats=True, option="--like"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def rewrite(
        self,
        text: str,
        *nodes: Node | str | Block | Iterable[Node | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Replace nodes by those of a text in ONNX's syntax. With no nodes, add them.

        Args:
            text: text in ONNX's syntax
            nodes: a node's name, or @VALUE for the node that makes that value
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.rewrite("y = LeakyRelu <alpha = 0.1> (x)", "relu")
        """
        return self._command(
            "rewrite",
            [Argument("text", text), Argument("node", nodes, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def define_function(
        self,
        text: str | None = None,
        *,
        file: FilePath | ArrayLike | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add a local function from ONNX text, or replace the one of its name.

        Args:
            text: text in ONNX's syntax
            file: a file that holds the text
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.define_function("Twice (x) => (y) { y = Add (x, x) }")
        """
        return self._command(
            "define-function",
            [Argument("text", text), Argument("file", file, option="--file"), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def compute(
        self,
        name: Word,
        expression: str,
        *,
        output: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add the nodes of an expression over values, written as for NumPy, and name its result.

        Args:
            name: NAME
            expression: an expression over the names of values
            output: make the result an output
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.compute("pooled", "normalize(sum(h * mask[..., None], 1) / sum(mask, 1))", output=True)
        """
        return self._command(
            "compute",
            [
                Argument("word", name),
                Argument("text", expression),
                Argument("switch", output, option="--output"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def append_softmax(
        self,
        scores: Value | str,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add the output "probabilities": the softmax of the scores along their last axis.

        Args:
            scores: the name of a value
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.append_softmax("logits")
        """
        return self._command(
            "append-softmax",
            [Argument("value", scores), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def append_top_k(
        self,
        scores: Value | str,
        k: int,
        *,
        softmax: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add the outputs "top_scores" and "top_indices": the K largest scores along the last axis.

        Args:
            scores: the name of a value
            k: a whole number from 1 up
            softmax: turn the scores into probabilities first
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.append_top_k("logits", 5, softmax=True)
        """
        return self._command(
            "append-top-k",
            [
                Argument("value", scores),
                Argument("integer", k),
                Argument("switch", softmax, option="--softmax"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def append_nms(
        self,
        boxes: Value | str,
        scores: Value | str,
        form: Literal["corners", "centers"],
        *,
        iou: float | str | None = None,
        min_score: float | str | None = None,
        most: int | None = None,
        classes: Literal["first", "last"] | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Add outputs with the boxes that non-maximum suppression keeps. A box is two corners, or a center with its
        width and height.

        Args:
            boxes: the name of a value
            scores: the name of a value
            form: one of corners, centers
            iou: drop a box that overlaps a better one by more; 0.45 by default
            min_score: drop a box with a lower score; 0.25 by default
            most: boxes for each class and sample; 100 by default
            classes: where the classes lie in the scores, if their shape does not tell
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.append_nms("boxes", "scores", "corners", min_score="0.5")
        """
        return self._command(
            "append-nms",
            [
                Argument("value", boxes),
                Argument("value", scores),
                Argument("choice", form),
                Argument("number", iou, option="--iou"),
                Argument("number", min_score, option="--min-score"),
                Argument("integer", most, option="--most"),
                Argument("choice", classes, option="--classes"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def inline(
        self,
        *nodes: Node | str | Block | Iterable[Node | str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Replace calls of local functions, by default all, by what the functions hold.

        Args:
            nodes: a node's name, or @VALUE for the node that makes that value
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.inline()
        """
        return self._command(
            "inline",
            [Argument("node", nodes, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def expand(
        self,
        *nodes: Node | str | Block | Iterable[Node | str],
        op: str | Iterable[str] | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Replace standard ops by ONNX's definitions of them, for a runtime that lacks them.

        Args:
            nodes: a node's name, or @VALUE for the node that makes that value
            op: every node of this op
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.expand(op="Gelu")
        """
        return self._command(
            "expand",
            [
                Argument("node", nodes, repeats=True),
                Argument("text", op, repeats=True, option="--op"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def set_opset(
        self,
        n: int,
        *,
        domain: Word | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Convert the model to another opset, up or down. Ops that it lacks are expanded.

        Args:
            n: a whole number from 1 up
            domain: another of ONNX's domains, such as ai.onnx.ml
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_opset(17)
        """
        return self._command(
            "set-opset",
            [
                Argument("integer", n),
                Argument("word", domain, option="--domain"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def set_ir_version(
        self,
        n: int,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Set the version of the file format, unless the model uses what that lacks.

        Args:
            n: a whole number from 1 up
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_ir_version(8)
        """
        return self._command(
            "set-ir-version", [Argument("integer", n), Argument("graph", graph, option="--in")], inputs, samples, verify
        )

    def to_fp16(
        self,
        *,
        keep: Node | str | Block | Iterable[Node | str] | None = None,
        keep_op: str | Iterable[str] | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Compute in float16, behind float32 inputs and outputs. What float16 cannot hold stays float32.

        Args:
            keep: leave this node in float32
            keep_op: leave every node of this op in float32
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.to_fp16(keep_op="Softmax")
        """
        return self._command(
            "to-fp16",
            [
                Argument("node", keep, repeats=True, option="--keep"),
                Argument("text", keep_op, repeats=True, option="--keep-op"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def quantize(
        self,
        *,
        to: Literal["int8", "int4"] | None = None,
        for_: Literal["cpu", "tensorrt", "openvino", "qnn"] | None = None,
        max_loss: Word | None = None,
        keep: Node | str | Block | Iterable[Node | str] | None = None,
        layer: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        samples: Inputs | None = None,
        config: FilePath | ArrayLike | None = None,
        setting: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        labels: FilePath | ArrayLike | None = None,
        image: Mapping[str, ArrayLike] | str | Iterable[str] | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Store weights and compute in integers. With samples it calibrates, and keeps in float what would lose too
        much.

        Args:
            to: int8 by default; int4 is for the weights of language models
            for_: what is to run the result; ONNX Runtime's CPU by default
            max_loss: the most that may be lost, as 0.02 or 2%
            keep: leave this node in float
            layer: give a layer this form, such as weight-only or float, and spare no other
            samples: a table or a folder of samples, in place of the inputs of the run
            config: the folder of the companions that the samples are read by, or none
            setting: overrule a setting of the companions
            labels: the names of the classes
            image: how pictures are read, such as range=255
            graph: the body or function to work in
            inputs, verify: as for `edit`

        Example:
            model.quantize(max_loss="1%", samples="photos")
        """
        return self._command(
            "quantize",
            [
                Argument("choice", to, option="--to"),
                Argument("choice", for_, option="--for"),
                Argument("word", max_loss, option="--max-loss"),
                Argument("node", keep, repeats=True, option="--keep"),
                Argument("word", layer, repeats=True, option="--layer"),
                Argument("samples", samples, option="--samples"),
                Argument("file", config, option="--config"),
                Argument("word", setting, repeats=True, option="--setting"),
                Argument("file", labels, option="--labels"),
                Argument("word", image, repeats=True, option="--image"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            None,
            verify,
        )

    def mend_quantized(
        self,
        fault: Literal["weight-axes", "bias-scales", "saturation", "signed-activations"],
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Mend a silent fault of a model that another tool has quantized. The problems name it.

        Args:
            fault: one of weight-axes, bias-scales, saturation, signed-activations
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.mend_quantized("saturation")
        """
        return self._command(
            "mend-quantized",
            [Argument("choice", fault), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def remove_qdq(
        self,
        *nodes: Node | str | Block | Iterable[Node | str],
        all: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Remove QuantizeLinear and DequantizeLinear pairs, and restore the clipping that they did.

        Args:
            nodes: a node's name, or @VALUE for the node that makes that value
            all: every pair
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.remove_qdq("relu_QuantizeLinear")
        """
        return self._command(
            "remove-qdq",
            [
                Argument("node", nodes, repeats=True),
                Argument("switch", all, option="--all"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def make_static(
        self,
        *sizes: Mapping[str, ArrayLike] | str | Iterable[str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Fix every free size, at the given or a typical one, and compute what then is constant.

        Args:
            sizes: NAME=N
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.make_static("batch=1", "sequence=128")
        """
        return self._command(
            "make-static",
            [Argument("word", sizes, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def fit_target(
        self,
        target: Word,
        *sizes: Mapping[str, ArrayLike] | str | Iterable[str],
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Apply each fix for a target's problems that keeps the outputs.

        Args:
            target: TARGET
            sizes: NAME=N
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.fit_target("qnn", "batch=1", "sequence=128")
        """
        return self._command(
            "fit-target",
            [Argument("word", target), Argument("word", sizes, repeats=True), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def set_cell(
        self,
        weight: Value | str,
        index: Word,
        content: ArrayLike,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Set one element of a weight or of a Constant node.

        Args:
            weight: the name of a weight, or of a Constant node's output
            index: INDEX
            content: CONTENT
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_cell("fc.weight", "3,0", "0.25")
        """
        return self._command(
            "set-cell",
            [
                Argument("value", weight),
                Argument("word", index),
                Argument("content", content),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def import_weight(
        self,
        weight: Value | str,
        file: FilePath | ArrayLike,
        *,
        as_is: bool = False,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Take a weight's data from a .npy or .pb file of its shape, cast to its type.

        Args:
            weight: the name of a weight, or of a Constant node's output
            file: a file
            as_is: take the file's type and shape
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.import_weight("fc.weight", "tuned.npy")
        """
        return self._command(
            "import-weight",
            [
                Argument("value", weight),
                Argument("file", file),
                Argument("switch", as_is, option="--as-is"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def fill_weight(
        self,
        weight: Value | str,
        content: ArrayLike,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Give every element of a weight one value.

        Args:
            weight: the name of a weight, or of a Constant node's output
            content: CONTENT
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.fill_weight("fc.bias", 0)
        """
        return self._command(
            "fill-weight",
            [Argument("value", weight), Argument("content", content), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def scale_weight(
        self,
        weight: Value | str,
        factor: float | str,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Multiply a weight by a number.

        Args:
            weight: the name of a weight, or of a Constant node's output
            factor: a number
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.scale_weight("fc.weight", "0.5")
        """
        return self._command(
            "scale-weight",
            [Argument("value", weight), Argument("number", factor), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def transpose_weight(
        self,
        weight: Value | str,
        *,
        perm: Word | None = None,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Reorder the axes of a weight.

        Args:
            weight: the name of a weight, or of a Constant node's output
            perm: the new order; reversed by default
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.transpose_weight("fc.weight", perm="1,0")
        """
        return self._command(
            "transpose-weight",
            [
                Argument("value", weight),
                Argument("word", perm, option="--perm"),
                Argument("graph", graph, option="--in"),
            ],
            inputs,
            samples,
            verify,
        )

    def cast_weight(
        self,
        weight: Value | str,
        type: DTypeLike,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Give a weight another element type. What that cannot hold is rounded or clamped.

        Args:
            weight: the name of a weight, or of a Constant node's output
            type: an element type, such as float32 or int64
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.cast_weight("fc.weight", "float16")
        """
        return self._command(
            "cast-weight",
            [Argument("value", weight), Argument("type", type), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def set_property(
        self,
        key: Literal["producer_name", "producer_version", "domain", "model_version", "doc_string"],
        content: ArrayLike,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Set producer_name, producer_version, domain, model_version or doc_string.

        Args:
            key: one of producer_name, producer_version, domain, model_version, doc_string
            content: CONTENT
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_property("model_version", 2)
        """
        return self._command(
            "set-property",
            [Argument("choice", key), Argument("content", content), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def set_metadata(
        self,
        key: Word,
        content: ArrayLike,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Set an entry of the model's metadata. An empty value removes it.

        Args:
            key: KEY
            content: CONTENT
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.set_metadata("license", "Apache-2.0")
        """
        return self._command(
            "set-metadata",
            [Argument("word", key), Argument("content", content), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

    def import_domain(
        self,
        domain: Word,
        version: int,
        *,
        graph: Graph | str | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
    ) -> Edit:
        """Import a domain of ops that the model does not import yet.

        Args:
            domain: DOMAIN
            version: a whole number from 1 up
            graph: the body or function to work in
            inputs, samples, verify: as for `edit`

        Example:
            model.import_domain("com.microsoft", 1)
        """
        return self._command(
            "import-domain",
            [Argument("word", domain), Argument("integer", version), Argument("graph", graph, option="--in")],
            inputs,
            samples,
            verify,
        )

"""Running, checking, comparing and timing a model as it is now."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._base import ModelBase
from ._errors import Error, warn
from ._parts import Value
from ._process import Json
from ._staging import Feeds, Inputs, Proto, Staging, input_name
from ._tensors import decode
from ._words import FilePath, option_words

# With one of these, a model is compared with another form of itself.
RIVAL_OPTIONS = ("optimized", "optimised", "quantized", "quantised", "reference", "engine", "provider")


class Original:
    """Stands for a model as it was opened, whatever has become of its file."""

    def __init__(self, model: ModelBase) -> None:
        self.model = model


OtherModel = FilePath | Proto | ModelBase | Original


class Jobs(ModelBase):
    """Each keyword of `**options` is an option of the subcommand: `dim={"batch": 4}` is `--dim batch=4`."""

    @property
    def original(self) -> Original:
        """The model as it was opened, for `compare`, `evaluate` and `diff`."""
        return Original(self)

    def run(
        self, inputs: Feeds | FilePath | None = None, values: Iterable[str | Value] | str | Value = (), **options: Any
    ) -> dict[str, Any]:
        """Run the model, and return arrays by name. It stays loaded for the next run.

        Args:
            inputs: An array for each input, or the file of one sample. What is not given is derived or made up.
            values: Any values to return in place of the outputs. Only what they need is run.
            options: Those of `graft run` for inputs and the runtime, such as `text`, `dim` and `provider`.
        """
        wanted = [values] if isinstance(values, str | Value) else list(values)
        references = [each._reference_for(self._structure) if isinstance(each, Value) else each for each in wanted]
        with Staging(self._structure) as staging:
            arrays = {}
            files: Inputs | None = inputs
            if isinstance(inputs, Mapping):
                files = {name: data for name, data in inputs.items() if isinstance(data, os.PathLike)}
                for key, data in inputs.items():
                    if not isinstance(data, os.PathLike):
                        arrays[input_name(key)] = staging.encoded(input_name(key), data)
            words = self._input_words(staging, files, options)
            origin = str(self._connection.origin)
            reply = self._connection.ask("run", arrays=arrays, values=references, options=words, origin=origin)
        results = {name: decode(encoded, self._connection.scratch.path) for name, encoded in reply["values"]}
        if reply["was_given_any"] and reply["made_up"]:
            warn("These inputs were not given, and are made up: " + ", ".join(reply["made_up"]) + ".")
        return results

    def answer(self, inputs: Inputs | None = None, **options: Any) -> Json:
        """What the outputs mean, such as the top classes: the JSON of `graft run`."""
        return self._job("run", [self], inputs, options)

    def generate(self, text: str | None = None, inputs: Inputs | None = None, **options: Any) -> Json:
        """Have a decoder go on from a prompt: the JSON of `graft generate`."""
        return self._job("generate", [self], inputs, {"text": text, **options})

    def info(self, **options: Any) -> Json:
        """Versions, ops, sizes and costs: the JSON of `graft info`."""
        return self._subcommand("info", str(self._connection.origin), *option_words(options))

    def check(self, target: FilePath | None = None, *, verdicts: bool | None = None, **options: Any) -> Json:
        """The model's problems, and with `target` what that would not take: the JSON of `graft check`."""
        chosen = {"target": target, "verdicts": verdicts, "no_verdicts": verdicts is False, **options}
        return self._subcommand("check", str(self._connection.origin), *option_words(chosen))

    def compare(self, other: OtherModel | None = None, inputs: Inputs | None = None, **options: Any) -> Json:
        """Find the first value that differs: the JSON of `graft compare`.

        `other` counts as right, and is the original by default. With `reference`, `optimized`, `quantized`, `engine`
        or `provider`, the model is compared with that instead.
        """
        if other is None and not any(options.get(name) for name in RIVAL_OPTIONS):
            other = self.original
        return self._job("compare", [self] if other is None else [other, self], inputs, options)

    def evaluate(self, samples: Inputs, against: OtherModel | None = None, **options: Any) -> Json:
        """Measure accuracy, perplexity and agreement: the JSON of `graft eval`. `against` is the first of `models`."""
        models: list[OtherModel] = [self] if against is None else [against, self]
        result = self._job("eval", models, samples, options)
        for entry, model in zip(result["models"], models, strict=True):
            entry["path"] = _label_of(model)
        in_users_terms = self._connection.scratch.in_users_terms
        result["remarks"] = [in_users_terms(remark) for remark in result["remarks"]]
        for skipped in result["skipped"]:
            skipped["reason"] = in_users_terms(skipped["reason"])
        return result

    def diff(self, earlier: OtherModel | None = None) -> Json:
        """What has changed since `earlier`, by default the original: the JSON of `graft diff`."""
        with Staging(self._structure) as staging:
            return self._with_models("diff", [earlier or self.original, self], [], staging)

    def profile(self, inputs: Inputs | None = None, **options: Any) -> Json:
        """The latency, and the time of each node: the JSON of `graft profile`."""
        return self._job("profile", [self], inputs, options)

    def placement(self, provider: str, **options: Any) -> Json:
        """Which provider takes each node: the JSON of `graft placement`."""
        words = option_words({"provider": provider, **options})
        return self._subcommand("placement", str(self._connection.origin), *words)

    def _job(self, name: str, models: list[OtherModel], inputs: Inputs | None, options: Mapping[str, Any]) -> Json:
        with Staging(self._structure) as staging:
            chosen = dict(options)
            # The first model tells where the companions are, and one that is written for this call has none.
            if not isinstance(models[0], str | os.PathLike) and not self._is_held(models[0]):
                chosen.setdefault("config", self._config or self._companion_folder())
            return self._with_models(name, models, self._input_words(staging, inputs, chosen), staging)

    def _companion_folder(self) -> str | None:
        folder = self._connection.origin.parent
        return next((str(each) for each in (folder, folder.parent) if any(each.glob("*config.json"))), None)

    def _is_held(self, model: OtherModel) -> bool:
        return model is self or (isinstance(model, Original) and model.model is self)

    def _with_models(self, name: str, models: list[OtherModel], words: list[str], staging: Staging) -> Json:
        origin = str(self._connection.origin)
        original = None
        paths = []
        for model in models:
            if model is self:
                paths.append(origin)
            elif isinstance(model, Original):
                if model.model is not self:
                    raise Error("That is the original of another model. Pass the path of its file instead.")
                original = f"{origin} (original)"
                paths.append(original)
            else:
                path = str(self._file_of(model, staging))
                # Spelt as `origin` is, it would stand for the open model and not for the file.
                paths.append("/." + path if path == origin else path)
        return self._subcommand(name, *paths, *words, original=original)


def _label_of(model: OtherModel) -> str:
    if isinstance(model, Original):
        return "original"
    if isinstance(model, ModelBase):
        return str(model._connection.state["path"])
    return "ModelProto" if isinstance(model, Proto) else os.fspath(model)

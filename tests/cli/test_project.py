"""What holds for the source as a whole."""

import re

from support import ROOT

# Each folder may include those before it.
LAYERS = [
    *(f"core/{name}" for name in "model formula tensor layout io ops groups infer judge run plugins rewrite debug trial precision edit check verify compare profile jobs document".split()),
    *(f"ui/{name}" for name in "look scene workspace canvas commands panels debug tensor inspector compare profile window".split()),
    "app",
]


def includes(folder):
    return [(path, name) for path in (ROOT / folder).rglob("*.[ch]*") for name in re.findall(r'#include [<"](.+)[>"]', path.read_text())]


def test_includes_point_one_way():
    assert {f"{top}/{path.name}" for top in ("core", "ui") for path in (ROOT / top).iterdir() if path.is_dir()} == set(LAYERS[:-1])
    for place, layer in enumerate(LAYERS):
        later = tuple(f"{name}/" for name in [*LAYERS[place + 1 :], "plugins", "tests"])
        assert [(path, name) for path, name in includes(layer) if name.startswith(later)] == []
    assert [name for _, name in includes("plugins") if name.startswith(("core/", "ui/", "app/"))] == []


def test_only_the_worker_includes_the_runtime():
    for folder in ("app", "core", "ui"):
        assert [path for path, name in includes(folder) if "onnxruntime" in name and path.parent.name != "worker"] == []


def test_no_two_headers_define_a_type_of_one_name():
    """The linker would take the functions of either for both, with no error."""
    headers = [path for folder in ("app", "core", "ui") for path in (ROOT / folder).rglob("*.h")]
    names = [name for path in headers for name in re.findall(r"^(?:class|struct) (\w+) [^;(]*\{", path.read_text(), re.M)]
    assert [name for name in set(names) if names.count(name) > 1] == []

"""What holds for the source as a whole."""

import re

from support import ROOT

# The tiers of core, as docs/architecture.md draws them. Each folder may include only those before it.
TIERS = [
    "base model tensor io",
    "formula ops infer idioms layout groups surgery check",
    "runtime plugins companions samples answers evaluation judge debug generation trial placement compare verify profile reduce",
    "rewrite precision quantize edit",
    "jobs document",
]
LAYERS = [
    *(f"core/{name}" for tier in TIERS for name in tier.split()),
    *(f"ui/{name}" for name in "look scene workspace canvas commands report panels debug tensor inspector compare profile answers optimize window".split()),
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


def files_that_include(pattern):
    found = (path for folder in ("app", "core", "ui") for path, name in includes(folder) if re.match(pattern, name))
    return {path.relative_to(ROOT).as_posix() for path in found}


def test_only_the_worker_includes_onnx_runtime():
    assert {path.rsplit("/", 1)[0] for path in files_that_include("onnxruntime")} == {"app/worker"}


def test_only_the_two_fronts_know_that_a_runtime_is_a_worker():
    users = {path for path in files_that_include("core/runtime/worker/|worker_messages") if "/worker/" not in path}
    assert users == {"app/cli/session.cpp", "app/window_app.cpp"}


def test_only_the_platform_folder_names_the_operating_system():
    system_headers = r"(sys/.*|unistd|fcntl|dlfcn|poll|sched|pthread|langinfo|malloc|signal|setjmp)\.h$|c(signal|setjmp)$"
    sources = [path for folder in ("app", "core", "ui") for path in (ROOT / folder).rglob("*.[ch]*")]
    by_path = {path.relative_to(ROOT).as_posix() for path in sources if re.search(r'"/(proc|sys|dev)/|Q_OS_', path.read_text())}
    assert {path.rsplit("/", 1)[0] for path in files_that_include(system_headers) | by_path} == {"core/base/platform"}


def test_no_two_headers_define_a_type_of_one_name():
    """The linker would take the functions of either for both, with no error."""
    headers = [path for folder in ("app", "core", "ui") for path in (ROOT / folder).rglob("*.h")]
    names = [name for path in headers for name in re.findall(r"^(?:class|struct) (\w+) [^;(]*\{", path.read_text(), re.M)]
    assert [name for name in set(names) if names.count(name) > 1] == []

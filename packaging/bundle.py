"""Pack a build, with the libraries of its conda environment, into an archive that runs from any folder.

Usage: bundle.py BUILD OUTPUT_FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ENV = Path(sys.prefix)
QT_PLUGINS = [
    "platforms/libqxcb.so",
    "platforms/libqwayland.so",
    "platforms/libqoffscreen.so",
    "wayland-shell-integration/libxdg-shell.so",
    "wayland-decoration-client/*.so",
    "platforminputcontexts/*.so",
    "platformthemes/*.so",
    "iconengines/*.so",
    "imageformats/*.so",
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def libraries_of(binaries: list[Path]) -> set[Path]:
    """Those in the environment, under the names that they are asked for by."""
    found = (Path(path) for path in re.findall(r"=> (/.+) \(0x", output_of("ldd", *binaries)))
    return {path.parent.resolve() / path.name for path in found if ENV.resolve() in path.resolve().parents}


def write_licences(files: set[Path], folder: Path) -> None:
    names = {str(path.relative_to(ENV.resolve())) for path in files}
    lines = []
    for record in sorted(ENV.glob("conda-meta/*.json")):
        package = json.loads(record.read_text(encoding="utf-8"))
        # The named ones are compiled into Graft: three sets of headers, and the font of icons.
        if names.isdisjoint(package["files"]) and package["name"] not in ("eigen", "cli11", "libboost-headers", "qtawesome"):
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = Path(package["extracted_package_dir"], "info/licenses")
        if not texts.parent.is_dir():
            sys.exit(f"The licence of {package['name']} is gone from conda's cache. Remove .deps and try again.")
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"])
    (folder / "README.txt").write_text("These packages of conda-forge are part of this package of Graft.\n\n" + "".join(lines), encoding="utf-8")


def assemble(build: Path, bundle: Path) -> None:
    output_of("cmake", "--install", build, "--prefix", bundle, "--strip")
    for binary, libraries in (("bin/graft", "../lib"), ("bin/graft-worker", "../lib"), ("lib/graft/libgraft-onednn.so", "..")):
        output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{libraries}", bundle / binary)
    plugins = [path for pattern in QT_PLUGINS for path in (ENV.resolve() / "lib/qt6/plugins").glob(pattern)]
    files = {*plugins, *libraries_of([build / "bin/graft", build / "bin/graft-worker", *build.glob("lib/graft/*.so"), *plugins])}
    for path in files:
        target = bundle / path.relative_to(ENV.resolve())
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    # The compiler's libraries come with their debug information, which is most of their size.
    output_of("x86_64-conda-linux-gnu-strip", "--strip-debug", bundle / "lib/libstdc++.so.6", bundle / "lib/libgcc_s.so.1")
    (bundle / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n", encoding="utf-8")
    shutil.copy(Path(__file__).with_name("launch"), bundle / "graft")
    write_licences(files, bundle / "share/doc/graft/third-party")


def main(build: Path, output: Path) -> None:
    name = f"graft-{output_of(build / 'bin/graft', '--version').split()[-1]}-linux-x86_64"
    with tempfile.TemporaryDirectory() as folder:
        bundle = Path(folder, name)
        assemble(build, bundle)
        output.mkdir(parents=True, exist_ok=True)
        with tarfile.open(output / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
            archive.add(bundle, name)
    print(output / f"{name}.tar.gz")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))

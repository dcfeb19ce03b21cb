"""The HTML pages of profiles, comparisons and diffs."""

import json
import shutil
import subprocess
from html.parser import HTMLParser

import onnx
import pytest

from support import floats, write_model

MARKUP = '</text></svg></td><img src=x onerror="alert(1)"><script>alert(2)</script>&amp;'
ALLOWED_TAGS = {
    *("html", "head", "meta", "title", "style", "body", "main", "aside", "footer", "h1", "h2", "p", "figure", "div"),
    *("table", "thead", "tbody", "tr", "th", "td", "a"),
    *("svg", "g", "rect", "path", "circle", "text"),
}
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = set()
        self.attributes = []
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data)

    def values_of(self, attribute):
        return {value for name, value in self.attributes if name == attribute}


def model_with_markup(folder, name, seed):
    path = write_model(
        folder,
        "g (float[64, 64] x) => (float[64, 64] y) { [n] h = MatMul (x, w) [act] y = Tanh (h) }",
        w=floats(64, 64, seed=seed),
    )
    model = onnx.load(path)
    model.graph.node[0].name = MARKUP
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = MARKUP
    model.graph.node[0].input[1] = model.graph.initializer[0].name = MARKUP + "w"
    onnx.save(model, folder / name)
    return folder / name


@pytest.fixture(params=["profile", "compare", "diff"])
def report(request, graft, tmp_path):
    first = model_with_markup(tmp_path, "<b>first.onnx", 1)
    page = tmp_path / "report.html"
    if request.param == "profile":
        graft("profile", first, "--repeats", "3", "--html", page)
    else:
        graft(request.param, first, model_with_markup(tmp_path, "second.onnx", 2), "--html", page, code=1)
    return page


def test_a_page_stands_alone_and_keeps_names_as_text(report):
    page = Page(report.read_text())
    assert page.tags <= ALLOWED_TAGS and "svg" in page.tags
    assert any(MARKUP in text for text in page.texts) and any("<b>first.onnx" in text for text in page.texts)
    links = page.values_of("href")
    assert links and links <= {"#" + name for name in page.values_of("id")}
    assert not page.values_of("src") and "url(" not in report.read_text()


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_a_browser_shows_the_graph_and_the_names(report, tmp_path):
    # The page allows no script, so a second page looks at it through a frame.
    (tmp_path / "probe.html").write_text("""<iframe src="report.html" width="1300" height="800" onload="
        const page = this.contentDocument;
        const box = page.querySelector(page.querySelector('td a').hash).getBoundingClientRect();
        document.body.textContent = JSON.stringify({
            tags: [...page.querySelectorAll('*')].map(each => each.localName),
            cells: [...page.querySelectorAll('td')].map(each => each.innerText),
            box: [box.left, box.width]})"></iframe>""")
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--allow-file-access-from-files",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'browser'}",
        "--dump-dom",
    ]
    shown = subprocess.run(
        [BROWSER, *options, (tmp_path / "probe.html").as_uri()], capture_output=True, text=True, timeout=120, check=True
    )
    seen = json.loads("".join(Page(shown.stdout).texts))
    assert set(seen["tags"]) <= ALLOWED_TAGS
    assert any(MARKUP in cell for cell in seen["cells"])
    left, width = seen["box"]
    assert left > 650 and width > 100


def test_a_comparison_lists_the_figures_of_its_json(graft, tmp_path):
    models = [model_with_markup(tmp_path, f"{seed}.onnx", seed) for seed in (1, 2)]
    result = graft.json("compare", *models, "--html", tmp_path / "report.html", code=1)
    texts = Page((tmp_path / "report.html").read_text()).texts
    assert len(result["values"]) == 2
    for value in result["values"]:
        assert f"{value['cosine']:.6f}" in texts and f"{value['sqnr_db']:.1f} dB".replace("-", "−") in [
            text.replace("-", "−") for text in texts
        ]


@pytest.mark.parametrize("words", [["profile"], ["compare", "--optimized"]])
def test_a_page_never_replaces_the_model(graft, tmp_path, words):
    model = model_with_markup(tmp_path, "first.onnx", 1)
    before = model.read_bytes()
    assert "first.onnx" in graft.refuses(words[0], model, *words[1:], "--html", model)
    assert model.read_bytes() == before

"""The HTML reports, and users' text in every document."""

import csv
import html
import html.parser
import json
import random
import re
import shutil
import subprocess

import pytest

HOSTILE = "=<script>alert(1)<\\script><img src=x onerror='y'>&amp; \\input{z} $_%#^~ %s%n"
LONG = "W" * 150
OWN_TAGS = {
    *("html", "head", "meta", "title", "style", "body", "footer", "div", "span", "p", "b", "i"),
    *("h1", "h2", "h3", "small", "table", "thead", "tbody", "tr", "th", "td", "figure"),
    *("figcaption", "svg", "text", "path", "polyline", "polygon"),
}


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text, self.open = [], "", []
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag != "meta":
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data

    def lines(self):
        """The points of each drawn series."""
        return [
            [tuple(map(float, point.split(","))) for point in attributes["points"].split()]
            for tag, attributes in self.elements
            if tag == "polyline" and attributes["class"] != "guide"
        ]


@pytest.fixture
def made(dendrix, tmp_path, monkeypatch):
    """Every document, from data whose file, columns, categories and labels have hostile names."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    draw = random.Random(1)
    names = [HOSTILE + '"\x1b[31m\n.csv', LONG]
    for name in names:
        with (tmp_path / name).open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow([HOSTILE, LONG, "kind" + HOSTILE, "label"])
            for _ in range(300):
                bad = draw.random() < 0.4
                kind = HOSTILE if draw.random() < 0.2 + 0.5 * bad else f"k{draw.randrange(14)}"
                label = draw.choice([HOSTILE, LONG]) if bad else "normal"
                rows.writerow([draw.gauss(2 * bad, 1), draw.gauss(-bad, 1), kind, label])
    sets = [{"file": name, "group": HOSTILE} for name in names] + [{"file": "no" + HOSTILE}]
    sets[0]["published"] = {HOSTILE: {"accuracy": 90}}
    experiments = [{"optimisers": "ga,pso"}, {"name": HOSTILE, "optimisers": "de"}]
    study = {"title": HOSTILE, "data_sets": sets, "experiments": experiments}
    (tmp_path / "study.json").write_text(json.dumps(study))
    files = ("--report", "compare.html", "--csv", "runs.csv", "--latex", "tables.tex")
    terminal = dendrix("compare", "study.json", "--folds", 3, "--evaluations", 100, *files)
    (tmp_path / "terminal.txt").write_text(terminal.stdout + terminal.stderr)
    dendrix("train", LONG, "-o", "model.json")
    dendrix("explain", "model.json", "--report", "explain.html")
    dendrix("evaluate", "model.json", names[0], "--report", "evaluate.html")
    return tmp_path


PAGES = ["compare.html", "explain.html", "evaluate.html"]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_keeps_names_as_text_and_loads_nothing(made, name):
    page = Page(made / name)
    assert {tag for tag, _ in page.elements} <= OWN_TAGS
    assert not [key for _, given in page.elements for key in given if re.match("on|src|href", key)]
    assert HOSTILE in page.text
    assert not re.search(r"url\(|@import|\bnan\b|\binf\b|\x1b|\(null\)", page.source)
    assert page.lines()


def test_the_comparison_has_the_papers_tables_and_figures(made):
    text = Page(made / "compare.html").text
    for part in ("Table II:", "Table III:", "held-out rows", "Training time", "Mean rank"):
        assert part in text


def test_names_stay_text_in_csv_latex_and_the_terminal(made):
    with (made / "runs.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["data_set"] == "'" + HOSTILE + '"?[31m?.csv'
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", (made / "terminal.txt").read_text())
    latex = re.sub(r"(?m)^%.*$", "", (made / "tables.tex").read_text())
    assert r"\textbackslash{}input\{z\} \$\_\%\#" in latex
    bare = re.sub(r"\$\\pm\$|\\[^a-z]", "", latex)
    assert not re.search(r"[$_%#^~]|\\input|\\script", bare)
    assert bare.count("{") == bare.count("}")


def test_the_drawn_roc_curve_has_the_reported_area(dendrix, made):
    result = dendrix.json("evaluate", "model.json", LONG, "--report", "roc.html")
    page = Page(made / "roc.html")
    x, y = zip(*page.lines()[0], strict=True)
    area = sum((x[i + 1] - x[i]) * (2 * y[0] - y[i] - y[i + 1]) / 2 for i in range(len(x) - 1))
    assert area / ((x[-1] - x[0]) * (y[0] - y[-1])) == pytest.approx(result["auc"], abs=0.003)
    counts = [int(count) for count in re.findall(r"(\d+) \([\d.]+%\)", page.text)]
    assert counts == [result[key] for key in ("tn", "fp", "fn", "tp")]


def test_a_drawn_column_curve_goes_the_way_of_the_data(made):
    curves = [line for line in Page(made / "explain.html").lines() if len(line) > 10]
    assert curves[0][-1][1] < curves[0][0][1]  # the strongest column rises, and y points down


def test_the_pair_that_decides_the_label_is_shown_first(dendrix, tmp_path):
    draw = random.Random(2)
    rows = [[draw.gauss(0, 1) for _ in range(4)] for _ in range(2000)]
    lines = [f"{a},{b},{c},{d},{'attack' if b * d > 0 else 'normal'}\n" for a, b, c, d in rows]
    (tmp_path / "xor.csv").write_text("a,b,c,d,label\n" + "".join(lines))
    dendrix("train", "xor.csv", "-o", "model.json")
    dendrix("explain", "model.json", "--report", "xor.html")
    pairs = re.findall(r"(\w) \u00d7 (\w)", Page(tmp_path / "xor.html").text)
    assert sorted(pairs[0]) == ["b", "d"]


def test_rows_of_one_class_still_get_a_page(dendrix, tmp_path):
    rows = [f"{i % 7},{i % 5 + 3 * (i % 2)},{'attack' if i % 2 else 'normal'}\n" for i in range(60)]
    (tmp_path / "both.csv").write_text("a,b,label\n" + "".join(rows))
    (tmp_path / "one.csv").write_text("a,b,label\n" + "".join(rows[::2]))
    dendrix("train", "both.csv", "-o", "model.json", "--method", "paper")
    dendrix("evaluate", "model.json", "one.csv", "--report", "one.html")
    assert "need rows of both classes" in Page(tmp_path / "one.html").text


def test_no_page_is_wider_than_a_phone_or_a_desktop(made):
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("Chromium is not installed")
    frames = "".join(
        f'<iframe width={width} srcdoc="{html.escape((made / name).read_text())}"></iframe>'
        for name in PAGES
        for width in (340, 1280)
    )
    measure = """onload = () => document.body.textContent = 'overflow ' +
        [...document.querySelectorAll('iframe')].map(frame => frame.contentDocument.documentElement)
        .map(page => page.scrollWidth - page.clientWidth)"""
    (made / "frames.html").write_text(f"<meta charset=utf-8>{frames}<script>{measure}</script>")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    shown = subprocess.run(
        [browser, *flags, f"--user-data-dir={made}/profile", "--dump-dom", made / "frames.html"],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "overflow 0,0,0,0,0,0<" in shown.stdout, shown.stdout[-200:]

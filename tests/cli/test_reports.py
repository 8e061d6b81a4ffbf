"""The HTML reports, as a browser shows them."""

import html
import json
import re
import subprocess

import pytest
from program import SOLAR_CELL, ask, call, refusal

NAME = "<script>alert(1)</script>\"'&amp;$(x)"

# A page runs no script, so this one holds it in frames of two widths, and looks from outside.
VIEWER = """<body><iframe width=360 srcdoc="{page}"></iframe><iframe width=1200 srcdoc="{page}"></iframe><script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {{
  const page = frame.contentDocument, width = page.documentElement.clientWidth;
  const all = s => [...page.querySelectorAll(s)];
  return {{
    overflow: page.documentElement.scrollWidth - width,
    cut: all("svg text").map(text => text.getBoundingClientRect()).filter(box => box.left < 0 || box.right > width),
    first: page.body.firstElementChild.textContent,
    headings: all("h2").map(heading => heading.textContent),
    shapes: all(".plot path, .bars rect").length,
    active: all("script, link, img, [src], [href]").length,
    text: page.body.textContent,
  }};
}}));
</script>"""


def view(page):
    """What holds at both widths."""
    viewer = page.with_name("viewer.html")
    viewer.write_text(VIEWER.format(page=html.escape(page.read_text())))
    command = ["chromium-headless-shell", "--no-sandbox", f"--user-data-dir={page.parent}/profile", "--dump-dom"]
    dom = subprocess.run([*command, viewer.as_uri()], capture_output=True, text=True, check=True, timeout=120).stdout
    narrow, wide = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert narrow == wide
    assert (wide["overflow"], wide["cut"], wide["active"]) == (0, [], 0)
    assert wide["shapes"] > 0
    assert not re.search(r"\b(nan|inf)\b", page.read_text())
    return wide


@pytest.fixture
def hostile(write):
    text = f"minimize = '(a - 1)^2 + 1e6'\n[variables]\na = [-5, 5]\n{json.dumps(NAME)} = [0, 1]"
    return write(text, "<img src=x>.toml")


def test_a_run_shows_its_answer_first_and_names_stay_text(hostile, tmp_path):
    page = tmp_path / "run.html"
    result = ask("run", hostile, "--seed", 7, "--report", page)
    shown = view(page)
    assert shown["first"].startswith("Best value: 1000000,")
    assert shown["headings"] == ["The answer", "Convergence", "How this was made"]
    for text in (NAME, "<img src=x>.toml", "--seed 7", result["fingerprint"], call("--version").stdout.split()[1]):
        assert text in shown["text"]
    assert result["fingerprint"] == ask("run", hostile, "--seed", 7)["fingerprint"]


@pytest.mark.slow
@pytest.mark.parametrize("more", [[], ["--budget", 0.03, "--seeds", 1, "--algorithm", "de"]])
def test_a_comparison_starts_with_its_verdict(hostile, tmp_path, more):
    page = tmp_path / "compare.html"
    found = ask("compare", hostile, "--report", page, "--price", "cpu=1", *more, CARDUMEN_OPENCL="absent")
    shown = view(page)
    assert found["verdict"]["reason"] in shown["first"]
    assert shown["headings"][:3] == ["Time per generation", "Throughput against population", "The whole job"]
    assert shown["headings"][3].startswith("What 30.0 ms buys" if more else "Best value against wall time")


def test_a_probe_has_a_page(tmp_path):
    found = ask("probe", "--device", "cpu", "--numbers", 1000, "--report", tmp_path / "probe.html")
    assert view(tmp_path / "probe.html")["first"] == found["summary"]


@pytest.mark.parametrize("objective", ["0 * a", "1.7e308 * a", "sqrt(-2 - a)", "1e-320 * a", "1 / (0 * a)"])
def test_no_value_breaks_a_chart(problem, tmp_path, objective):
    page = tmp_path / "run.html"
    words = ["--algorithm", "de", "--generations", 30, "--report", page]
    call("run", problem(objective, "a = [-1, 1]"), *words, status=int("sqrt" in objective))
    assert not re.search(r'="[^"]*(nan|inf)', page.read_text())


def test_a_page_that_cannot_be_written_is_refused_before_the_search(tmp_path):
    assert "cannot write" in refusal("run", SOLAR_CELL, "--seconds", 1000, "--report", tmp_path / "absent" / "a.html")
    assert "must end in .html" in refusal("run", SOLAR_CELL, "--report", SOLAR_CELL)

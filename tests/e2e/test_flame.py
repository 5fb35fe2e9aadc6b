"""dprof flame: the picture against the folded stacks, and its script in a browser."""
import html
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from stacks import Stacks

SVG = "{http://www.w3.org/2000/svg}"

SOURCE = """
static volatile long sink;
__attribute__((noipa)) void spin(long n) { while (n--) sink++; }
__attribute__((noipa)) void shallow(void) { spin(50000000); sink++; }
__attribute__((noipa)) void dive(int n) { n ? dive(n - 1) : spin(100000000); sink++; }
int main(void) { shallow(); dive(2000); return 0; }
"""

# Acts as a user would, and leaves what it saw after each step in the document.
DRIVER = """<script><![CDATA[
const seen = {}, field = document.getElementById("search");
const look = step => seen[step] = {
    status: document.getElementById("status").textContent,
    tooltip: document.getElementById("tooltip").textContent,
    labels: Array.from(document.querySelectorAll("#labels text"), label => label.textContent),
    focused: document.activeElement === field,
};
const press = key => window.dispatchEvent(new KeyboardEvent("keydown", { key }));
const type = text => { field.value = text; field.dispatchEvent(new Event("input")); };
const mouse = kind => boxes.find(box => box.name === "shallow").rect
    .dispatchEvent(new MouseEvent(kind, { bubbles: true }));
look("start");
mouse("mousemove"); look("point");
mouse("click"); look("zoom");
press("/"); type("dive("); look("bad");
type("^div"); look("search");
press("Escape"); press("Escape"); look("escape");
seen.fitted = [fit("find(list<int>, long) const", 16), fit("<alloc::vec::Vec as Drop>", 24)];
document.querySelector("title").textContent = JSON.stringify(seen);
]]></script></svg>"""


@pytest.fixture(scope="module")
def recorded(module_dprof, programs):
    source = module_dprof.folder / "towers.c"
    source.write_text(SOURCE)
    module_dprof.record("--", programs.build(source))
    return module_dprof


def draw(dprof, *options):
    return ElementTree.fromstring(dprof.run("flame", "-o", "-", *options).stdout)


def boxes_of(svg):
    """Each box as (its stack, self, its rect), from the data that the script reads."""
    data = json.loads(svg.find("*[@id='data']").text)
    stack = ()
    for (row, name, _, _, self), rect in zip(data["boxes"], svg.find("*[@id='boxes']"),
                                             strict=True):
        stack = (*stack[:row - 1], data["texts"][name]) if row else ()
        yield stack, self, rect


def stacks_of(svg):
    stacks = Stacks()
    for stack, self, _ in boxes_of(svg):
        stacks[stack] += self
    return Stacks(+stacks)


def test_it_writes_flame_svg_and_says_so(recorded):
    result = recorded.run("flame")
    assert not result.stdout
    assert "wrote SVG to flame.svg" in result.err
    svg = ElementTree.parse(recorded.folder / "flame.svg").getroot()
    assert {"main", "shallow", "spin"} <= {label.text for label in svg.iter(SVG + "text")}


@pytest.mark.parametrize("pattern", ["**", "**;main;shallow;spin", "**;main;dive;**;dive;spin"])
def test_costs_agree_with_the_folded_stacks(recorded, pattern):
    drawn = stacks_of(draw(recorded, "--min-percent", 0))
    assert drawn.value(pattern) == recorded.folded().value(pattern) > 0


def test_inverted_starts_at_the_leaves(recorded):
    drawn = stacks_of(draw(recorded, "--inverted"))
    assert drawn.value("spin;shallow;main;**") == recorded.folded().value("**;main;shallow;spin")


def test_a_deep_stack_makes_a_small_picture(recorded):
    svg = draw(recorded, "--focus", "^dive$")
    assert int(svg.get("height")) < 1200
    assert len(ElementTree.tostring(svg)) < 100_000
    assert "[folded frames]" in stacks_of(svg).names()


@pytest.mark.parametrize("options, root_at", [((), max), (("--icicle",), min)])
def test_width_and_direction(recorded, options, root_at):
    svg = draw(recorded, "--width", 800, *options)
    rects = [rect for _, _, rect in boxes_of(svg)]
    assert svg.get("width") == "800"
    assert all(float(rect.get("x")) + float(rect.get("width")) <= 800 for rect in rects)
    assert root_at(rects, key=lambda rect: int(rect.get("y"))) is rects[0]


def test_the_title_stays_text(recorded):
    svg = draw(recorded, "--title", b'<&"]]>\n\x1b\xff')
    assert svg.find(SVG + "title").text == r'<&"]]>\x0a\x1b\xff'


def test_an_empty_selection_is_still_a_picture(recorded):
    assert "no samples" in "".join(draw(recorded, "--focus", "no_such_function").itertext())


def test_a_bad_width_is_a_usage_error(recorded):
    assert "--width" in recorded.error("flame", "--width", 3, status=2)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_zoom_search_and_tooltip_in_a_browser(recorded):
    page = recorded.folder / "driven.svg"
    page.write_text(recorded.run("flame", "-o", "-").out.replace("</svg>", DRIVER))
    dump = recorded.run_program("chromium", "--headless", "--no-sandbox", "--disable-gpu",
                                "--disable-background-networking", "--dump-dom", page.as_uri())
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dump.out)[1]))
    assert re.match(r"shallowtowerstotal .* ms .*%self ", seen["point"]["tooltip"])
    assert seen["fitted"] == ["find(…) const", "<alloc::…::Vec as Drop>"]
    assert "dive" in seen["start"]["labels"]
    assert "dive" not in seen["zoom"]["labels"] and "spin" in seen["zoom"]["labels"]
    assert seen["bad"]["focused"] and seen["bad"]["status"] == "Not a regular expression"
    matched = float(re.match(r"Matched ([\d.]+)%", seen["search"]["status"])[1])
    assert matched == pytest.approx(recorded.folded().share("**;dive;**"), abs=0.01)
    assert seen["escape"]["labels"] == seen["start"]["labels"]
    assert seen["escape"]["status"] == seen["start"]["status"]

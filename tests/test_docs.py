"""Checks that the manual lists what the code can report, and that its links and paths exist."""

import re
from pathlib import Path
from typing import get_args

import pytest

from inspector.config.rules import Rule
from inspector.domain.alarms import AlarmAction
from inspector.domain.faults import Fault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import text_of

PROJECT = Path(__file__).resolve().parent.parent
MANUAL = sorted((PROJECT / "docs").glob("*.md"))
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *MANUAL]
TOP_FOLDERS = ("inspector/", "training/", "tools/", "tests/", "bundle/", ".ci/", ".github/")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    """Returns a page without its code blocks."""
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


def section(name, heading):
    text = prose(PROJECT / "docs" / name)
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def table_rows(text):
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def names_in_first_column(text):
    return {name for row in table_rows(text) for name in re.findall(r"`(\w+)`", row[0])}


def codes_under(comment):
    """Returns the codes of one group. In `Code`, each group starts with a comment."""
    source = (PROJECT / "inspector/domain/messages/codes.py").read_text("utf-8")
    group = source.split(f"    # {comment}\n")[1].split("\n\n")[0]
    return {Code[name].value for name in re.findall(r"(\w+) = auto", group)}


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_alarm_has_its_title_code_priority_and_action():
    rows = table_rows(section("alarms.md", "The station's own alarms"))
    alarms = [row for row in rows if row[0] != "alarm"]
    expected = [[text_of(fault.code), f"`{fault.code}`", fault.priority] for fault in Fault]
    expected.append([text_of(Code.ENGINE_LOST), f"`{Code.ENGINE_LOST}`", "high"])
    assert sorted(row[:3] for row in alarms) == sorted(expected)
    assert [title for title, _, _, meaning, action in alarms if not (meaning and action)] == []


def test_every_kind_of_rule_has_a_row():
    kinds = {get_args(rule.model_fields["kind"].annotation)[0] for rule in Rule.__subclasses__()}
    assert names_in_first_column(section("alarms.md", "Defects and rules")) == kinds


@pytest.mark.parametrize(
    ("heading", "comment"),
    [
        ("Reasons for a verdict", "The other reasons for a verdict."),
        ("Causes of a gap", "The other causes of gaps."),
        ("Actions", "Actions."),
    ],
)
def test_every_code_is_listed(heading, comment):
    listed = names_in_first_column(section("codes.md", heading))
    fault_codes = {fault.code.value for fault in Fault}
    assert listed - fault_codes == codes_under(comment)


def test_every_fault_on_the_strip_is_a_cause_or_a_reason():
    causes = names_in_first_column(section("codes.md", "Causes of a gap"))
    reasons = names_in_first_column(section("codes.md", "Reasons for a verdict"))
    faults = list(Fault)
    on_strip = faults[: faults.index(Fault.REJECTS_LOST)]
    assert [fault for fault in faults if fault.code in causes | reasons] == on_strip


def test_every_event_of_an_alarm_is_listed():
    listed = names_in_first_column(section("sessions.md", "Copying and exporting"))
    assert set(get_args(AlarmAction)) <= listed


def test_the_readme_links_to_every_page():
    readme = prose(PROJECT / "README.md")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@each_page
def test_named_paths_exist(page):
    words = re.findall(r"[\w./-]+", page.read_text("utf-8"))
    paths = [word.rstrip(".") for word in words if word.startswith(TOP_FOLDERS)]
    assert [path for path in paths if not (PROJECT / path).exists()] == []

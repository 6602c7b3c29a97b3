from pathlib import Path

import pytest

from esgen.optools.specs.yaml_text import parse_yaml
from gen_esb.diagnostics import InputError

SPEC = "version: 1\nops:\n  - op: Add\n    shape: [1, 2]\n"


@pytest.mark.parametrize(("space", "name"), [("\u00a0", "NO-BREAK SPACE"), ("\u3000", "IDEOGRAPHIC"), ("\t", "a tab")])
def test_a_space_that_is_none_is_named_or_does_no_harm(space, name):
    named = 0
    for at in [index for index, character in enumerate(SPEC) if character == " "]:
        text = SPEC[:at] + space + SPEC[at + 1 :]
        try:
            entry = parse_yaml(text, Path("a.yaml")).entries()["ops"].items()[0].entries()
        except InputError as error:
            assert name in str(error), text
            named += 1
        else:
            assert (entry["op"].text(), [size.integer() for size in entry["shape"].items()]) == ("Add", [1, 2]), text
    assert named >= 6


def test_such_a_space_inside_text_is_text():
    entries = parse_yaml('a: b\u3000c\nd: "\u00a0"', Path("a.yaml")).entries()
    assert [entry.text() for entry in entries.values()] == ["b\u3000c", "\u00a0"]

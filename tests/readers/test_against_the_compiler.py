"""Random programs of macros and conditions give the tokens that the compiler's own preprocessor gives."""

import os
import random
import re
import subprocess

import pytest

from gen_esb.diagnostics import InputError
from gen_esb.readers.cpp import predefined
from gen_esb.readers.cpp.headers import HeaderSearch
from gen_esb.readers.cpp.preprocessor import Preprocessor
from gen_esb.readers.cpp.source import Source
from gen_esb.readers.cpp.tokens import scan

PROGRAMS = int(os.environ.get("ESGEN_FUZZ_INPUTS", "300"))
COMPILER = [os.environ.get("CXX", "c++"), "-std=gnu++2a", "-E", "-w", "-xc++"]
PARAMETERS = {"A": None, "B": None, "C": None, "Z": "", "F": "a", "G": "a", "H": "a,b", "V": "...", "W": "a,..."}
ATOMS = ["x", "y", "1", "2", "+", "-", "<", '"s\\n"', "'\"'", "1.e", ";"]
NUMBERS = [
    "0",
    "1",
    "2",
    "7u",
    "0x10",
    "-1",
    "'a'",
    "N",
    "M",
    "UNDEFINED",
    "defined N",
    "defined(F)",
    "true",
    "SUM(N,1)",
]
OPERATORS = ["+", "-", "*", "&", "|", "^", "<", ">=", "==", "!=", "&&", "||", "and"]


def pieces(rng, words, depth=0):
    def call():
        name = rng.choice(list(PARAMETERS))
        wanted = PARAMETERS[name] or ""
        count = len(re.findall("[ab]", wanted)) + ("..." in wanted) * rng.randrange(3)
        return f"{name}{rng.choice(['', '', ' '])}({','.join(pieces(rng, words, depth + 1) for _ in range(count))})"

    choices = [lambda: rng.choice(ATOMS), lambda: rng.choice([*PARAMETERS, *words]), lambda: rng.choice(words or ATOMS)]
    choices += [call, call, lambda: f"({pieces(rng, words, depth + 1)})"] * (depth < 2)
    return "".join(rng.choice(choices)() + rng.choice([" ", " ", "/**/", "  "]) for _ in range(rng.randrange(4)))


def define(rng, name):
    if PARAMETERS[name] is None:
        return f"#define {name} {pieces(rng, ['x ## 1', 'F', 'G'])}{rng.choice([''] * 9 + ['F(', 'H(x,'])}"
    names = [each.replace("...", "__VA_ARGS__") for each in PARAMETERS[name].split(",") if each]
    words = [*names * 16, *(form.format(each) for each in names for form in ("#{}", "# {}", "x ## {}", "{0} ## {0}"))]
    if "__VA_ARGS__" in names:
        words += ["(0 , ## __VA_ARGS__)", *(f"__VA_OPT__({pieces(rng, words, 2)})" for _ in range(2))]
    return f"#define {name}({PARAMETERS[name]}) {pieces(rng, words)}{pieces(rng, words)}"


def condition(rng, depth=0):
    if depth > 2 or rng.random() < 0.3:
        return rng.choice(["", "", "!", "~", "- "]) + rng.choice(NUMBERS)
    a, b, c = (condition(rng, depth + 1) for _ in range(3))
    forms = [f"{a} {rng.choice(OPERATORS)} {b}"] * 4
    return rng.choice([*forms, f"({a} ? {b} : {c})", f"({a}) / 3", f"(({a}) >> 2)", "(0 && 1 / 0)"])


def program(rng):
    lines = [f"#undef {name}" for name in [*PARAMETERS, "N", "M", "SUM"]]
    lines += [define(rng, name) for name in PARAMETERS]
    lines += [f"#define N {rng.randrange(3)}", "#define M N - 2", "#define SUM(a, b) (a + b)"]
    for _ in range(4):
        lines.append(pieces(rng, ["x"]) + rng.choice(["", " 1)", " (2)", "\n(y)"]) + ";")
    name = rng.choice(list(PARAMETERS))
    lines += [f"#if {condition(rng)}", f"first\n#undef {name}", f"#elif {condition(rng)}", "second", "#else", "#endif"]
    return "\n".join([*lines, f"{name}(x) end )))\n"])


def ours(folder, text):
    """The tokens, or the refusal. None if the program expands so far that a compiler might never finish."""
    preprocessor = Preprocessor(HeaderSearch([]), {})
    try:
        unit = preprocessor.run(Source(folder / "ours.h", text))
    except InputError:
        return None
    doubts = [segment.doubt for _, _, segment in unit.segments() if segment.doubt]
    return None if unit.budget.spent > 100_000 else doubts[0] if doubts else tokens(unit.text)


def tokens(text):
    """GCC and Clang differ in where a stringified expansion has spaces, so those are not compared."""
    return [token.text.replace(" ", "") for token in scan(text)]


def preprocess(folder, programs):
    """One run serves them all. It ends at the first error, after which a compiler can expand without end."""
    for index, text in enumerate(programs):
        (folder / f"p{index}.h").write_text(text)
    main = "".join(f'#include "p{index}.h"\nNEXT_PROGRAM\n' for index in range(len(programs)))
    command = [*COMPILER, "-Wfatal-errors", "-P", "-"]
    return subprocess.run(command, input=main, cwd=folder, capture_output=True, text=True)


def test_random_programs(tmp_path):
    rng = random.Random(os.environ.get("ESGEN_FUZZ_SEED", "1"))
    results = {text: ours(tmp_path, text) for text in (program(rng) for _ in range(PROGRAMS))}
    accepted = [text for text, result in results.items() if isinstance(result, list)]
    theirs = preprocess(tmp_path, accepted)
    assert (theirs.stderr, len(accepted) > PROGRAMS / 3) == ("", True)
    for text, output in zip(accepted, theirs.stdout.split("NEXT_PROGRAM")[:-1], strict=True):
        assert results[text] == tokens(output), text

    # Pasting a name to a literal makes a user-defined literal, which only ESGen refuses.
    refusals = {text: result for text, result in results.items() if isinstance(result, InputError)}
    refused = [text for text, error in refusals.items() if not re.search(r"pasting .*[\"'] and \w", error.cause)]
    assert len(refused) >= 20
    for text in refused[:20]:
        assert preprocess(tmp_path, [text]).returncode, f"{refusals[text]}\n{text}"


@pytest.mark.parametrize(
    "text",
    [
        'S( a  +/**/b "c  \\"d" \'\\\\\' ) X(ID( 1 )ID(2) E 3) X(ID(a)E b) S() X(P(,)1 P(a,b))',
        "#define f(a) a*g\n#define g(a) f(a)\nX(f(2)(9)) X(ID(ID)(1)) __LINE__ X(__COUNTER__ __COUNTER__)",
        '#define N 1\n#pragma push_macro("N")\n#undef N\nN\n#pragma pop_macro("N")\nN',
        "#define L(first, rest...) X(first, ##rest)\nL(1) L(1,) L(1,2, 3)",
    ],
)
def test_spaces_in_strings_and_rare_forms(tmp_path, text):
    macros = ["S(...) #__VA_ARGS__", "X(...) S(__VA_ARGS__)", "ID(x) x", "E", "P(a,b) a##b"]
    text = "".join(f"#define {macro}\n" for macro in macros) + text
    printed = subprocess.run([*COMPILER, "-P", "-"], input=text, capture_output=True, text=True, check=True).stdout
    (tmp_path / "a.h").write_text(text)
    preprocessor = Preprocessor(HeaderSearch([]), {})
    unit = preprocessor.run(preprocessor.source(str(tmp_path / "a.h")))
    assert [token.text for token in scan(unit.text)] == [token.text for token in scan(printed)]


def test_no_macro_of_the_compiler_is_taken_for_undefined():
    command = [*COMPILER, "-std=c++17", "-dM", "-"]
    printed = subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout
    macros = dict(re.findall(r"#define (\w+)\S* ?(.*)", printed))
    assert {name: macros.get(name) for name in predefined.MACROS} == predefined.MACROS
    known = predefined.MACROS.keys() | predefined.TARGET_MACROS
    assert [name for name in macros if name not in known and not predefined.UNKNOWABLE.match(name)] == []

"""Writing small prototype files and reading them back."""

from gen_esb.readers import read_operators


def reg_op(name, *clauses):
    """A REG_OP chain with one clause to a line."""
    return "\n    .".join([f"REG_OP({name})", *clauses, f"OP_END_FACTORY_REG({name})"]) + "\n"


def op_def(name, body, members=""):
    """An Ascend C class whose constructor, with the given body, starts on line 3."""
    return (
        f"class {name} : public OpDef {{\npublic:\n  explicit {name}(const char *name) : OpDef(name) {{\n"
        f"{body}\n  }}\n{members}\n}};\nOP_ADD({name});\n"
    )


def write_tree(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read_with_warnings(*sources, **options):
    warnings = []
    catalog = read_operators(sources, warn=lambda cause, place: warnings.append(f"{place}: {cause}"), **options)
    return catalog, warnings


def read_text(folder, text, name="ops.h", **options):
    """The operators of one file, which must draw no warning."""
    catalog, warnings = read_with_warnings(write_tree(folder, {name: text}) / name, **options)
    assert warnings == []
    return catalog.operators

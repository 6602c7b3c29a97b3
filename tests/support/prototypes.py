"""Writing small prototype files and reading them back."""

from gen_esb.readers import read_operators
from gen_esb.schema.model import format_default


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


def signatures(catalog):
    """Each operator's inputs and attributes, as in `Blur(image, radius=2)`."""

    def parameters(operator):
        attrs = [attr.name + ("" if attr.required else f"={format_default(attr)}") for attr in operator.attrs]
        return ", ".join([*(port.name for port in operator.inputs), *attrs])

    return [f"{name}({parameters(operator)})" for name, operator in catalog.operators.items()]

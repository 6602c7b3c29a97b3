"""Writes small text dumps with what GE's compiler, its parsers and torchair put into theirs."""

from esgen import Graph


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }} '


def ints(values):
    return f"list {{ i: {list(values)} val_type: VT_LIST_INT }}"


def desc(shape, dtype="DT_FLOAT", layout="ND", *attrs):
    return f'dtype: {dtype} shape {{ dim: {list(shape)} }} layout: "{layout}" {"".join(attrs)}'


def op(name, op_type, inputs=(), outputs=(), *fields):
    """Each input is its producer's name, or None, and its descriptor."""
    parts = [f'input: "{source}:0"' if source else 'input: ""' for source, _ in inputs]
    parts += [f"input_desc {{ {each} }}" for _, each in inputs] + [f"output_desc {{ {each} }}" for each in outputs]
    return f'op {{ name: "{name}" type: "{op_type}" {" ".join([*parts, *fields])} }}\n'


def data(name, index, described, *attrs):
    return op(name, "Data", [(None, described)], [described], attr("index", f"i: {index}"), *attrs)


def slot_names(inputs, outputs):
    """As torchair records them, with no ports."""
    return "".join(
        attr(f"_{side}_name_key", f"list {{ s: {list(names)} }}") + attr(f"_{side}_name_value", ints(range(len(names))))
        for side, names in {"input": inputs, "output": outputs}.items()
    )


def graph_text(name, *ops):
    return f'graph {{ name: "{name}"\n{"".join(ops)} }}\n'


def loaded(*ops, subgraphs=()):
    return Graph.from_bytes("".join([graph_text("net", *ops), *subgraphs]).encode())

"""Programs written for the original compile unchanged and save the graphs that it saved."""

from concurrent.futures import ThreadPoolExecutor

from support import ROOT
from support.air import assert_same_as_ge_saved, decode
from support.native import build_program, compile_objects, generate, run


def sum_of_default_inputs(graphs):
    """The original's own file lacks the Add node: there, `x + y` failed and the builder dropped the output."""
    model, explicit_sum = decode(graphs / "add_default_inputs.air"), decode(graphs / "add.air").graph[0]
    graph = model.graph[0]
    assert [op.type for op in graph.op] == ["Data", "Data", "NetOutput"]
    add, net_output = explicit_sum.op[2:]
    add.input[:] = graph.input
    net_output.name = graph.op.pop().name
    graph.op.extend([add, net_output])
    graph.output[:] = explicit_sum.output
    return model


def test_reference_programs(reference_dir, tmp_path):
    graphs = reference_dir / "graphs"
    includes = [tmp_path / "ops"]
    shards = generate(tmp_path / "ops", ROOT / "ops", graphs / "programs/attrs_proto.h")
    operators = compile_objects(shards, tmp_path / "objects", includes=includes)

    def build_and_run(source):
        program = build_program(tmp_path / source.stem, [source, *operators], includes=includes)
        run(program, cwd=tmp_path)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build_and_run, graphs.glob("programs/*.cc")))

    references = sorted(graphs.glob("*.air"))
    assert len(references) == 21
    for reference in references:
        expected = sum_of_default_inputs(graphs) if reference.stem == "add_default_inputs" else reference
        assert_same_as_ge_saved(tmp_path / reference.name, expected)
    for dump in graphs.glob("dumps/*"):
        assert (tmp_path / dump.name).stat().st_size > 0

"""A C++ program finds the operators of the libraries that it links, by type."""

from support.cmake import Project, run
from support.prototypes import reg_op

PROGRAM = """
#include <cstdio>
#include "esgen_op.h"
int main(int, char **types) {
  while (*++types != nullptr) {
    for (int i = 0; const EsgenOp *op = EsgenFindOp(*types, i); ++i) std::printf("%s.%s ", op->type, op->ports[0].name);
  }
}
"""


def test_static_libraries_register_every_shard_whatever_the_link_order(tmp_path):
    project = Project(tmp_path)
    many = [f"Op{number}" for number in range(20)]
    project.write("a.h", "".join(reg_op(name, "INPUT(a, TensorType::ALL())") for name in [*many, "Relu"]))
    project.write("b.h", reg_op("Relu", "INPUT(b, TensorType::ALL())"))
    project.write("main.cpp", PROGRAM)
    project.define(
        "esgen_add_library(es_a STATIC PROTOS a.h)\nesgen_add_library(es_b STATIC PROTOS b.h)\n"
        "add_executable(main main.cpp)\ntarget_link_libraries(main PRIVATE ESGen::ops es_b es_a)",
        languages="CXX",
    )
    project.configure()
    project.build("main")
    found = run(project.binary / "main", "Relu", "Absent", *many).split()
    assert found == ["Relu.a", "Relu.b", "Relu.x", *[f"{name}.a" for name in many]]

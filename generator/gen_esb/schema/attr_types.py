"""How each attribute type is numbered in GE, and spelled in C, C++ and Python."""

from __future__ import annotations

from typing import NamedTuple

from gen_esb.schema.model import AttrType


class Forms(NamedTuple):
    number: int  # In GE's AttrValueType.
    c: str  # For a list, the pointer to its elements.
    cpp: str  # For a list, the type of its elements.
    python: str  # For a list, the type of its elements.
    cpp_to_c: str = "{0}"  # Converts the C++ parameter called `{0}` to the C type.


FORMS = {
    AttrType.STRING: Forms(1, "const char *", "const char *", "str"),
    AttrType.FLOAT: Forms(2, "float ", "float ", "float"),
    AttrType.BOOL: Forms(3, "bool ", "bool ", "bool"),
    AttrType.INT: Forms(4, "int64_t ", "int64_t ", "int"),
    AttrType.TENSOR: Forms(6, "EsCTensor *", "std::unique_ptr<ge::Tensor> ", "Tensor", "wrap::Release({0})"),
    AttrType.LIST_LIST_INT: Forms(
        10, "const int64_t **", "std::vector<int64_t>", "Sequence[int]", "wrap::Rows({0}).data"
    ),
    AttrType.TYPE: Forms(11, "C_DataType ", "ge::DataType ", "DataType", "static_cast<C_DataType>({0})"),
    AttrType.LIST_STRING: Forms(1001, "const char **", "const char *", "str", "wrap::Strings({0})"),
    AttrType.LIST_FLOAT: Forms(1002, "const float *", "float", "float", "{0}.data()"),
    AttrType.LIST_BOOL: Forms(1003, "const bool *", "uint8_t", "bool", "wrap::Bools({0}).data"),
    AttrType.LIST_INT: Forms(1004, "const int64_t *", "int64_t", "int", "{0}.data()"),
    AttrType.LIST_TYPE: Forms(1011, "const C_DataType *", "ge::DataType", "DataType", "wrap::Types({0}).data"),
}

"""The enumerations of the graph API, numbered as GE numbers them."""

from enum import Enum, IntEnum
from typing import cast

from esgen.graph._enums import AttrValueType as AttrValueType
from esgen.graph._enums import DataType as DataType
from esgen.graph._enums import Format as Format
from esgen.graph._enums import InputType as InputType
from esgen.graph._enums import PortKind as PortKind


class Placement(IntEnum):
    """Where a tensor's elements are."""

    PLACEMENT_HOST = 0
    PLACEMENT_DEVICE = 1


class DumpFormat(Enum):
    """The kinds of text that a graph can be dumped as."""

    kOnnx = 0
    kTxt = 1
    kReadable = 2


_DATA_TYPES = {int(member): member for member in DataType if member < DataType.DT_MAX}
_FORMATS = {int(member): member for member in Format if member < Format.FORMAT_END}


def decode_data_type(number: int) -> DataType:
    """A data type that a later release of GE put in a file stays a plain number."""
    return _DATA_TYPES.get(number, cast(DataType, number))


def decode_format(number: int) -> Format:
    """A format with sub-format bits stays a plain number."""
    return _FORMATS.get(number, cast(Format, number))

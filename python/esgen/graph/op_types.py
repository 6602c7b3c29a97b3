"""The groups of operator types that GE treats in a special way."""

from esgen.graph.enums import InputType

INPUTS = frozenset(each.value for each in InputType)
CONSTANTS = frozenset({"Const", "Constant"})
VARIABLES = frozenset({"Variable", "VariableV2"})
IFS = frozenset({"If", "StatelessIf", "_If"})
CASES = frozenset({"Case", "StatelessCase"})
WHILES = frozenset({"While", "StatelessWhile", "_While"})
READS_ONLY_SHAPES = frozenset({"GatherShapes", "Rank", "Shape", "ShapeN", "Size"})
RANDOM_PREFIXES = ("Random", "Truncated", "Multinomial", "DropOutGenMask")

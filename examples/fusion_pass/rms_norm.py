"""Fuses the pieces of a Llama's norm into RmsNorm, and then the residual Add and that RmsNorm into AddRmsNorm.

CANN loads this file from ASCEND_GE_PY_PASS_PATH, and ESGen with `esgen passes`.
"""

from ge.es.all import Add, AddRmsNorm, Cast, Mul, Pow, RealDiv, Reciprocal, ReduceMean, RmsNorm, Rsqrt, Sqrt
from ge.graph import DataType
from ge.passes import PassStage, PatternFusionPass, infer_shape, register_fusion_pass

from esgen.passes import commutative, one_of, optional, pattern_variants

FLOAT = DataType.DT_FLOAT
KERNEL_TYPES = (FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16)


# GE runs the passes of a stage in the order of their names. From this stage on, types and shapes are known.
@register_fusion_pass(name="RmsNormFromPieces", stage=PassStage.AFTER_INFER_SHAPE)
class RmsNormFromPieces(PatternFusionPass):
    @pattern_variants
    def pieces(self, inputs):
        # Exporters share equal constants, and a shared one matches only an input of the pattern.
        x, gamma, exponent, axes, epsilon = inputs[:5]
        wide = optional(Cast, x, dst_type=FLOAT)
        mean = Add(ReduceMean(Pow(wide, exponent), axes), epsilon)
        inverse_root = one_of(Rsqrt, lambda v: Reciprocal(Sqrt(v)), lambda v: RealDiv(1.0, Sqrt(v)))
        normed = commutative(Mul, wide, inverse_root(mean))
        narrow = optional(Cast, optional(Cast, normed, dst_type=FLOAT), dst_type=FLOAT)  # torchair casts twice.
        return commutative(Mul, gamma, narrow)

    def meet_requirements(self, match):
        # The matcher compares only the types of nodes and their edges.
        x, gamma, exponent, axes, epsilon, y = captures(match, 6)
        nodes = {node.type: node for node in match.get_matched_nodes()}
        shape, data_type = shape_of(x), type_of(x)
        return (
            number(exponent.node) == 2
            and number(axes.node) in (-1, len(shape) - 1)
            and nodes["ReduceMean"].get_attr("keep_dims")
            and ("RealDiv" not in nodes or number(nodes["RealDiv"].get_in_data_nodes_and_port_indexes(0)[0]) == 1)
            and shape_of(epsilon) in ([], [1])
            and shape_of(gamma) == shape[-1:]
            and data_type in KERNEL_TYPES
            and type_of(gamma) == type_of(y) == data_type
            and all(node.get_output_desc(0).data_type in (data_type, FLOAT) for node in match.get_matched_nodes())
        )

    def replacement(self, inputs, match):
        x, gamma, _, _, epsilon = inputs[:5]
        value = number(match.get_captured_tensor(4).node)
        if value is not None:
            return inferred([RmsNorm(x, gamma, epsilon=value).y], match)
        # In torchair's dynamic graphs, epsilon is an input and so cannot become an attribute. Apply it afterwards:
        # 1 / sqrt(mean + epsilon) = rstd / sqrt(1 + epsilon * rstd**2), where rstd = 1 / sqrt(mean).
        norm = RmsNorm(x, gamma, epsilon=1e-30)
        factor = Rsqrt(Cast(epsilon, dst_type=FLOAT) * norm.rstd * norm.rstd + 1.0)
        return inferred([norm.y * Cast(factor, dst_type=type_of(match.get_captured_tensor(0)))], match)


@register_fusion_pass(name="RmsNormWithAdd", stage=PassStage.AFTER_INFER_SHAPE)
class RmsNormWithAdd(PatternFusionPass):
    @pattern_variants
    def residual(self, inputs):
        first, second, gamma = inputs[:3]
        total = optional(Cast, Add(first, second), dst_type=FLOAT)
        norm = RmsNorm(total, gamma)
        return [norm.y, norm.rstd, total]  # The next layer reads the sum too, so it must be an output.

    def meet_requirements(self, match):
        first, second, _, y = captures(match, 4)
        # AddRmsNorm neither broadcasts nor casts. Two open sizes in one place are taken to be equal.
        return shape_of(first) == shape_of(second) != [-2] and type_of(first) == type_of(second) == type_of(y)

    def replacement(self, inputs, match):
        fused = AddRmsNorm(*inputs[:3], epsilon=match.get_captured_tensor(3).node.get_attr("epsilon"))
        return inferred([fused.y, fused.rstd, fused.x], match)


def inferred(outputs, match):
    """GE does not infer the types and shapes of new nodes, and the next match needs them."""
    graph = outputs[0].get_owner_builder().build_and_reset(outputs)
    infer_shape(graph, match)
    return graph


def captures(match, count):
    """The tensors in the places of the pattern's inputs, and then of its outputs."""
    return [match.get_captured_tensor(index) for index in range(count)]


def shape_of(tensor):
    return list(tensor.node.get_output_desc(tensor.index).shape)


def type_of(tensor):
    return tensor.node.get_output_desc(tensor.index).data_type


def number(node):
    """The value of a constant that has one element, and otherwise None."""
    if node.type not in ("Const", "Constant") or list(node.get_attr("value").shape) not in ([], [1]):
        return None
    data = node.get_attr("value").data
    return data[0] if isinstance(data, list) else data

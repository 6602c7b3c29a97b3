"""What convolution, pooling and resizing share: images and volumes in any layout, and windows that slide over them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed, transposed
from esgen.cpu.values import Value, layout_of

Ints = Sequence[int]
Pads = list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Layout:
    """The order of an image's axes, such as "NHWC". ONNX computes with the channels first."""

    op: Op
    letters: str

    @classmethod
    def of_input(cls, op: Op, otherwise: str | None = None, slot: int = 0) -> Layout:
        """As the operator's rule reads the input."""
        letters = layout_of(op.input_formats[slot]) or otherwise
        if letters is None:
            raise ValueError("x needs a format, such as FORMAT_NCHW or FORMAT_NHWC, to tell its axes")
        return cls(op, letters)

    @classmethod
    def named(cls, op: Op, data_format: str) -> Layout:
        """For operators that name it in an attribute. CANN's kernels differ in which of the two they use."""
        layout = cls.of_input(op, data_format)
        if layout.letters != data_format:
            raise ValueError(f"x has the format {layout.letters}, but data_format is {data_format}")
        return layout

    @property
    def standard(self) -> str:
        return "NC" + self.letters.strip("NC")

    def enter(self, x: Value) -> Value:
        """`x` widened, with the channels first."""
        if 0 in x.shape[1:]:
            raise ValueError("an image with no elements is not covered")
        return transposed(self.op, x.widened(), self.letters, self.standard)

    def leave(self, y: Value, like: Value) -> Value:
        return transposed(self.op, y, self.standard, self.letters).cast(like.dtype)

    def spatial(self, values: Ints) -> list[int]:
        """The entries of a window attribute for depth, height and width. A volume's may have only those, or one."""
        count = len(self.letters) - 2
        if len(values) <= count:
            return list(values) * (count // len(values))
        return [values[self.letters.index(axis)] for axis in self.standard[2:]]

    def pads(self, amounts: Ints) -> Pads:
        """From the amounts before and after each axis in turn: top, bottom, left, right."""
        sides = [amount for amount in amounts for _ in range(2 * (len(self.letters) - 2) // len(amounts))]
        return list(zip(sides[::2], sides[1::2], strict=True))


def spans(window: Ints, dilations: Ints) -> list[int]:
    return [(size - 1) * gap + 1 for size, gap in zip(window, dilations, strict=True)]


def same_pads(size: int | None, window: int, stride: int) -> tuple[int, int]:
    """TensorFlow's SAME: enough for ceil(size / stride) windows, with the odd cell at the end."""
    last = 1 if stride == 1 else (fixed(size, "with SAME padding and a stride, the image size") - 1) % stride + 1
    total = max(window - last, 0)
    return total // 2, total - total // 2


def onnx_pads(pads: Sequence[tuple[int, int]]) -> list[int]:
    return [before for before, _ in pads] + [after for _, after in pads]


def padded(op: Op, image: Value, pads: Pads, filler: float = 0) -> Value:
    """A negative amount crops."""
    return op.emit("Pad", image, onnx_pads([(0, 0), (0, 0), *pads]), filler) if any(map(any, pads)) else image

"""The windows that convolution and pooling slide over an image."""

from __future__ import annotations

from typing import NamedTuple

from esgen.convert.from_onnx.operands import Ints, require
from esgen.graph.builder import TensorHolder
from esgen.graph.errors import GraphError


class Windows(NamedTuple):
    """Each list has an entry for each spatial axis. `image` has -1 for an open size."""

    image: Ints
    kernel: Ints
    strides: Ints
    dilations: Ints
    before: Ints
    after: Ints

    @classmethod
    def of(
        cls, x: TensorHolder, kernel_shape: Ints, strides: Ints = (), dilations: Ints = (), pads: Ints = ()
    ) -> Windows:
        """From ONNX's attributes of these names."""
        kernel, count = kernel_shape, len(kernel_shape)
        image = [-1] * count if x.shape is None else x.shape[2:]
        pads = pads or [0] * (2 * count)
        windows = cls(image, kernel, strides or [1] * count, dilations or [1] * count, pads[:count], pads[count:])
        if not count or any(len(each) != count for each in windows):
            raise GraphError(f"its attributes do not fit {x.type_text} and a kernel of {list(kernel)}")
        if min(*windows.strides, *windows.dilations) < 1 or min(kernel) < 1:
            raise GraphError("the kernel's sizes, the strides and the dilations must be positive")
        require(count <= 3, "for at most three spatial axes")
        return windows

    @property
    def spans(self) -> list[int]:
        return [(count - 1) * gap + 1 for count, gap in zip(self.kernel, self.dilations, strict=True)]

    @property
    def pads(self) -> list[int]:
        """In GE's order: before and after each axis in turn."""
        return [amount for pair in zip(self.before, self.after, strict=True) for amount in pair]

    @property
    def has_known_same_pads(self) -> bool:
        return all(length >= 0 or stride == 1 for length, stride in zip(self.image, self.strides, strict=True))

    def padded_by(self, totals: Ints, *, odd_cell_last: bool) -> Windows:
        halves, rests = [total // 2 for total in totals], [total - total // 2 for total in totals]
        return self._replace(before=halves, after=rests) if odd_cell_last else self._replace(before=rests, after=halves)

    def auto_padded(self, auto_pad: str) -> Windows:
        """With the pads that `auto_pad` stands for."""
        if auto_pad in ("NOTSET", "", "VALID"):
            return self.padded_by([0] * len(self.kernel), odd_cell_last=True) if auto_pad == "VALID" else self
        require(self.has_known_same_pads, f"with fixed sizes for {auto_pad} and a stride; --input_shape can set them")
        each = zip(self.image, self.spans, self.strides, strict=True)
        totals = [max(span - 1 - (length - 1) % stride, 0) for length, span, stride in each]
        return self.padded_by(totals, odd_cell_last={"SAME_UPPER": True, "SAME_LOWER": False}[auto_pad])

    def with_axis(self, position: int) -> Windows:
        """With one more spatial axis, of size 1."""
        neutral = (1, 1, 1, 1, 0, 0)
        return Windows(*([*each[:position], one, *each[position:]] for each, one in zip(self, neutral, strict=True)))

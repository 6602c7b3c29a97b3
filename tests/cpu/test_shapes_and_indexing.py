import numpy as np
import pytest

from esgen import DataType, Tensor, ops
from support.cpu import EVERY_TYPE, NUMBERS, Draw, Fixed, check, exact, ints

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(params=EVERY_TYPE, ids=str)
def dtype(request):
    return request.param


@pytest.fixture
def draw(request):
    return Draw(request.node.name)


def either(draw, values):
    """Integers as a constant or as an input."""
    array = np.array(values, draw.choice("i4", "i8"))
    return draw.choice(array, Fixed(array))


def test_shape_and_size(draw, dtype):
    x = draw.tensor(draw.shape(smallest=0), dtype)
    check("Shape", [x], np.array(x.shape, "i4"))
    check("Size", [x], np.array(x.size, "i8"), dtype=DataType.DT_INT64)


def test_constants(draw, dtype):
    for array in (draw.tensor(draw.shape(smallest=0), dtype), draw.tensor([40, 40], dtype)):
        check(lambda x: x, [Fixed(array)], array)
        check(lambda x, value: ops.Constant(x.get_owner_builder(), value=value), [array], array, value=Tensor(array))


def test_reshaping(draw, dtype):
    x = draw.tensor(draw.shape(1), dtype)
    shape = [-1, *x.shape[:0:-1]]
    check("Reshape", [x, either(draw, shape)], x.reshape(shape))
    axis = draw.int(0, x.ndim)
    count = draw.int(0, x.ndim - axis)
    expected = x.reshape(*x.shape[:axis], 1, -1, *x.shape[axis + count :])
    check("Reshape", [x, ints([1, -1])], expected, axis=draw.choice(axis, axis - x.ndim - 1), num_axes=count)
    axis = draw.int(-x.ndim, x.ndim)
    check("Flatten", [x], x.reshape(int(np.prod(x.shape[:axis])), -1), axis=axis)
    perm = draw.axes(x.ndim, least=x.ndim)
    check("Transpose", [x, ints(perm)], x.transpose(perm))


def test_zero_in_a_shape_is_a_size():
    check("Reshape", [np.zeros((3, 0), "f4"), ints([0, 5])], np.zeros((0, 5), "f4"))


def test_axes_of_size_one(draw, dtype):
    x = draw.tensor(draw.shape(), dtype)
    axes = draw.axes(x.ndim + 2, least=2)[:2]
    wider = np.expand_dims(x, axes)
    check("Unsqueeze", [x], wider, axes=axes)
    check("Squeeze", [wider], x, axis=axes)
    check("Squeeze", [wider], x.squeeze())
    axis = draw.axis(x.ndim + 1)
    check("ExpandDims", [x, ints(axis)], np.expand_dims(x, axis))


def test_repeating(draw, dtype):
    shape = draw.shape(smallest=0)
    x, one = draw.tensor(draw.broadcastable(shape), dtype), draw.tensor(draw.choice([], [1]), dtype)
    check("BroadcastTo", [x, ints(shape)], np.broadcast_to(x, shape))
    check(lambda x, like: ops.BroadcastTo(x, ops.Shape(like)), [x, np.zeros(shape, "f4")], np.broadcast_to(x, shape))
    check("Fill", [either(draw, shape), one], np.full(shape, one.reshape(())))
    multiples = [draw.int(0, 3) for _ in x.shape]
    check("Tile", [x, either(draw, multiples)], np.tile(x, multiples))


@pytest.mark.parametrize("kind", ["i4", "i8", "f4", "f8"])
def test_range(draw, kind):
    for _ in range(6):
        start, delta, closed = draw.int(-9, 9), draw.choice(1, 2, 3, -1, -4), draw.flag()
        limit = start + draw.int(0, 12) * np.sign(delta)
        unit = 0.25 if kind[0] == "f" else 1
        expected = (np.arange(start, limit + closed * np.sign(delta), delta) * unit).astype(kind)
        bounds = [np.array(bound * unit, kind) for bound in (start, limit, delta)]
        check("Range", bounds, expected, is_closed=closed)
        check("Range", list(map(Fixed, bounds)), expected, is_closed=closed)


def test_joining_and_splitting(draw, dtype):
    shape, count = draw.shape(1), draw.int(1, 3)
    parts, axis = [draw.tensor(shape, dtype) for _ in range(count)], draw.axis(len(shape))
    joined = np.concatenate(parts, axis)
    check("ConcatV2", [parts, ints(axis)], joined, N=count)
    check("ConcatD", [parts], joined, concat_dim=axis, N=count)
    check("Split", [ints(axis), joined, count], parts, num_split=count)
    check("SplitD", [joined, count], parts, split_dim=axis, num_split=count)
    cut = draw.int(0, joined.shape[axis])
    check("SplitV", [joined, ints([cut, -1]), ints(axis), 2], np.split(joined, [cut], axis), num_split=2)
    axis = draw.axis(len(shape) + 1)
    check("Pack", [parts], np.stack(parts, axis), axis=axis, N=count)
    check("Unpack", [np.stack(parts, axis), count], parts, num=count, axis=axis)


def test_slice(draw, dtype):
    x = draw.tensor(draw.shape(1), dtype)
    offsets = [draw.int(0, size) for size in x.shape]
    sizes = [draw.int(-1, size - offset) for size, offset in zip(x.shape, offsets, strict=True)]
    index = tuple(slice(at, None if size < 0 else at + size) for at, size in zip(offsets, sizes, strict=True))
    check("Slice", [x, either(draw, offsets), either(draw, sizes)], x[index])


def strided_slice_arguments(index):
    def mask(test):
        return sum(bool(test(entry)) << bit for bit, entry in enumerate(index))

    slices = [
        entry if isinstance(entry, slice) else slice(entry if isinstance(entry, int) else 0, 0, 1) for entry in index
    ]
    bounds = [[getattr(entry, part) or 0 for entry in slices] for part in ("start", "stop", "step")]
    return bounds, {
        "begin_mask": mask(lambda entry: isinstance(entry, slice) and entry.start is None),
        "end_mask": mask(lambda entry: isinstance(entry, slice) and entry.stop is None),
        "ellipsis_mask": mask(lambda entry: entry is ...),
        "new_axis_mask": mask(lambda entry: entry is None),
        "shrink_axis_mask": mask(lambda entry: isinstance(entry, int)),
    }


def test_strided_slice(draw, dtype):
    for _ in range(6):
        x, constant = draw.tensor([draw.int(2, 5) for _ in range(draw.int(1, 4))], dtype), draw.flag()
        steps = (1, 2, -1, -2) if constant else (1, 2)
        index = []
        for _ in range(draw.int(1, x.ndim)):
            start, stop = (draw.choice(None, draw.int(-7, 7)) for _ in range(2))
            index.append(draw.choice(draw.int(-2, 1), *[slice(start, stop, draw.choice(*steps))] * 3))
        for extra in (..., None, None):
            if draw.flag():
                index.insert(draw.int(0, len(index)), extra)
        (begin, end, strides), masks = strided_slice_arguments(index)
        bound = ints if constant else np.array
        check("StridedSlice", [x, bound(begin), bound(end), ints(strides)], x[tuple(index)], **masks)


def test_padding(draw, dtype):
    x, filler = draw.tensor(draw.shape(1), dtype), draw.tensor([], dtype)
    pads = np.array([[draw.int(0, size - 1), draw.int(0, size - 1)] for size in x.shape])
    check("Pad", [x, Fixed(pads + 1)], np.pad(x, pads + 1))
    expected = np.where(np.pad(np.ones(x.shape, bool), pads), np.pad(x, pads), filler)
    check("PadV3", [x, Fixed(pads.T.ravel()), filler], expected, paddings_contiguous=False)
    for mode in ("reflect", "edge"):
        check("PadV3", [x, Fixed(pads.ravel())], np.pad(x, pads, mode), mode=mode)


def take_per_batch(x, indices, axis, batch):
    if not batch:
        return np.take(x, indices, axis)
    return np.stack([take_per_batch(*pair, axis - 1, batch - 1) for pair in zip(x, indices, strict=True)])


def test_gather(draw, dtype):
    for _ in range(3):
        x, negative = draw.tensor(draw.shape(1), dtype), draw.flag()
        axis = draw.int(0, x.ndim - 1)
        batch, size = draw.int(0, axis), x.shape[axis]
        indices = draw.tensor([*x.shape[:batch], *draw.shape(0, 2, smallest=0)], "i4", -size * negative, size - 1)
        arguments = [x, either(draw, indices), ints(axis - x.ndim * draw.flag())]
        expected = take_per_batch(x, indices, axis, batch)
        check("GatherV2", arguments, expected, batch_dims=batch, negative_index_support=negative)

    leading, shape = x.shape[: draw.int(1, x.ndim)], draw.shape(0, 2)
    coordinates = [draw.tensor(shape, "i4", -size * negative, size - 1) for size in leading]
    check("GatherNd", [x, np.stack(coordinates, -1)], x[tuple(coordinates)], negative_index_support=negative)


def test_gather_and_scatter_elements(draw, dtype):
    x = draw.tensor(draw.shape(1), dtype)
    axis = draw.axis(x.ndim)
    shape = [draw.int(1, size) for size in x.shape]
    index = draw.tensor(shape, draw.choice("i4", "i8"), 0, x.shape[axis] - 1)
    places = list(np.indices(shape))
    places[axis] = index
    check("GatherElements", [x, index], x[tuple(places)], dim=axis)

    updates = draw.tensor(shape, dtype)
    for reduction, combine in {"add": np.add, "mul": np.multiply}.items() if dtype in NUMBERS else ():
        expected = exact(x).copy()
        combine.at(expected, tuple(places), exact(updates))
        check(
            "ScatterElements", [x, index, updates], expected.astype(dtype), axis=axis, reduction=reduction, slack=1e-6
        )
    places[axis] = index = x.shape[axis] - 1 - np.indices(shape)[axis]
    expected = x.copy()
    expected[tuple(places)] = updates
    check("ScatterElements", [x, index, updates], expected, axis=axis)


def test_one_hot_of_any_index(draw, dtype):
    x, (on, off) = draw.tensor(draw.shape(0, 3), "i4", -1, 4), (draw.tensor([], dtype) for _ in range(2))
    axis = draw.int(-1, x.ndim)
    expected = np.moveaxis(np.where(x[..., None] == np.arange(4), on, off), -1, axis)
    check("OneHot", [x, ints(4), on, off], expected, axis=axis)


def test_triangles(draw, dtype):
    x, diagonal = draw.tensor(draw.shape(2), dtype), draw.int(-3, 3)
    check("Tril", [x], np.tril(x, diagonal), diagonal=diagonal)
    check("Triu", [x], np.triu(x, diagonal), diagonal=diagonal)


def test_shape_arithmetic_counts_as_constant():
    def swap_last_two(x):
        rank = ops.Size(ops.Shape(x))
        perm = ops.ConcatV2([ops.Range(np.int32(0), rank - np.int32(2), np.int32(1)), rank - np.int32([1, 2])], 0, N=2)
        return ops.Transpose(x, perm)

    x = Draw("swap").tensor([2, 3, 4])
    check(swap_last_two, [x], x.swapaxes(1, 2))

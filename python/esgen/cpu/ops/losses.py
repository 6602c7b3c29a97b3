from __future__ import annotations

from esgen.cpu.lowering import Op
from esgen.cpu.ops.activation import log_softmax
from esgen.cpu.ops.operands import count_over, in_range, indices_of, sum_over
from esgen.cpu.ops.reduction import reduced
from esgen.cpu.table import lowering
from esgen.cpu.values import Value


def _total(op: Op, x: Value) -> Value:
    return reduced(op, x, range(x.rank), False, sum_over)


def _reduce(op: Op, losses: Value, reduction: str, weight: Value) -> Value:
    """`weight` is what a mean divides by."""
    return losses if reduction == "none" else _total(op, losses) if reduction == "sum" else _total(op, losses) / weight


def _count(op: Op, x: Value) -> Value:
    return count_over(op, x, range(x.rank)).cast(x.dtype)


@lowering("MseLoss")
def mse_loss(op: Op, predict: Value, label: Value, *, reduction: str) -> Value:
    error = predict.widened() - label.widened()
    return _reduce(op, error * error, reduction, _count(op, error)).cast(predict.dtype)


@lowering("MseLossGrad")
def mse_loss_grad(op: Op, predict: Value, label: Value, dout: Value, *, reduction: str) -> Value:
    wide = predict.widened()
    slope = (wide - label.widened()) * 2 * dout.widened()
    return (slope / _count(op, wide) if reduction == "mean" else slope).cast(predict.dtype)


@lowering("NLLLoss")
def nll_loss(
    op: Op, x: Value, target: Value, weight: Value | None, *, reduction: str, ignore_index: int | None
) -> list[Value]:
    wide, labels = x.widened(), indices_of(target, "target")
    if x.rank == 1:  # One sample, whose loss is a scalar.
        wide, labels = op.emit("Unsqueeze", wide, [0]), op.emit("Reshape", labels, [1])
        reduction = "sum" if reduction == "none" else reduction
    ignored = labels < labels if ignore_index is None else labels.equals(ignore_index)
    labels = in_range(op, op.where(ignored, 0, labels), wide, 1, negative=False)
    weights = (~ignored).cast(wide.dtype)
    if weight is not None:
        weights *= op.emit("Gather", weight.widened(), labels)
    picked = op.emit("Squeeze", op.emit("GatherElements", wide, op.emit("Unsqueeze", labels, [1]), axis=1), [1])
    total_weight = _total(op, weights)
    loss = _reduce(op, op.where(ignored, 0, -picked * weights), reduction, total_weight)
    return [loss.cast(x.dtype), total_weight.cast(x.dtype)]


@lowering("SoftmaxCrossEntropyLoss")
def cross_entropy(
    op: Op, scores: Value, labels: Value, weights: Value | None, *, ignore_index: int, reduction: str
) -> list[Value]:
    """CANN's kernel ignores no label, although `ignore_index` is 0 by default."""
    if ignore_index:
        cause = "a label that equals ignore_index is not covered: CANN documents that it is ignored, but counts it"
        labels = op.checked(labels, labels.equals(ignore_index), cause)
    logs = log_softmax(op, scores.widened(), axes=[1])
    loss, _ = nll_loss(op, logs, labels, weights, reduction=reduction, ignore_index=None)
    return [loss.cast(scores.dtype), logs.cast(scores.dtype)]


@lowering("SoftmaxCrossEntropyWithLogits")
def cross_entropy_with_logits(op: Op, features: Value, labels: Value) -> list[Value]:
    axis, wanted = 1 if features.rank == 4 else -1, labels.widened()
    spread = op.emit("Expand", features.widened(), op.shape_of(wanted))  # Either may be broadcast.
    logs = log_softmax(op, spread, axes=[axis])
    loss = reduced(op, -logs * wanted, [axis], False, sum_over)
    return [loss.cast(features.dtype), (op.emit("Exp", logs) - wanted).cast(features.dtype)]

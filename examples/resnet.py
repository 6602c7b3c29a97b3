"""Builds ResNet-18 from GE operators, saves it as resnet18.air, and runs it.

The weights are named as in torchvision, so `torchvision.models.resnet18().state_dict()` can replace the random ones.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from esgen import DataType, Format, Graph, GraphBuilder, Session, TensorHolder
from esgen.ops import AdaptiveAvgPool2d, BNInfer, Conv2D, Flatten, MatMulV2, MaxPoolV3, Relu

STATISTICS = ("weight", "bias", "running_mean", "running_var")


def resnet18(
    weights: Mapping[str, Any], data_type: DataType = DataType.DT_FLOAT, image_size: tuple[int, int] = (224, 224)
) -> Graph:
    builder = GraphBuilder("resnet18")

    def weight(name: str, format: Format = Format.FORMAT_ND) -> TensorHolder:
        return builder.create_const(weights[name], data_type=data_type, format=format).set_name(name)

    def layer(x: TensorHolder, conv: str, norm: str, stride: int = 1) -> TensorHolder:
        pad = weights[f"{conv}.weight"].shape[2] // 2
        filter = weight(f"{conv}.weight", Format.FORMAT_NCHW)
        x = Conv2D(x, filter, strides=[1, 1, stride, stride], pads=[pad] * 4, data_format="NCHW").set_name(conv)
        scale, offset, mean, variance = (weights[f"{norm}.{name}"] for name in STATISTICS)  # These stay float32.
        return BNInfer(x, scale, offset, mean, variance, epsilon=1e-5).set_name(norm)

    def block(x: TensorHolder, name: str, stride: int) -> TensorHolder:
        y = layer(Relu(layer(x, f"{name}.conv1", f"{name}.bn1", stride)), f"{name}.conv2", f"{name}.bn2")
        return Relu(y + (x if stride == 1 else layer(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)))

    x = builder.create_input(
        0, name="images", data_type=data_type, format=Format.FORMAT_NCHW, shape=[-1, 3, *image_size]
    )
    x = MaxPoolV3(Relu(layer(x, "conv1", "bn1", 2)), ksize=[1, 1, 3, 3], strides=[1, 1, 2, 2], pads=[1] * 4)
    for stage, stride in enumerate([1, 2, 2, 2], start=1):
        x = block(block(x, f"layer{stage}.0", stride), f"layer{stage}.1", 1)
    features = Flatten(AdaptiveAvgPool2d(x, output_size=[1, 1]))
    return builder.build_and_reset([MatMulV2(features, weight("fc.weight"), weight("fc.bias"), transpose_x2=True)])


def random_weights(rng: np.random.Generator, width: int = 64, classes: int = 1000) -> dict[str, Any]:
    weights = {
        "fc.weight": rng.normal(0, (8 * width) ** -0.5, (classes, 8 * width)),
        "fc.bias": rng.normal(0, 1, classes),
    }

    def layer(conv: str, norm: str, filters: int, channels: int, size: int) -> None:
        weights[f"{conv}.weight"] = rng.normal(0, (channels * size**2) ** -0.5, (filters, channels, size, size))
        weights.update({f"{norm}.{name}": rng.uniform(0.5, 1, filters) for name in STATISTICS})

    layer("conv1", "bn1", width, 3, 7)
    channels = width
    for stage in range(4):
        for name in (f"layer{stage + 1}.0", f"layer{stage + 1}.1"):
            filters = width << stage
            layer(f"{name}.conv1", f"{name}.bn1", filters, channels, 3)
            layer(f"{name}.conv2", f"{name}.bn2", filters, filters, 3)
            if filters != channels:
                layer(f"{name}.downsample.0", f"{name}.downsample.1", filters, channels, 1)
            channels = filters
    return {name: array.astype(np.float32) for name, array in weights.items()}


def main() -> None:
    rng = np.random.default_rng(0)
    graph = resnet18(random_weights(rng))
    graph.save_to_air("resnet18.air")
    print(f"Saved resnet18.air: {len(graph.nodes)} nodes")

    with Session() as session:  # The NPU, or the CPU where ESGen was built without CANN.
        [scores] = session.run(graph, [rng.standard_normal((1, 3, 224, 224), np.float32)])
    print(f"Ran it on the {session.device.upper()}: the best of {scores.size} classes is {scores.argmax()}")


if __name__ == "__main__":
    main()

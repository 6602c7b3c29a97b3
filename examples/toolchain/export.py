"""Exports a model that calls the operator, with no NPU. Run it with run.sh's output folder on PYTHONPATH."""

import gated_meta
import torch


class Layer(torch.nn.Module):
    def forward(self, x, weight):
        return torch.ops.npu.npu_gated_projection(x, weight, activation="gelu")


gated_meta.register(define=True)
x, weight = torch.zeros(16, 1024, dtype=torch.float16), torch.zeros(1024, 5632, dtype=torch.float16)
program = torch.export.export(Layer(), (x, weight), dynamic_shapes=({0: torch.export.Dim("batch")}, None))
program.graph_module.print_readable()

"""Greedy decoding of a Llama on the CPU: decoding.py esgen|torch FOLDER [float32|float16|bfloat16]

FOLDER is a download of HuggingFaceTB/SmolLM2-135M-Instruct. ESGen runs examples/llama.py, and PyTorch runs the model
of transformers, eagerly. Prints the tokens, then the figures.
"""

from __future__ import annotations

import json
import runpy
import statistics
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from itertools import islice, pairwise
from pathlib import Path

# A chat that asks why the sky is blue.
PROMPT = [1, 4093, 198, 36971, 281, 253, 1443, 8545, 1701, 260, 6376, 314, 4461, 30, 2, 198, 1, 520, 9531, 198]
STEPS = 48


def with_esgen(folder: Path, dtype: str) -> Iterator[int]:
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "llama.py"))
    llama = example["Llama"](folder, example["DATA_TYPES"][dtype])
    return iter(llama.generate(PROMPT))


def with_torch(folder: Path, dtype: str) -> Iterator[int]:
    torch, transformers = import_module("torch"), import_module("transformers")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=getattr(torch, dtype))

    def generate() -> Iterator[int]:
        tokens, cache = PROMPT, None
        with torch.inference_mode():
            while True:
                result = model(torch.tensor([tokens]), past_key_values=cache, logits_to_keep=1)
                tokens, cache = [int(result.logits.argmax())], result.past_key_values
                yield tokens[0]

    return generate()


def main(contender: str, folder: str, dtype: str = "float32") -> None:
    stream = {"esgen": with_esgen, "torch": with_torch}[contender](Path(folder), dtype)
    timed = ((token, time.perf_counter(), time.process_time()) for token in islice(stream, STEPS))
    tokens, *clocks = zip(*timed, strict=True)
    step, cpu = (statistics.median(after - before for before, after in pairwise(clock)) for clock in clocks)
    print(*tokens)
    print(json.dumps({"step": step, "cpu": cpu}))


if __name__ == "__main__":
    main(*sys.argv[1:])

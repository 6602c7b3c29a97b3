#!/bin/sh
# Usage: run.sh OUTPUT_DIR [SOC]. With a SoC, such as 910B3, it also compiles, which needs CANN's atc.
set -eu
here=$(dirname "$0")
out=${1:?usage: run.sh OUTPUT_DIR [SOC]}
protos="--protos=$here/gated_projection.h"
mkdir -p "$out"

echo "== Single operators"
esgen singleop write "$here/singleop.yaml" "$protos" --output "$out/ops.json"
esgen singleop check "$out/ops.json" "$protos"

echo "== The calls that a model made"
esgen dumpargs "$here/sample_dump" "$protos" --spec "$out/dumped.yaml" --graphs "$out/graphs"

if [ $# -gt 1 ]; then
    echo "== Compiling both"
    esgen singleop compile "$here/singleop.yaml" "$protos" --soc "$2" --output "$out/models"
    esgen singleop compile "$out/dumped.yaml" "$protos" --soc "$2" --output "$out/models"
fi

echo "== PyTorch"
esgen torch "$here/gated.yaml" "$protos" --output "$out"
esgen torch "$here/gated.yaml" "$protos" --output "$out" --check

#!/usr/bin/env bash
# The whole GPU check, on the programs that `make gpu-bundle` leaves in build/gpu. It needs an NVIDIA driver,
# NVRTC, compute-sanitizer and a Python with NumPy, SciPy, matplotlib, PyTorch and JAX, and nothing else that a build needs.
# YARDSTICK may name a hand-written program to time too.
set -euo pipefail
cd "$(dirname "$0")/.."
export LD_LIBRARY_PATH=$PWD/build/gpu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} CARDUMEN_REQUIRE_GPU=1

build/gpu/cardumen devices
build/gpu/cardumen_tests --gtest_filter='*/cuda*' --gtest_brief=1
for tool in memcheck racecheck synccheck initcheck; do
  compute-sanitizer --tool "$tool" --error-exitcode 1 \
    build/gpu/cardumen_tests --gtest_filter='*Fingerprint*/cuda:*Loops*/cuda' --gtest_brief=1
done
# Batches through DLPack, with whichever of PyTorch, JAX and CuPy this machine's Python has.
python3 -m pip install --quiet --no-index --no-deps --upgrade --target build/gpu/python build/gpu/*.whl
export PYTHONPATH=$PWD/build/gpu/python
python3 -m pytest tests/python/test_uncompiled.py -k real_gpu
build/gpu/cardumen compare examples/solar_cell.toml --seed 1
build/gpu/cardumen compare rastrigin --dimension 128 --population 8192 --precision single --seed 1
build/gpu/cardumen probe
build/gpu/cardumen compare rastrigin --dimension 32 --sweep
export CARDUMEN_PROGRAM=build/gpu/cardumen
python3 benchmarks/placement.py
python3 benchmarks/gpu.py --parts bandwidth runs ${YARDSTICK:+--yardstick "$YARDSTICK"}
python3 benchmarks/race.py --device cuda ${YARDSTICK:+--yardstick "$YARDSTICK"}

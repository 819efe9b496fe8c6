import subprocess
import sys

import pytest

from tests.support.helpers import child_env

# Rows of one sign and full size make the largest sums, which a kernel with 16-bit steps would clip.
WORST_ERRORS = """
import torch
from calibrate.backends.int8 import Int8Linear

torch.manual_seed(0)
weight, inputs = (torch.cat([torch.ones(1, 96), -torch.ones(1, 96), torch.randn(n, 96)]) for n in (38, 48))
bias = torch.randn(40)
layer = Int8Linear(weight, bias)
step = inputs.abs().amax(1, keepdim=True) / 127
expected = ((inputs / step).round() * step) @ layer.weight.t() + bias
print(float((layer(inputs[None])[0] - expected).abs().max()))
print(float((layer(inputs[7:8]) - expected[7:8]).abs().max()))
print(float(((layer.weight - weight).abs() / weight.abs().amax(1, keepdim=True)).max()))
"""
PROCESSORS = {
    "this one": {},
    "no VNNI": {"ONEDNN_MAX_CPU_ISA": "AVX2"},
    "no oneDNN": {"ATEN_CPU_CAPABILITY": "default"},
}


@pytest.mark.models
@pytest.mark.parametrize("processor", PROCESSORS)
def test_int8_loses_nothing_but_its_rounding(processor):
    printed = subprocess.check_output([sys.executable, "-c", WORST_ERRORS], env=child_env(**PROCESSORS[processor]))
    in_a_batch, alone, of_a_weight = map(float, printed.split())
    assert in_a_batch < 1e-4 and alone < 1e-4 and 0 < of_a_weight <= 1 / 128

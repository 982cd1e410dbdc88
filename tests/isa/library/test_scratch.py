"""What the high-level APIs do to buffers other than their results."""

import numpy as np
import pytest
from isa.vector.bench import numbers, verdict
from kernels import findings_of, ub, verdicts

import ascsim.lang as asc

adv = asc.adv


def operands():
    return np.zeros(64, "f4"), numbers("f4", 64)


def test_scratch_space_is_left_undefined():
    def body(y, x, tmp):
        adv.tanh(y, x, temp_buffer=tmp)

    assert any("uninitialized" in each for each in verdict(body, *operands(), np.zeros(256, "u1")))


def test_scratch_space_may_not_hold_an_operand():
    def body(y, x):
        adv.tanh(y, x, temp_buffer=x.reinterpret_cast(asc.uint8))

    assert "error[overlap]" in verdict(body, *operands())


@pytest.mark.parametrize("reuse", [False, True])
def test_a_reused_source_is_left_undefined(reuse):
    found = verdict(lambda y, x: adv.sin(y, x, is_reuse_source=reuse), *operands())
    assert ["uninitialized" in each for each in found] == [True] * reuse


@pytest.mark.parametrize(
    ("name", "expected"), [("gelu", []), ("tanh", ["warning[overlap]"]), ("silu", ["error[overlap]"])]
)
def test_working_in_place(name, expected):
    assert verdict(lambda x: getattr(adv, name)(x, x, 64), numbers("f4", 64)) == expected


@pytest.mark.parametrize(("left", "expected"), [(1024, []), (0, ["error[capacity]"])])
def test_without_a_buffer_the_scratch_space_is_what_the_pipe_has_left(left, expected):
    def kernel():
        pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(buffer, 192 * 1024 - left)
        x = ub(asc.float32, 0, 64)
        asc.duplicate(x, 1.0, 64)
        adv.sigmoid(ub(asc.float32, 256, 64), x)

    assert verdicts(findings_of(kernel)) == expected

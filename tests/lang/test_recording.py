import numpy as np
import pytest
from kernels import barrier, findings_of, gm, lines_of, marked, ub, verdicts

import ascsim.lang as asc


@pytest.mark.parametrize("threads", [1, 2])
def test_a_replay_issues_the_recorded_instructions_again(threads):
    def kernel(values):
        tile, own = ub(asc.float32, 0, 8), gm(values, 8 * asc.get_block_idx())
        asc.data_copy(tile, own, 8)
        barrier()
        doubling = asc.Recording(lambda: (asc.add(tile, tile, tile, 8), barrier()))
        doubling.replay()
        doubling.replay()
        asc.data_copy(own, tile, 8)

    values = np.arange(24, dtype=np.float32)
    assert findings_of(kernel, values, blocks=3, threads=threads) == []
    np.testing.assert_array_equal(values, 8 * np.arange(24))


def test_a_finding_in_a_replay_names_the_recorded_line():
    def kernel(values):
        def load():
            asc.data_copy(ub(asc.float32, 0, 8), gm(values), 8)  # HERE

        asc.Recording(load).replay()

    findings = findings_of(kernel, np.ones(8, np.float32))
    assert [finding.kind for finding in findings] == ["race"]
    assert lines_of(findings[0]) == marked(kernel)


def test_a_fault_in_a_replay_ends_the_core():
    reached = []

    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(queue, 1, 32)
        asc.Recording(lambda: queue.alloc_tensor(asc.float32)).replay()
        reached.append(True)

    assert (verdicts(findings_of(kernel, threads=2)), reached) == (["error[queue-misuse]"], [])


def test_a_recording_does_not_outlive_its_launch():
    recordings = []
    assert findings_of(lambda: recordings.append(asc.Recording(barrier))) == []
    (finding,) = findings_of(lambda: recordings[0].replay())
    assert "only in its own launch" in finding.message

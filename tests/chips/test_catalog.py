import pytest

from ascsim.chips import Memory, all_chips, find_chip


@pytest.mark.parametrize(
    ("name", "soc"),
    [
        ("910a", "Ascend910A"),
        ("310P", "Ascend310P3"),
        ("a2", "Ascend910B1"),
        ("910B", "Ascend910B1"),
        ("Ascend910B", "Ascend910B"),
        ("A3", "Ascend910_9391"),
        ("950", "Ascend950PR_9589"),
        ("DAV-2201", "Ascend910B1"),
        ("dav-3510", "Ascend950PR_9589"),
        ("ascend910b3", "Ascend910B3"),
    ],
)
def test_a_chip_is_found_by_any_of_its_names(name, soc):
    assert find_chip(name) is find_chip(soc)
    assert find_chip(name).soc == soc


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match=r"'H100'.*A2.*dav-3510.*Ascend910B3"):
        find_chip("H100")


def test_socs_share_their_architecture_and_keep_their_own_figures():
    b1, b4 = find_chip("Ascend910B1"), find_chip("Ascend910B4")
    assert b1.capacity == b4.capacity
    assert b1.capacity[Memory.UB] == 192 * 1024
    assert (b1.cube_cores, b1.mhz, b4.cube_cores, b4.mhz) == (24, 1850, 20, 1500)
    assert find_chip("A3").product == "Atlas A3"


def test_separate_cores_come_in_groups_of_one_cube_and_two_vectors():
    for chip in all_chips():
        assert chip.vector_cores == chip.cube_cores * (1 if chip.coupled else 2)

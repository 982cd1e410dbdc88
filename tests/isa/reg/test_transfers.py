"""Loads, stores, gathers and scatters."""

import numpy as np
import pytest
from isa.reg.snippets import (
    BITS,
    FIRST,
    MASKS,
    RANDOM,
    Source,
    assert_equal,
    bits_in,
    noise,
    padded,
    register,
    untouched,
)
from kernels import verdicts

source = Source()


def widened(values, times):
    return values.astype(f"u{values.itemsize * times}").view(values.dtype)


_SPREADS = {
    "BRC": ((8, 16, 32), lambda a, n: np.repeat(a[0], n)),
    "US": ((8, 16), lambda a, n: np.repeat(a[: n // 2], 2)),
    "DS": ((8, 16), lambda a, n: a[: 2 * n : 2]),
    "UNPACK": ((8, 16, 32), lambda a, n: widened(a[: n // 2], 2)),
    "UNPACK4": ((8,), lambda a, n: widened(a[: n // 4], 4)),
    "E2B": ((16, 32), lambda a, n: np.repeat(a[:8], n // 8)),
}
LOADS = {
    **{
        f"{name}_B{bits}": (f"u{bits // 8}", rule)
        for name, (widths, rule) in _SPREADS.items()
        for bits in widths
    },
    "NORM": ("u8", lambda a, n: a[:n]),
    "BLK": ("u2", lambda a, n: np.tile(a[:16], 8)),
}
# By a pointer, by one that moves on, and by an address register.
LOADERS = {
    name: source.add(
        dtype,
        f"""constexpr auto dist = LoadDist::DIST_{name};
        LoadAlign<T, UPDATE, dist>(x, a, 32); Keep(x, 0);
        LoadAlign<T, dist>(x, a); Keep(x, 1);
        LoadAlign<T, dist>(x, a, CreateAddrReg<T>(2, 32, 1, 64)); Keep(x, 2)""",
    )
    for name, (dtype, _) in LOADS.items()
}


@pytest.mark.parametrize("name", LOADS)
def test_each_load_distribution(name):
    dtype, rule = LOADS[name]
    a = noise(dtype, rows=8)
    assert_equal(LOADERS[name](a)[:3], [rule(a[start:], 256 // a.itemsize) for start in (0, 32, 160)])


STORES = {  # the type, and the bytes of each element that are stored
    **{f"NORM_B{8 * size}": (f"u{size}", size) for size in (1, 2, 4)},
    **{f"PACK_B{8 * size}": (f"u{size}", size // 2) for size in (2, 4, 8)},
    **{f"FIRST_ELEMENT_B{8 * size}": (f"u{size}", size) for size in (1, 2, 4)},
    "PACK4_B32": ("u4", 1),
    "NORM": ("u8", 8),
}
STORERS = {
    name: source.add(
        dtype,
        f"""constexpr auto dist = StoreDist::DIST_{name};
        StoreAlign<T, UPDATE, dist>(out, x, 256 / sizeof(T), mask);
        StoreAlign<T, dist>(out, x, mask);
        StoreAlign<T, dist>(out, x, CreateAddrReg<T>(2, 128 / sizeof(T)), mask)""",
    )
    for name, (dtype, _) in STORES.items()
}


@pytest.mark.parametrize("name", STORES)
def test_each_store_distribution_leaves_other_bytes_alone(name):
    dtype, kept = STORES[name]
    x = noise(dtype)
    for mask in MASKS:
        expected = untouched(f"u{kept}")
        lanes = [0] if name.startswith("FIRST") else np.flatnonzero(mask.lanes(x.itemsize))
        expected[lanes] = x[lanes].astype(expected.dtype)
        assert_equal(
            STORERS[name](x, mask=mask, dtype=expected.dtype)[:4],
            [*[expected] * 3, untouched(expected.dtype)],
        )


TWOS = {
    size: source.add(
        f"u{size}",
        f"""LoadAlign<T, UPDATE, LoadDist::DIST_DINTLV_B{8 * size}>(x, y, a, 64); Keep(x, 0); Keep(y, 1);
        LoadAlign<T, LoadDist::DIST_DINTLV_B{8 * size}>(x, y, a);
        StoreAlign<T, StoreDist::DIST_INTLV_B{8 * size}>(out + 512 / sizeof(T), y, x, mask)""",
    )
    for size in (1, 2, 4)
}


@pytest.mark.parametrize("size", TWOS)
def test_two_registers_part_and_join_whatever_the_mask(size):
    a, lanes = noise(f"u{size}", rows=4), 256 // size
    out = TWOS[size](a, mask=FIRST)
    assert_equal(out[:2], a[: 2 * lanes].reshape(-1, 2).T)
    assert_equal(out[2:4].ravel(), a[64 : 64 + 2 * lanes].reshape(-1, 2)[:, ::-1].ravel())


load_blocks = source.add(
    "u4",
    """LoadAlign<T, BLOCKS, UPDATE>(x, a, 3, 2, mask); Keep(x, 0);
    LoadAlign<T, BLOCKS>(x, a, 0, mask); Keep(x, 1);
    LoadAlign<T, BLOCKS, OFFSET>(x, a, 1, 5, mask); Keep(x, 2)""",
)
store_blocks = source.add(
    "u4", "StoreAlign<T, BLOCKS, UPDATE>(out, x, 2, 1, mask); StoreAlign<T, BLOCKS>(out, y, 2, mask)"
)


@pytest.mark.parametrize("mask", MASKS)
def test_blocks_move_whole_at_a_stride(mask):
    a, b = noise("u4", rows=4).reshape(-1, 8), noise("u4", 1).reshape(-1, 8)
    chosen = mask.lanes(4).reshape(8, 8).any(axis=1, keepdims=True)
    assert_equal(
        load_blocks(a, mask=mask)[:3].reshape(3, 8, 8), np.array([a[:24:3], a[[2] * 8], a[7:15]]) * chosen
    )
    expected = np.where(chosen, np.hstack([a[:8], b]), untouched("u4")[0])
    assert_equal(store_blocks(a, b, mask=mask)[:2].reshape(8, 16), expected)


unaligned_loads = source.add(
    "u2",
    """UnalignRegForLoad held; a += 3; LoadUnAlignPre(held, a);
    for (int row = 0; row < 2; ++row) { LoadUnAlign(x, held, a, 128); Keep(x, row); }
    Load(x, a + 6); Keep(x, 2)""",
)
unaligned_stores = source.add(
    "u2",
    """UnalignRegForStore held; out += 3;
    StoreUnAlign(out, x, held, 5); StoreUnAlign(out, y, held, 100); StoreUnAlign(out, x, held, 1);
    if (count) StoreUnAlignPost(out, held, 0);
    Store(out + 21, y, 7)""",
)


def test_unaligned_loads_go_on_from_one_to_the_next():
    a = noise("u2", rows=4)
    assert_equal(unaligned_loads(a)[:3], [a[3:131], a[131:259], a[265:393]])


@pytest.mark.parametrize(("mask", "end"), [(FIRST, 109), (MASKS[1], 96)])
def test_unaligned_stores_hold_back_their_last_block_until_post(mask, end):
    x, y, expected = noise("u2"), noise("u2", 1), untouched("u2", 2)
    expected[3:end] = np.concatenate([x[:5], y[:100], x[:1]])[: end - 3]
    expected[130:137] = y[:7]
    assert_equal(unaligned_stores(x, y, mask=mask)[:2].ravel(), expected)


masks = source.add(
    "u1",
    """MaskReg loaded;
    LoadAlign<T, UPDATE>(loaded, a, 32); StoreAlign<T, UPDATE>(out, loaded, 256);
    LoadAlign<T, MaskDist::DIST_US>(loaded, a); StoreAlign(out, loaded);
    LoadAlign<T, MaskDist::DIST_DS>(loaded, a); StoreAlign(out + 256, loaded);
    StoreAlign<T, MaskDist::DIST_PACK>(out + 512, mask);
    UnalignRegForStore held; uint32_t* words = (uint32_t*)(out + 768);
    StoreUnAlign(words, mask, held); StoreUnAlignPost(words, held, 0)""",
)


def test_masks_load_and_store_in_each_distribution():
    a = noise("u1")
    bits, out = np.unpackbits(a, bitorder="little"), masks(a, mask=RANDOM)
    assert_equal(
        np.array([bits_in(row) for row in out[:3]]),
        [bits[:256], np.repeat(bits[256:384], 2), bits[256:768:2]],
    )
    for row, kept in (3, BITS[::2]), (4, BITS[::4]):
        packed = np.packbits(kept, bitorder="little")
        assert_equal(out[row], [*packed, *untouched("u1")[packed.size :]])


pairs = source.add(
    "i8",
    """RegTensor<T, RegTraitNumTwo> pair; MaskReg both = CreateMask<T, MaskPattern::ALL, RegTraitNumTwo>();
    LoadAlign(pair, a); Keep(pair.reg[0], 0); Keep(pair.reg[1], 1);
    Adds(pair, pair, 1, both); StoreAlign(out + 64, pair, both)""",
)


def test_a_pair_holds_the_low_halves_in_one_register():
    a = noise("i8", rows=2)
    out = pairs(a)
    assert_equal(out[:2].view("u4"), a.view("u4").reshape(-1, 2).T)
    assert_equal(out[2:4].ravel(), a + 1)


_INDEXED = "RegTensor<{0}> index; LoadAlign(index, ({0}*)b); "
GATHERS = {
    dtype: source.add(
        dtype,
        _INDEXED.format(index)
        + "Gather(x, a, index, mask); Keep(x); Scatter(out + 256 / sizeof(T), z, index, mask)",
    )
    for dtype, index in (("f2", "uint16_t"), ("i4", "uint32_t"), ("i8", "uint64_t"))
}
gather_bytes = source.add("u2", "Gather(x, (uint8_t*)a, y, mask); Keep(x)")
gather_blocks = source.add("u4", "GatherB(x, a, y, mask); Keep(x)")


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("dtype", GATHERS)
def test_gather_and_scatter_use_the_selected_indices(dtype, mask):
    table, values = register(dtype, rows=3), register(dtype, 1)
    chosen = mask.lanes(table.itemsize)
    index = np.random.default_rng(0).permutation(table.size)[: chosen.size].astype(f"u{table.itemsize}")
    out = GATHERS[dtype](table, np.where(chosen, index, np.iinfo(index.dtype).max), values, mask=mask)
    expected = untouched(dtype, 3)
    expected[index[chosen]] = values[chosen]
    assert_equal(out[:4].ravel(), [*np.where(chosen, table[index], 0), *expected])


def test_gathered_bytes_are_widened_and_blocks_are_whole():
    table, index = noise("u1", rows=4), register("u2", high=1024)
    assert_equal(gather_bytes(table, index, dtype="u2", mask=FIRST)[0], table[index] * FIRST.lanes(2))
    blocks = np.array([7, 0, 31, 7, 2, 9, 4, 1], "u4")
    expected = table.reshape(-1, 32)[blocks] * RANDOM.lanes(4)[:8, None]
    assert_equal(gather_blocks(table, padded(32 * blocks), mask=RANDOM)[0], expected.ravel())


REFUSED = {
    "LoadAlign(x, a + 1)": "misaligned",
    "StoreAlign(out + 4, x, mask)": "misaligned",
    "LoadAlign(x, a + 65536)": "out-of-bounds",
    "Duplicate(y, 1 << 30); Gather(x, a, y, mask)": "out-of-bounds",
    "LoadAlign<T, LoadDist::DIST_DINTLV_B32>(x, a)": "unsupported",
    "Store(out, x, 65)": "bad-argument",
    "UnalignRegForLoad held; LoadUnAlign(x, held, a + 1)": "uninitialized",
    "MaskReg unset; StoreAlign(out, x, unset)": "uninitialized",
    "RegTensor<T> unset; Keep(unset)": "uninitialized",
}
REFUSALS = {body: source.add("u4", body) for body in REFUSED}


@pytest.mark.parametrize("body", REFUSED)
def test_faults_are_found(body):
    assert verdicts(REFUSALS[body].launch()[1]) == [f"error[{REFUSED[body]}]"]


def test_each_instruction_can_be_timed():
    assert len(source.durations()) == len(source) - len(REFUSED)

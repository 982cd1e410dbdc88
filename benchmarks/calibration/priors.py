"""Where the fit is drawn to, on A2 and on the 950.

A rate that only the sample left out bears on goes back to its value here, or follows the other chip's. These
are the platform files', mskpp's and pto's, other rates of the chip, or round guesses. The guesses were made
with the rows in view.

The rates are in groups, so that the fit can skip all that a kernel has no use for.
"""

CHIPS = "A2", "950"
GROUPS: list[dict[str, tuple[float | None, float | None]]] = [
    {  # the start
        "launch_us": (1, 1),
        "dispatch_cycles": (20, 15),
        "block_cycles": (200, 200),
        "start_cycles": (470, 440),  # a trip to DRAM
        "first_load_cycles": (470, 440),  # likewise
        "new_call_cycles": (20, 20),
        "new_block_cycles": (4, 4),
    },
    {"first_launch_us": (1.7, 1.7), "new_page_cycles": (940, 880)},  # two trips
    {"mix_launch_us": (4, 0.3), "cross_core_cycles": (200, 200), "meeting_cycles": (1000, 1000)},
    {  # the scalar unit
        "instruction_cycles": (4, 4),
        "queue_call_cycles": (30, 20),
        "scalar_load_cycles": (12, 12),
        "scalar_store_cycles": (5, 5),
        "division_cycles": (30, 30),
        "flag_cycles": (8, 8),
        "scalar_flag_cycles": (20, 20),
    },
    {  # GM
        "dram_gb_per_s": (1420, 1640),
        "l2_bytes_per_core": (110, 100),
        "dram_latency": (470, 440),  # twice L2's
        "l2_latency": (235, 220),
        "store_latency": (150, 280),
        "dram_request_cycles": (4, 4),
        "l2_request_cycles": (2, 2),
        "write_back_cost": (1.2, 1.2),
        "same_address_slowdown": (0.5, 0.25),
    },
    {
        "transfer_interval": (16, 16),
        "shared_line_cycles": (50, 50),
        "dram_burst_bytes": (160, 160),
        "straddle_waste": (0.5, 0.25),
    },
    {  # cube cores
        "GM_L1": (114, 121),
        "reordered_line_cycles": (8, 5),
        "ragged_block_cycles": (1.5, 0.5),
        "ragged_store_cycles": (None, 1.5),  # as for a ragged load on A2
        "mte1_latency": (20, 20),
        "fix_latency": (40, 40),
        "m_gap": (5, 5),
        "m_latency": (50, 50),
        "library_tile_cycles": (280, 280),
    },
    {  # vector cores
        "GM_UB": (107, 107),
        "UB_GM": (66, 47),
        "v_gap": (4, 4),
        "v_latency": (18, 18),
        "count_call_cycles": (8, 8),
        "reduce_tail_cycles": (20, 20),
        "library_repeat_cycles": (1.4, None),
        "bank_clash_cycles": (1, None),
        "sort_elements": (None, 4),
    },
    {  # vector functions
        "function_cycles": (None, 30),
        "register_window": (None, 128),
        "register_forward_cycles": (None, 4),
        "register_loop_cycles": (None, 4),
        "register_barrier_cycles": (None, 8),
        "integer_division_steps": (None, 60),
        "long_division_steps": (None, 400),
    },
    {  # SIMT
        "thread_turnover_cycles": (None, 500),
        "warp_start_cycles": (None, 2),
        "warp_instruction_cycles": (None, 0.25),  # a core has four warp schedulers
        "warp_division_cycles": (None, 5),  # twenty instructions
        "warp_latency": (None, 7),  # register_latency
        "warp_division_latency": (None, 140),  # twenty instructions
        "warp_special_latency": (None, 32),  # two of register_slow_latency
        "thread_l2_latency": (None, 220),
        "thread_dram_latency": (None, 440),
        "thread_bank_cycles": (None, 1),
        "thread_barrier_cycles": (None, 30),
        "thread_fence_cycles": (None, 220),  # a trip to L2
        "thread_latency": (None, 30),
        "thread_load_cycles": (None, 2.1),  # at mskpp's rate from GM to UB
        "thread_store_cycles": (None, 2.7),  # and back
    },
    {  # atomics of threads
        "ub_atomic_cycles": (None, 2),  # a load and a store
        "atomic_cycles": (None, 220),  # l2_latency
        "posted_atomic_cycles": (None, 39),  # the least between two transfers
        "posted_atomic_interval": (None, 220),
    },
]
PRIORS = {
    (chip, name): float(prior)
    for column, chip in enumerate(CHIPS)
    for group in GROUPS
    for name, both in group.items()
    if (prior := both[column])
}

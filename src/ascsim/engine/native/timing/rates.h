// What the replay is told and what it gives back. timing/replay.py has the other end.
// All times are in cycles.
#pragma once
#include "core/log.h"

namespace ascsim::timing {

// The keys of a chip's [rates] table that the replay needs itself. dav-2201.toml explains each.
struct Rates {
    double call_cycles, queue_call_cycles, flag_cycles, scalar_flag_cycles;
    double cross_core_cycles, meeting_cycles, queue_depth, dispatch_cycles;
    double basic_block_cycles, division_cycles, new_call_cycles, new_block_cycles;
    double block_cycles, start_cycles;
    double turnover_cycles;  // from the end of a block until its core can take the next
    double is_part;  // the log has only some steps of one core, so waits for the others are over at once
    double l2_latency, dram_latency, store_latency;
    double transfer_interval, l2_request_cycles, dram_request_cycles, first_load_cycles, new_page_cycles;
    double dram_burst_bytes, straddle_waste, same_address_slowdown, shared_line_cycles, write_back_cost;
    double thread_latency, thread_l2_latency, thread_dram_latency, thread_load_cycles,
        thread_store_cycles;  // see dav-3510.toml
    double thread_barrier_cycles, thread_fence_cycles, atomic_cycles, posted_atomic_cycles,
        posted_atomic_interval;
    double dram_bytes_per_cycle, l2_bytes_per_cycle, l2_bytes;  // of the whole chip
};

// The cost of one form of step.
struct Cost {
    double issue;        // on the scalar unit
    double cycles;       // for which it holds its pipe, if GM keeps up
    double latency;      // from then until it is complete, besides that of GM
    double loss;         // the part of `cycles` that conflicts take
    double ragged;       // per byte of a burst that does not start on a block in GM
    double missed_line;  // between requests of half a line or more that miss L2, if that is more than for any
                         // request
};

// The cost of one ThreadRound, apart from GM.
struct RoundCost {
    float issue, banks;  // for which it holds the core's arithmetic, and UB's banks
    float alone;         // if the warp had the core to itself
    uint32_t first_request;
};

// The times of one entry of the log. The entries of one pipe do not overlap.
struct Times {
    double start, end;
    float stall, loss;
};

struct CoreTotals {
    double start, end;
    double busy[kPipes], stall[kPipes];
};

struct Traffic {
    double loaded, hit, stored, dram_read, dram_written;  // bytes
    double dram_busy, l2_busy;
};

// The bytes of a logged operand whose first element is at `offset`.
template <class Visit>
void ForEachRun(const LogForm::Bytes& bytes, int64_t offset, Visit&& visit) {
    View view{nullptr, bytes.type, bytes.rank, {}, {}};
    std::copy_n(bytes.shape, kMaxRank, view.shape);
    std::copy_n(bytes.stride, kMaxRank, view.stride);
    ForEachFootprint(view, offset + bytes.low, [&](const Footprint& runs) { runs.ForEachRun(visit); });
}

}  // namespace ascsim::timing

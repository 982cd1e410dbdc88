// The way to GM: L2 and DRAM, which serve the transfers of all cores in the order of their arrival.
#pragma once
#include <unordered_map>
#include <unordered_set>

#include "cache.h"
#include "rates.h"

namespace ascsim::timing {

class Bus {
public:
    struct Outcome {
        double sent;     // when the pipe may go on
        double latency;  // from then until the transfer is complete
        double loss;     // cycles that whole, aligned lines would have saved
    };

    Bus(const Rates& rates, Cache& cache) : rates_(rates), cache_(cache) {}

    // Calls must come in the order of `start`.
    Outcome Transfer(const LogForm& form, int operand, int64_t offset, uint32_t core, double start,
                     const Cost& cost);

    // threads.cpp
    struct Answer {
        double sent;                    // when the core may send more
        double loaded = 0, stored = 0;  // when these are complete, if there are any
        double unqueued = 0;            // when all would be, if atomics did not wait for each other
    };
    Answer Request(const LogForm* forms, const ThreadRequest* requests, uint32_t count, uint32_t core,
                   double start);

    double cores = 1;              // how many cores of the requesting kind the chip has
    bool is_first_on_core = true;  // whether the requesting block found its core idle
    Traffic traffic{};

private:
    struct Demand {
        int64_t bytes = 0, sectors = 0, absent = 0, bursts = 0, requests = 0, misses = 0;
        int64_t straddles = 0, missed_straddles = 0;  // lines that an aligned burst would not have needed
        int64_t ragged_bytes = 0;
        double short_bytes = 0;  // bytes that DRAM delivers and the transfer does not need
    };
    // The latest load from one address.
    struct Load {
        int64_t array = 0, offset = 0;
        uint32_t core = 0, sharers = 0;
        double arrived = 0, fetched = 0;
    };

    // When a line that short transfers have used is free for the next.
    struct SharedLine {
        uint64_t key = 0;
        double free = 0;
    };

    // Queues `cycles` of work, and gives its end.
    static double Serve(double& free, double& busy, double start, double cycles) {
        if (cycles <= 0) return start;
        busy += cycles;
        return free = std::max(free, start) + cycles;
    }

    double ServeL2(bool writes, double start, double cycles) {
        const double end = Serve(l2_free_[writes], l2_busy_[writes], start, cycles);
        traffic.l2_busy = std::max(l2_busy_[0], l2_busy_[1]);
        return end;
    }

    Demand Walk(const LogForm::Bytes& bytes, int64_t offset, bool writes, bool keep);
    // When the core has the array's address, for an access at `start`.
    double Translate(uint64_t array, uint32_t core, double start) {
        if (!is_first_on_core) return start;
        return translated_.try_emplace(array << 32 | core, start + rates_.first_load_cycles).first->second;
    }
    double TakeTurn(uint64_t array, int64_t line, double start);
    int NewPages(const LogForm::Bytes& bytes, int64_t offset, uint64_t array, uint32_t core);
    double QueueAtomics(uint64_t line, uint32_t turns, bool is_posted, uint32_t core, double start);

    const Rates& rates_;
    Cache& cache_;
    // L2 takes stores and answers loads at the same time. Both are indexed by whether it is a store.
    double dram_free_ = 0, l2_free_[2] = {}, l2_busy_[2] = {};
    std::vector<Load> loads_{1 << 12};                 // by a hash of the address
    std::vector<SharedLine> lines_{1 << 12};           // likewise
    std::unordered_map<uint64_t, double> translated_;  // when each core has the address of each array
    std::unordered_set<uint64_t> pages_;               // that each core has used
    // The atomics on one line of GM take turns. These say when each line is free, and free for each core.
    std::unordered_map<uint64_t, double> atomic_lines_;
    std::map<std::pair<uint64_t, uint32_t>, double> posted_lines_;
};

}  // namespace ascsim::timing

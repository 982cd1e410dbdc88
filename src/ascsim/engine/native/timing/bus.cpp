#include "bus.h"

namespace ascsim::timing {
namespace {

constexpr int64_t kLine = Cache::kLine, kSector = Cache::kSector, kBlock = 32, kPage = 2 << 20;
constexpr uint64_t kSpread = 0x9E3779B97F4A7C15;  // of a hash
constexpr uint8_t kBypass = 0;                    // a tensor's cache mode

}  // namespace

Bus::Demand Bus::Walk(const LogForm::Bytes& bytes, int64_t offset, bool writes, bool keep) {
    Cache::Lines& lines = cache_.At(bytes.address).lines;
    const size_t needed = (offset + bytes.high) / kLine + 1;
    if (lines.size() < needed) lines.resize(needed);
    Demand demand;
    ForEachRun(bytes, offset, [&](uint64_t low, uint64_t high) {
        const uint64_t first = low / kLine, last = (high - 1) / kLine;
        const int64_t misses = demand.misses;
        for (uint64_t line = first; line <= last; ++line) {
            unsigned sectors = 15;
            if (line == first) sectors &= 15 << low % kLine / kSector;
            if (line == last) sectors &= 15 >> (3 - (high - 1) % kLine / kSector);
            demand.sectors += Cache::Count(sectors);
            if (const int absent = Cache::Count(cache_.Touch(lines[line], sectors, writes, keep))) {
                demand.absent += absent;
                ++demand.misses;
                if (!keep) demand.short_bytes += std::max(0.0, rates_.dram_burst_bytes - absent * kSector);
            }
        }
        const int64_t straddles = last - first - (high - low - 1) / kLine;
        demand.bytes += high - low;
        ++demand.bursts;
        if (low % kBlock) demand.ragged_bytes += high - low;
        demand.requests += last - first + 1;
        demand.straddles += straddles;
        if (demand.misses > misses) demand.missed_straddles += straddles;
    });
    return demand;
}

// Transfers within one line take turns at it, whichever cores they come from. Gives the start of this one's.
double Bus::TakeTurn(uint64_t array, int64_t line, double start) {
    const uint64_t key = array << 32 | line;
    SharedLine& shared = lines_[(key * kSpread >> 40) % lines_.size()];
    const double turn = shared.key == key ? std::max(start, shared.free) : start;
    shared = {key, turn + rates_.shared_line_cycles};
    return turn;
}

int Bus::NewPages(const LogForm::Bytes& bytes, int64_t offset, uint64_t array, uint32_t core) {
    if (!rates_.new_page_cycles || !is_first_on_core) return 0;
    int count = 0;
    uint64_t last = UINT64_MAX;
    ForEachRun(bytes, offset, [&](uint64_t low, uint64_t) {
        const uint64_t page = low / kPage;
        if (std::exchange(last, page) != page) count += pages_.insert(array << 40 | page << 12 | core).second;
    });
    return count;
}

Bus::Outcome Bus::Transfer(const LogForm& form, int operand, int64_t offset, uint32_t core, double start,
                           const Cost& cost) {
    const LogForm::Bytes& bytes = form.operands[operand];
    const bool writes = form.Writes(operand), keep = bytes.cache_mode != kBypass;
    const Demand demand = Walk(bytes, offset, writes, keep);
    // A store ends in L2, unless it bypasses it. An atomic one needs the old contents.
    const bool reads = !writes || form.action == Action::kAtomic;
    const double waste = rates_.straddle_waste * kLine;
    double read = reads ? demand.absent * kSector : 0, written = cache_.Evict();
    if (writes && !keep) written += demand.sectors * kSector;
    const double dram_waste = reads || !keep ? demand.missed_straddles * waste + demand.short_bytes : 0;
    const double l2_waste = demand.straddles * waste;

    // Cores that load one address at the same time queue for one part of the memory.
    Load unshared;
    const uint64_t array = cache_.At(bytes.address).number, hash = (offset + array) * kSpread;
    Load& load = writes ? unshared : loads_[(hash >> 40) % loads_.size()];
    if (load.array != bytes.address || load.offset != offset) load = {bytes.address, offset};
    load.sharers = load.arrived > start && load.core != core ? load.sharers + 1 : 0;
    const double crowding = 1 + rates_.same_address_slowdown * std::min(1.0, load.sharers / cores);

    const double misses = reads ? demand.misses : 0, missed = misses / demand.requests;
    // Bursts that are shorter than half a line share its fetch with their neighbours.
    const double filled = std::min(1.0, 2.0 * demand.bytes / demand.bursts / kLine);
    const double per_miss = std::max(rates_.dram_request_cycles, filled * cost.missed_line);
    const double per_request = missed * per_miss + (1 - missed) * rates_.l2_request_cycles;
    const double dram =
        ((read + dram_waste) * crowding + written * rates_.write_back_cost) / rates_.dram_bytes_per_cycle;
    const double l2 = (demand.sectors * kSector + l2_waste) * crowding / rates_.l2_bytes_per_cycle;
    const double own =
        std::max({cost.cycles, demand.requests * per_request, demand.ragged_bytes * cost.ragged});
    double sent = std::max({start + own * crowding, Serve(dram_free_, traffic.dram_busy, start, dram),
                            ServeL2(writes, start, l2)});
    double latency = !reads ? rates_.store_latency : misses ? rates_.dram_latency : rates_.l2_latency;
    const double paging = NewPages(bytes, offset, array, core) * rates_.new_page_cycles;
    sent += paging;
    if (!writes) latency += std::max(0.0, Translate(array, core, start) - start);
    if (demand.requests == 1 && demand.bytes < kLine)
        latency += TakeTurn(array, (offset + bytes.low) / kLine, start) - start;
    // What another core has only begun to fetch counts as a hit, but is not there yet.
    if (misses && keep) load.fetched = sent + latency;
    latency = std::max(latency, load.fetched - sent);
    load.arrived = sent + latency;
    load.core = core;

    (writes ? traffic.stored : traffic.loaded) += demand.bytes;
    if (!writes) traffic.hit += demand.bytes * (1 - double(demand.absent) / demand.sectors);
    traffic.dram_read += read;
    traffic.dram_written += written;
    const double lines = double(demand.bytes) / kLine;
    const double at_best = std::max(cost.cycles * std::min(1.0, lines), lines * per_request);
    const double shared_waste =
        cores * std::max(dram_waste / rates_.dram_bytes_per_cycle, l2_waste / rates_.l2_bytes_per_cycle);
    const double loss = std::min(sent - paging - start - at_best, std::max(own - at_best, shared_waste));
    return {sent, latency, std::max(0.0, loss)};
}

}  // namespace ascsim::timing

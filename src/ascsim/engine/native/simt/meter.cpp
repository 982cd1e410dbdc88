#include "simt/meter.h"

#include "core/boundary.h"
#include "simt/block.h"

namespace ascsim {
namespace {

// A row of UB's banks has 32 parts of 8 bytes, and each part serves one address at a time.
constexpr int kSubbanks = 32, kSubbankBytes = 8;
constexpr int64_t kWidestAccess = 8;  // A wider element takes several instructions.
// The threads' data cache is what they leave of UB.
constexpr int64_t kLeastThreadCache = 32 << 10, kMostThreadCache = 128 << 10;
constexpr int64_t kEventsPerReservation = 4096;  // two count as an entry of the log

bool IsLoad(ThreadWork kind) { return kind == ThreadWork::kLoad || kind == ThreadWork::kUncachedLoad; }
bool IsAtomic(ThreadWork kind) { return kind == ThreadWork::kAtomic || kind == ThreadWork::kPostedAtomic; }
uint32_t Field(uint32_t bits, uint32_t mask) { return (bits & mask) >> __builtin_ctz(mask); }

// Lists the distinct pieces of `unit` bytes that the accesses touch.
void ListUnits(const uint64_t* offsets, int lanes, uint64_t size, uint64_t unit,
               std::vector<uint64_t>& units) {
    units.clear();
    for (int lane = 0; lane < lanes; ++lane) {
        for (uint64_t at = offsets[lane] / unit; at * unit < offsets[lane] + size; ++at) {
            if (units.empty() || units.back() != at) units.push_back(at);
        }
    }
    if (!std::is_sorted(units.begin(), units.end())) std::sort(units.begin(), units.end());
    units.erase(std::unique(units.begin(), units.end()), units.end());
}

// How often the line's atomic unit must work for these lanes. If they are `merged`, once serves every
// address.
int AtomicTurns(const uint64_t* offsets, int lanes, uint64_t line, bool merged) {
    int turns = 0;
    for (int lane = 0; lane < lanes; ++lane) {
        if (offsets[lane] / kThreadLineBytes != line) continue;
        turns =
            merged ? std::max<int>(turns, std::count(offsets, offsets + lanes, offsets[lane])) : turns + 1;
    }
    return turns;
}

}  // namespace

ThreadMeter::ThreadMeter(Core& core, uint32_t threads)
    : core_(core), threads_(threads), places_(1), warps_((threads - 1) / kWarpSize + 1) {}

uint32_t ThreadMeter::Number(const Place& place) {
    uint32_t& recent = recent_[place.site % std::size(recent_)];
    if (places_[recent].key() == place.key()) return recent;
    const auto [known, is_new] = numbers_.try_emplace(place.key(), places_.size());
    if (is_new) {
        LogForm form{};
        form.site = place.site;
        form.action = kThreadWork;
        form.pipe = core_.launch.machine.thread_pipe;
        form.numbers[0] = int64_t(place.kind);
        form.numbers[1] = place.detail;
        if (place.region) {
            form.operand_count = 1;
            form.operands[0].memory = place.region->memory;
            if (place.region->global())
                form.operands[0].address = reinterpret_cast<int64_t>(place.region->data);
        }
        places_.emplace_back(place).form = core_.log.Intern(core_, form);
    }
    return recent = known->second;
}

void ThreadMeter::Record(uint32_t rank, uint32_t place, uint64_t offset) {
    if (++traced_ % kEventsPerReservation == 0)
        core_.log.Reserve(core_, places_[place].site, kEventsPerReservation / 2);
    traces_[rank % kWarpSize].push_back({place, offset});
}

void ThreadMeter::Count(uint32_t rank, int64_t site, uint32_t position, uint32_t work) {
    uses_result_[rank % kWarpSize] = work & ASCSIM_WORK_USES_RESULT;
    bypasses_ = false;
    Record(rank, Number({site, nullptr, ThreadWork::kArithmetic, work, position}), 0);
}

void ThreadMeter::Access(uint32_t rank, const AccessSite& site, uint64_t address) {
    const bool bypasses = std::exchange(bypasses_, false);
    ThreadWork kind = bypasses ? ThreadWork::kUncachedLoad : ThreadWork::kLoad;
    if (site.kind == AccessSite::kStore) kind = ThreadWork::kStore;
    if (site.kind == AccessSite::kAtomic)
        kind =
            uses_result_[rank % kWarpSize] || site.size > 4 ? ThreadWork::kAtomic : ThreadWork::kPostedAtomic;
    const int64_t offset = address - reinterpret_cast<uint64_t>(site.region->data);
    if (!site.region->global() && site.low == reinterpret_cast<uint64_t>(site.region->data))
        ub_end_ = std::max(ub_end_, offset + site.size);
    for (int64_t done = 0; done < site.size; done += kWidestAccess) {
        const uint32_t size = std::min(site.size - done, kWidestAccess);
        Record(rank, Number({site.address, site.region, kind, size}), offset + done);
    }
}

void ThreadMeter::Fence(uint32_t rank, int64_t site) {
    Record(rank, Number({site, nullptr, ThreadWork::kFence, 0}), 0);
}

void ThreadMeter::EndWarp(uint32_t warp) {
    const Event *next[kWarpSize], *ends[kWarpSize];
    Lanes alive = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) {
        next[lane] = traces_[lane].data(), ends[lane] = next[lane] + traces_[lane].size();
        alive |= Lanes{next[lane] != ends[lane]} << lane;
    }
    // An access has no position, and goes at once with those of the lanes that got there together.
    const auto order = [&](int lane) {
        const Place& place = places_[next[lane]->place];
        return place.kind == ThreadWork::kArithmetic ? uint64_t{1} << 40 | place.position : next[lane]->place;
    };
    while (alive) {
        uint64_t least = UINT64_MAX, offsets[kWarpSize];
        Lanes active = 0;
        ForEachLane(alive, [&](int lane) {
            const uint64_t own = order(lane);
            if (own < least) least = own, active = 0;
            if (own == least) active |= Lanes{1} << lane;
        });
        const uint32_t place = next[__builtin_ctz(active)]->place;
        int lanes = 0;
        ForEachLane(active, [&](int lane) {
            offsets[lanes++] = next[lane]->offset;
            if (++next[lane] == ends[lane]) alive &= ~(Lanes{1} << lane);
        });
        Issue(warp, place, offsets, lanes);
    }
    for (auto& trace : traces_) trace.clear();
    core_.log.Release(core_, std::exchange(traced_, 0) / kEventsPerReservation * (kEventsPerReservation / 2));
}

// A warp goes on past its loads until it does something that may need them.
ThreadRound& ThreadMeter::RoundFor(uint32_t warp, const Place& place) {
    std::vector<ThreadRound>& rounds = warps_[warp].rounds;
    const bool needs_loads =
        place.kind == ThreadWork::kArithmetic ? place.detail & ASCSIM_WORK_WAITS : !IsLoad(place.kind);
    if (rounds.empty() || rounds.back().waits & (ThreadRound::kStores | needs_loads * ThreadRound::kLoads)) {
        core_.log.Reserve(core_, place.site, 1);
        rounds.emplace_back().warp = warp;
    }
    return rounds.back();
}

void ThreadMeter::Issue(uint32_t warp, uint32_t number, const uint64_t* offsets, int lanes) {
    Place& place = places_[number];
    ThreadTally& tally = place.tally;
    if (!tally.issues++) tallied_.push_back(number);
    tally.lanes += lanes;
    tally.idle_lanes += std::min<int>(kWarpSize, threads_ - warp * kWarpSize) - lanes;

    ThreadRound& round = RoundFor(warp, place);
    if (place.kind == ThreadWork::kArithmetic) {
        round.simple += Field(place.detail, ASCSIM_WORK_SIMPLE);
        round.divisions += Field(place.detail, ASCSIM_WORK_DIVISIONS);
        round.special += Field(place.detail, ASCSIM_WORK_SPECIAL);
        return;
    }
    ++round.simple;
    if (place.kind == ThreadWork::kFence) {
        round.waits |= ThreadRound::kStores;
    } else if (place.region->global()) {
        RequestLines(warps_[warp], number, offsets, lanes);
        if (IsLoad(place.kind) || place.kind == ThreadWork::kAtomic) round.waits |= ThreadRound::kLoads;
    } else if (!IsAtomic(place.kind)) {
        ListUnits(offsets, lanes, place.detail, kSubbankBytes, units_);
        uint32_t queues[kSubbanks] = {};
        for (const uint64_t unit : units_) ++queues[unit % kSubbanks];
        const uint32_t passes = *std::max_element(queues, queues + kSubbanks);
        tally.passes += passes, round.bank_passes += passes;
        tally.fewest_passes += (units_.size() - 1) / kSubbanks + 1;
    } else {
        ListUnits(offsets, lanes, place.detail, place.detail, units_);
        tally.passes += lanes, round.ub_atomics += lanes;
        tally.fewest_passes += units_.size();
    }
}

void ThreadMeter::RequestLines(Warp& warp, uint32_t number, const uint64_t* offsets, int lanes) {
    Place& place = places_[number];
    const bool is_atomic = IsAtomic(place.kind), is_posted = place.kind == ThreadWork::kPostedAtomic;
    ListUnits(offsets, lanes, place.detail, kThreadBlockBytes, units_);
    uint32_t lines = 0;
    for (auto block = units_.begin(); block != units_.end(); ++lines) {
        const auto first = block;
        const uint64_t line = *block * kThreadBlockBytes / kThreadLineBytes;
        while (block != units_.end() && *block * kThreadBlockBytes / kThreadLineBytes == line) ++block;
        const uint32_t turns = is_atomic ? AtomicTurns(offsets, lanes, line, is_posted) : block - first;
        warp.requests.push_back({number, uint32_t(line), turns, true});
        place.tally.passes += is_atomic ? turns : 1;
    }
    core_.log.Reserve(core_, place.site, lines);
    warp.rounds.back().requests += lines;
    // Lines of GM pass through the banks, where the threads' cache is.
    if (!is_atomic) warp.rounds.back().bank_passes += lines;
    const uint64_t needed = (uint64_t{place.detail} * lanes - 1) / kThreadLineBytes + 1;
    place.tally.fewest_passes += std::min<uint64_t>(needed, lines);
}

uint64_t ThreadMeter::Fetch(const Region* region, uint32_t line) {
    const uint64_t address = reinterpret_cast<uint64_t>(region->data) + line * kThreadLineBytes;
    if (const auto found = cache_.find(address); found != cache_.end()) {
        ages_.splice(ages_.begin(), ages_, found->second.age);
        return found->second.round;
    }
    const int64_t unused = core_.launch.machine.thread_ub_bytes -
                           core_.static_arrays.bytes_in(kUnifiedBuffer) -
                           std::max<int64_t>(core_.launch.spec.dynamic_bytes, 0);
    const int64_t capacity = std::clamp(kLeastThreadCache + unused, kLeastThreadCache, kMostThreadCache);
    if (int64_t(cache_.size()) * kThreadLineBytes >= capacity) {
        cache_.erase(ages_.back());
        ages_.pop_back();
    }
    cache_[address] = {ages_.insert(ages_.begin(), address), rounds_logged_};
    return 0;
}

// Finds the requests that the threads' cache answers. All warps are taken to keep in step.
void ThreadMeter::AskCache() {
    std::vector<size_t> asked(warps_.size());  // of each warp's requests
    for (size_t index = 0, running = 1; std::exchange(running, 0); ++index) {
        ++rounds_logged_;
        for (size_t number = 0; number < warps_.size(); ++number) {
            Warp& warp = warps_[number];
            if (index >= warp.rounds.size()) continue;
            ++running;
            ThreadRound& round = warp.rounds[index];
            bool is_waiting = false;
            for (uint32_t left = round.requests; left--;) {
                Request& request = warp.requests[asked[number]++];
                Place& place = places_[request.place];
                const uint64_t fetched =
                    place.kind == ThreadWork::kLoad ? Fetch(place.region, request.line) : 0;
                if (fetched == rounds_logged_) round.waits |= ThreadRound::kOthersLoads;
                const bool waits = (IsLoad(place.kind) || place.kind == ThreadWork::kAtomic) &&
                                   (!fetched || fetched == rounds_logged_);
                place.tally.waits += waits && !std::exchange(is_waiting, true);
                request.is_sent = !fetched;
                fetched ? --round.requests : ++place.tally.requests;
            }
        }
    }
}

void ThreadMeter::EndPhase() {
    ThreadRecords& records = core_.log.threads;
    ThreadPhase phase{uint32_t(tallied_.size())};
    core_.log.Reserve(core_, core_.last_site.address, 1 + 3 * phase.tallies);
    AskCache();
    for (Warp& warp : warps_) {
        phase.rounds += warp.rounds.size();
        records.rounds.insert(records.rounds.end(), warp.rounds.begin(), warp.rounds.end());
        for (const Request& request : warp.requests) {
            if (request.is_sent)
                records.requests.push_back({places_[request.place].form, request.turns, request.line});
        }
        warp.rounds.clear(), warp.requests.clear();
    }
    for (const uint32_t number : tallied_) {
        places_[number].tally.form = places_[number].form;
        records.tallies.push_back(std::exchange(places_[number].tally, {}));
    }
    tallied_.clear();
    records.phases.push_back(phase);
}

void ThreadMeter::EndFunction(int64_t site) {
    EndPhase();
    core_.log.CompleteThreads(core_, site, threads_, ub_end_ + core_.static_arrays.bytes_in(kUnifiedBuffer));
}

}  // namespace ascsim

extern "C" int ascsim_counts_work() { return ascsim::current && ascsim::current->logs; }

extern "C" void ascsim_count_work(uint32_t position, uint32_t work) {
    using namespace ascsim;
    Core* core = current;
    if (!core->in_thread) return;
    const auto site = reinterpret_cast<int64_t>(__builtin_return_address(0));
    ThreadBlock& block = *core->threads;
    FromNative(*core, site, [&] { block.meter->Count(block.rank(), site, position, work); });
}

// Counts what a block of threads asks of the chip, for the timing model.
//
// Threads run one after the other, and a chip runs the lanes of a warp in step. So each lane leaves a trace,
// and a warp's traces are then walked together: the lanes that are furthest behind in the source go next.
#pragma once
#include <list>
#include <tuple>
#include <unordered_map>

#include "core/log.h"
#include "simt/threads.h"

namespace ascsim {

struct AccessSite;

class ThreadMeter {
public:
    ThreadMeter(Core& core, uint32_t threads);

    // What the running thread does. abi.h describes `position` and `work`.
    void Count(uint32_t rank, int64_t site, uint32_t position, uint32_t work);
    void Access(uint32_t rank, const AccessSite& site, uint64_t address);
    void Fence(uint32_t rank, int64_t site);
    void BypassCacheOnce() { bypasses_ = true; }

    // No lane of this warp can go on for now.
    void EndWarp(uint32_t warp);
    // All warps have reached a barrier, or their end.
    void EndPhase();
    void EndFunction(int64_t site);

private:
    // One place in the code, and for an access one array.
    struct Place {
        int64_t site;
        const Region* region;
        ThreadWork kind;
        uint32_t detail;  // the work of arithmetic, or the size of an access
        uint32_t position = 0, form = 0;
        ThreadTally tally = {};

        auto key() const { return std::tuple(site, region, kind, detail); }
    };
    struct Event {
        uint64_t place : 24, offset : 40;
    };
    // A warp's request for one line of GM.
    struct Request {
        uint32_t place, line;
        uint32_t turns : 31, is_sent : 1;
    };
    struct Warp {
        std::vector<ThreadRound> rounds;  // of this phase
        std::vector<Request> requests;
    };
    struct CachedLine {
        std::list<uint64_t>::iterator age;
        uint64_t round;  // that fetched it
    };

    uint32_t Number(const Place& place);
    void Record(uint32_t rank, uint32_t place, uint64_t offset);
    void Issue(uint32_t warp, uint32_t place, const uint64_t* offsets, int lanes);
    ThreadRound& RoundFor(uint32_t warp, const Place& place);
    void RequestLines(Warp& warp, uint32_t place, const uint64_t* offsets, int lanes);
    void AskCache();
    // The round that fetched the line into the threads' data cache, or 0 if it is only fetched now.
    uint64_t Fetch(const Region* region, uint32_t line);

    Core& core_;
    const uint32_t threads_;
    std::vector<Place> places_;
    std::map<std::tuple<int64_t, const Region*, ThreadWork, uint32_t>, uint32_t> numbers_;
    uint32_t recent_[256] = {};  // numbers of places, by their sites
    std::vector<uint32_t> tallied_;
    std::vector<Event> traces_[kWarpSize];
    int64_t traced_ = 0;  // events
    bool bypasses_ = false, uses_result_[kWarpSize] = {};
    std::vector<Warp> warps_;
    std::vector<uint64_t> units_;
    uint64_t rounds_logged_ = 0;
    int64_t ub_end_ = 0;
    std::list<uint64_t> ages_;  // the most recently used line first
    std::unordered_map<uint64_t, CachedLine> cache_;
};

}  // namespace ascsim

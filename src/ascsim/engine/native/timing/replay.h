// Replays a log in the chip's time.
//
// Within a core, a step's times follow from those of the steps that it waits for, so each core runs ahead
// as far as it can. Only transfers to and from GM, which compete, and the ends of blocks are put in order.
#pragma once
#include <deque>
#include <memory>
#include <queue>
#include <tuple>

#include "bus.h"

namespace ascsim::timing {

struct Job {
    const LogHeader* header;
    const LogForm* forms;
    const LogEntry* entries;
    const int64_t* core_ends;
    const Rates* rates;
    const Cost* costs;
    const int64_t* first_rounds;  // of each ThreadPhase, and then the number of all rounds
    const ThreadRound* rounds;
    const RoundCost* round_costs;
    const ThreadRequest* requests;
    Cache* l2;     // what earlier launches have left there, or null
    Times* times;  // zeroed, as are the next two
    CoreTotals* totals;
    Traffic* traffic;
};

class Replay {
public:
    explicit Replay(const Job& job);
    // False if the steps wait for each other for ever.
    bool Run();

private:
    static constexpr int kMostWarps = 64;

    struct Issued {
        uint32_t entry;
        double time;
    };
    struct Pipe {
        std::deque<Issued> queue;
        std::vector<double> left;  // when each call left the queue
        size_t calls = 0;          // that have entered it
        double free = 0;           // when it can start the next step
        double done = 0;           // when all that it has started is complete
        double call_start = 0;
        double floor = 0;  // the earliest end that unit flags allow for the call
        bool on_bus = false;
        uint32_t recent[4] = {}, recent_count = 0;  // its last entries that did work
        uint32_t passed_form = 0;                   // the last wait for unit flags,
        uint64_t passed_version = 0;                // and their state then
    };
    struct Reach {
        int64_t low = 0, high = 0;
    };
    struct Unit {
        bool full = false;
        double start = 0, end = 0;  // the times of the call that set this state
    };
    struct RunningThreads {
        // The warps in the order of a time, each with its next round.
        using Warps = std::priority_queue<std::pair<double, int64_t>, std::vector<std::pair<double, int64_t>>,
                                          std::greater<>>;
        double start;
        uint64_t phase, end_phase;
        Warps ready, sending;                                  // to compute, and to ask GM
        double issue_free = 0, banks_free = 0, port_free = 0;  // the units that the warps share
        double answered = 0, done = 0;  // the latest loads, and all that the warps have begun
        double stored[kMostWarps] = {};
        double queueing = 0, queued_until = 0;  // for atomics
    };
    struct Core {
        uint32_t id, first, next, end;  // the last three are entries
        CoreTraits traits;
        Pipe pipes[kPipes];
        std::vector<uint32_t> partners;  // for a wait, its set
        std::vector<bool> timed;
        std::vector<Unit> units;
        uint64_t units_version = 1;
        std::unique_ptr<RunningThreads> threads;
    };
    struct Round {
        double time = 0;
        std::vector<uint32_t> parties;
    };
    struct Meeting {
        std::deque<Round> open;
        uint64_t closed = 0;
        std::map<uint32_t, uint64_t> signals;
    };
    static constexpr int kBlockEnds = kPipes;
    using Event = std::tuple<double, uint32_t, int>;  // time, core, and its pipe or kBlockEnds

    // replay.cpp
    void StartBlock(double time);
    void PairFlags(Core& core);
    void Advance(Core& core);
    bool IssueNext(Core& core);
    bool TryStep(Core& core, int pipe);
    void Work(Core& core, int pipe, double start, double sent, double latency, double loss);
    void Complete(Core& core, int pipe, double reached, double start, double end);
    void Transfer(Core& core, int pipe, double start);
    void Finish(Core& core);

    // threads.cpp
    void StartThreads(Core& core, int pipe, double start);
    void StartPhase(RunningThreads& run, double time);
    void RunThreads(Core& core, int pipe, double now);
    void Compute(RunningThreads& run);
    void Send(Core& core, double time);
    void EndRound(RunningThreads& run, int64_t round, double time);

    // waits.cpp
    static Reach HullOf(const LogForm::Bytes& bytes) {
        return {bytes.address + bytes.low, bytes.address + bytes.high};
    }
    void FindReaches();
    bool Conflict(uint32_t one, uint32_t other) const;
    // Each raises `time` to when the wait is over, or gives false if that is not known yet.
    bool AwaitHazards(Core& core, uint32_t entry, double& time);
    bool AwaitUnits(Core& core, uint32_t entry, double& time);
    bool AwaitCounter(Core& core, int64_t counter, double& time);
    void SetUnits(Core& core, const LogForm& form);
    void Signal(Core& core, const LogForm& form, double time);

    bool IsFirstOnCore(const Core& core) const {
        return core.id / group_size_ < job_.header->resident_groups;
    }
    double FlagCycles(int waiting_pipe) const {
        return waiting_pipe == kScalarPipe ? rates_.scalar_flag_cycles : rates_.flag_cycles;
    }
    const LogForm& FormOf(uint32_t entry) const { return job_.forms[job_.entries[entry].form]; }
    const Cost& CostOf(uint32_t entry) const { return job_.costs[job_.entries[entry].form]; }

    const Job job_;
    const Rates& rates_;
    const uint32_t group_size_;
    size_t queue_depth_;
    Cache empty_l2_;
    Bus bus_;
    bool skips_units_ = false;
    std::vector<int8_t> global_operands_;                         // by form; -1 if it makes no transfer
    std::vector<std::array<Reach, LogForm::kOperands>> reaches_;  // by form; empty if not on chip
    std::vector<std::unique_ptr<Core>> cores_;
    uint32_t started_ = 0, finished_ = 0;  // cores
    double dispatched_ = 0;
    std::vector<uint32_t> woken_;
    std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
    std::map<std::tuple<int64_t, int64_t, int64_t>, Meeting> meetings_;
    std::map<std::pair<uint32_t, int64_t>, std::deque<double>> counters_;
};

}  // namespace ascsim::timing

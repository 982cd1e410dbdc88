// The instruction log: each core's tasks in the order of issue. engine/log.py reads it.
//
// A kernel's loops repeat a few steps with nothing changed but a place in GM. So the log has a table of
// *forms*, which hold everything else, and a small entry for each step.
#pragma once
#include <array>
#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "machine.h"
#include "core/scalar_work.h"
#include "core/task.h"

namespace ascsim {

struct Core;

// A new form counts as the number of entries that would fill as many bytes.
constexpr size_t kMaxLogEntries = 1 << 26;

// Stands for the scalar unit's loads and stores between two steps. Its operands are the hulls of the stores
// and of the loads on chip. Its numbers count the accesses, the lines that the data cache missed, and those
// of the accesses that are stores.
constexpr auto kScalarWork = Action{255};
// Stands for a vector function, with the same two operands. Its numbers are its *body*, which lists the forms
// of its steps, and the elements that it computes. Those forms leave out where in memory they load and store.
constexpr auto kVectorFunction = Action{254};
// The form of a SIMT function has Action::kThreads. Its numbers count its threads and its phases, and say
// whether it is the whole kernel. Its operand is as large as its use of UB, and its entry's offset is its
// first phase.
//
// This stands for one place in such a function, and has no entries. Its numbers are a ThreadWork, and then
// the work of arithmetic (see ascsim_count_work) or the size of an access. Its operand is the array.
constexpr auto kThreadWork = Action{252};
// An atomic is *posted* if it has 32 bits or fewer and its result is not used.
enum class ThreadWork { kArithmetic, kLoad, kUncachedLoad, kStore, kAtomic, kPostedAtomic, kFence };
constexpr int64_t kThreadLineBytes = 128;  // Threads reach GM in lines of this size,
constexpr int64_t kThreadBlockBytes = 32;  // of which L2 moves the blocks in use.

struct LogForm {
    static constexpr int kNumbers = 5, kOperands = 4;
    enum Place : uint8_t { kFirst, kAfterControl, kAfterWork };  // among its call's steps on its pipe

    struct Bytes {
        int64_t address;    // the offset on chip; in GM, the array's host address
        int64_t low, high;  // the hull, from the first element
        int64_t stride[kMaxRank];
        int32_t shape[kMaxRank];  // 1 beyond the rank
        uint8_t memory;
        Type type;
        uint8_t rank, cache_mode, neighbour, padding[3];
    };

    bool IsWork() const { return action <= Action::kLoad || action >= Action::kThreads; }
    bool Writes(int operand) const {
        return action == Action::kCallback ? operand < numbers[1] : operand == 0 && action != Action::kLoad;
    }
    // The number of bytes of the form that are in use.
    size_t size() const { return offsetof(LogForm, operands) + operand_count * sizeof(Bytes); }

    int64_t site;
    int64_t numbers[kNumbers];
    uint32_t opcode;
    Action action;
    uint8_t pipe, function, bits, operand_count;
    Place place;
    uint8_t padding[6];
    Bytes operands[kOperands];
};

struct LogEntry {
    int64_t offset;  // of the first operand in GM, in its array; for a flag, its number within the core
    uint32_t form;
    ScalarCounts scalar;  // since the last entry
};

// What a block of threads does between two barriers. It owns the next `tallies` tallies and `rounds` rounds.
struct ThreadPhase {
    uint32_t tallies, rounds;
};

// What all warps do at one place in one phase.
struct ThreadTally {
    uint32_t form, issues;
    uint32_t lanes, idle_lanes;
    // Turns of UB's banks or of an atomic unit, or else lines of GM. And the fewest for as many bytes.
    uint32_t passes, fewest_passes;
    uint32_t requests,
        waits;  // the lines that the threads' cache does not have, and the warps that wait for them
};

// What one warp does before it next waits for GM. It owns the next `requests` requests. The rounds of one
// warp follow each other.
struct ThreadRound {
    enum Wait : uint16_t {
        kLoads = 1,        // for its own, which the threads' cache may answer
        kOthersLoads = 2,  // for a line that another warp has only just asked for
        kStores = 4,       // at a fence
    };
    uint32_t requests;
    uint32_t simple, divisions, special;  // instructions; an access counts as a simple one
    uint32_t bank_passes, ub_atomics;
    uint16_t warp, waits;
};

struct ThreadRequest {
    uint32_t form : 24, turns : 8;  // of the line's atomic unit, or else the blocks of 32 bytes in use
    uint32_t line;                  // counted from the array's start
};

struct ThreadRecords {
    std::vector<ThreadPhase> phases;
    std::vector<ThreadTally> tallies;
    std::vector<ThreadRound> rounds;
    std::vector<ThreadRequest> requests;
};

// After this header come the forms, the entries, the end of each core's entries, the end of each body, the
// bodies, the four kinds of ThreadRecords, and the sites as JSON.
struct LogHeader {
    int64_t forms, entries, cores;
    int64_t cubes, vectors, resident_groups;
    CoreTraits traits[2];
    int64_t bodies, body_steps;
    int64_t phases, tallies, rounds, requests;
    int64_t counts_blocks;  // whether the code's basic blocks were counted
};

class FormTable {
public:
    // The form's number. It is added if it is new.
    uint32_t Intern(const LogForm& form);
    const std::vector<LogForm>& forms() const { return forms_; }

private:
    uint32_t& SlotOf(const LogForm& form);

    std::vector<LogForm> forms_;
    std::vector<uint32_t> slots_;  // a form's number plus one
    // Loops repeat their forms in order, so the two that came after a form last are tried before any hashing.
    std::vector<std::array<uint32_t, 2>> followers_;
    uint32_t last_ = 0;
};

using Body = std::vector<uint32_t>;
using Bodies = std::map<Body, int64_t>;  // numbered in the order of arrival

class CoreLog {
public:
    void CountCall(Core& core, int64_t site) {
        if (in_function_) return;
        if (scalar.is_full()) Flush(core);
        scalar.CountCall(site);
    }
    void CountBlock(const uint32_t* guard) {
        counts_blocks_ = true;
        scalar.CountBlock(guard);
    }
    // `count` loads or stores of the scalar unit, `stride` bytes apart.
    void CountAccesses(const Region& region, int64_t offset, int64_t count, int64_t stride, int size,
                       bool writes, int64_t site);
    void Add(Core& core, const Task& task);
    // Logs what has only been counted so far.
    void Flush(Core& core);

    // Takes room for so many entries from the launch's limit, or gives it back.
    void Reserve(Core& core, int64_t site, int64_t entries);
    void Release(Core& core, int64_t entries);
    uint32_t Intern(Core& core, const LogForm& form);
    // A SIMT function may run long after it was issued. This completes the entry of the oldest.
    void CompleteThreads(Core& core, int64_t site, int64_t count, int64_t ub_bytes);
    ThreadRecords threads;
    ScalarWork scalar;

    bool in_function() const { return in_function_; }
    // How many steps there have been, apart from those that only clean the data cache.
    uint64_t steps() const { return steps_; }

private:
    friend class LaunchLog;
    struct Accesses {
        int64_t count = 0, stores = 0, missed_lines = 0, site = 0, longest_run = 0;
        int64_t low[2] = {INT64_MAX, INT64_MAX}, high[2] = {};  // of stores, and of loads
        int memory = 0;
        uint64_t polled = 0;  // the address of the latest run, if it only loaded that
    };

    void Append(Core& core, const LogForm& form, int64_t offset);
    bool AddToFunction(Core& core, const Task& task, LogForm& form);

    FormTable table_;
    std::vector<LogEntry> entries_;
    bool counts_blocks_ = false;
    uint64_t steps_ = 0;
    uint32_t flags_ = 0;
    int64_t reserved_ = 0;  // the part of the launch's limit on entries that this core has taken
    uint64_t last_call_ = 0;
    int last_pipe_ = -1;
    bool last_was_work_ = false;
    Accesses accesses_;
    std::vector<uint64_t> cached_lines_;
    bool in_function_ = false;
    LogForm function_;
    Body body_;
    Bodies bodies_;
    std::deque<size_t> unfinished_threads_;  // entries
    size_t finished_phases_ = 0;
};

class LaunchLog {
public:
    void Take(Core& core);
    // Copies the complete entries from `first` on, of a core that is still running. Returns their end.
    size_t TakePart(const CoreLog& log, size_t first);
    // Empty if no core has logged.
    const std::string& Bytes(const Machine& machine);

private:
    void Merge(uint32_t core, const CoreLog& log, std::vector<LogEntry> entries, ThreadRecords threads);

    bool counts_blocks_ = false;
    FormTable table_;
    std::map<uint32_t, std::vector<LogEntry>> cores_;
    std::map<uint32_t, ThreadRecords> threads_;
    Bodies bodies_;
    std::string bytes_;
};

}  // namespace ascsim

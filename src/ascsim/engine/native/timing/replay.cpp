#include "replay.h"

#include <utility>

namespace ascsim::timing {
namespace {
constexpr uint32_t kNoEntry = UINT32_MAX;
}

Replay::Replay(const Job& job)
    : job_(job),
      rates_(*job.rates),
      group_size_(job.header->cubes + job.header->vectors),
      queue_depth_(rates_.queue_depth),
      empty_l2_(rates_.l2_bytes),
      bus_(rates_, job.l2 ? *job.l2 : empty_l2_),
      global_operands_(job.header->forms, -1),
      cores_(job.header->cores) {
    for (size_t index = 0; index < global_operands_.size(); ++index) {
        const LogForm& form = job.forms[index];
        if (form.pipe == kScalarPipe || form.action > Action::kAtomic) continue;
        for (int operand = form.operand_count; operand-- > 0;) {
            if (form.operands[operand].memory == kGlobalMemory) global_operands_[index] = operand;
        }
    }
    FindReaches();
}

void Replay::StartBlock(double time) {
    for (uint32_t member = 0; member < group_size_ && started_ < cores_.size(); ++member) {
        Core& core = *(cores_[started_] = std::make_unique<Core>());
        core.id = started_++;
        core.first = core.next = core.id ? job_.core_ends[core.id - 1] : 0;
        core.end = job_.core_ends[core.id];
        core.traits = job_.header->traits[member < job_.header->cubes];
        core.timed.resize(core.end - core.first);
        job_.totals[core.id].start = core.pipes[kScalarPipe].free = std::max(time, dispatched_);
        dispatched_ = job_.totals[core.id].start + rates_.dispatch_cycles;
        core.pipes[kScalarPipe].free += job_.totals[core.id].busy[kScalarPipe] =
            rates_.block_cycles + IsFirstOnCore(core) * rates_.start_cycles;
        PairFlags(core);
        woken_.push_back(core.id);
    }
}

// A flag's n-th wait takes its n-th set.
void Replay::PairFlags(Core& core) {
    struct Flag {
        std::vector<uint32_t> sets;
        size_t waits = 0;
    };
    std::vector<Flag> flags;
    for (uint32_t entry = core.first; entry < core.end; ++entry) {
        if (FormOf(entry).action != Action::kSetFlag) continue;
        const size_t flag = job_.entries[entry].offset;
        if (flags.size() <= flag) flags.resize(flag + 1);
        flags[flag].sets.push_back(entry);
    }
    core.partners.assign(core.end - core.first, kNoEntry);
    for (uint32_t entry = core.first; entry < core.end; ++entry) {
        const size_t number = job_.entries[entry].offset;
        if (FormOf(entry).action != Action::kWaitFlag || number >= flags.size()) continue;
        Flag& flag = flags[number];
        // In a part of a log, a wait with no set before it had its set in an earlier part.
        if (flag.waits < flag.sets.size() && !(rates_.is_part && flag.sets[flag.waits] > entry))
            core.partners[entry - core.first] = flag.sets[flag.waits++];
    }
}

bool Replay::IssueNext(Core& core) {
    Pipe& scalar = core.pipes[kScalarPipe];
    if (core.next == core.end || !scalar.queue.empty()) return false;
    const LogEntry& entry = job_.entries[core.next];
    const LogForm& form = job_.forms[entry.form];
    Pipe& pipe = core.pipes[form.pipe];
    const ScalarCounts& work = entry.scalar;
    double busy = work.calls * rates_.call_cycles + work.queue_calls * rates_.queue_call_cycles +
                  work.blocks * rates_.basic_block_cycles + work.divisions * rates_.division_cycles +
                  job_.costs[entry.form].issue;
    // A block that takes over a core finds the code in its instruction cache.
    if (IsFirstOnCore(core))
        busy += work.new_calls * rates_.new_call_cycles + work.new_blocks * rates_.new_block_cycles;
    double time = scalar.free + busy;
    CoreTotals& totals = job_.totals[core.id];
    if (form.place == LogForm::kFirst && form.pipe != kScalarPipe) {
        if (pipe.calls >= pipe.left.size() + queue_depth_) return false;
        if (pipe.calls >= queue_depth_) {
            const double room = pipe.left[pipe.calls - queue_depth_];
            totals.stall[kScalarPipe] += std::max(0.0, room - time);
            time = std::max(time, room);
        }
        ++pipe.calls;
    }
    totals.busy[kScalarPipe] += busy;
    scalar.free = time;
    pipe.queue.push_back({core.next++, time});
    return true;
}

// Ends the step at the head of a pipe, which was `reached` at some time before its start.
void Replay::Complete(Core& core, int index, double reached, double start, double end) {
    Pipe& pipe = core.pipes[index];
    const uint32_t entry = pipe.queue.front().entry;
    const LogForm& form = FormOf(entry);
    pipe.queue.pop_front();
    if (form.place == LogForm::kFirst && index != kScalarPipe) pipe.left.push_back(start);
    // Steps overlap in a pipe. Each is shown from where the one before it ends.
    Times& times = job_.times[entry];
    times.stall = std::max(0.0, start - std::max(reached, pipe.done));
    times.start = std::max(form.IsWork() ? start : reached, pipe.done);
    times.end = pipe.done = std::max(end, pipe.done);
    core.timed[entry - core.first] = true;
    CoreTotals& totals = job_.totals[core.id];
    totals.stall[index] += times.stall;
    if (form.IsWork()) totals.busy[index] += times.end - times.start;
}

void Replay::Work(Core& core, int index, double start, double sent, double latency, double loss) {
    Pipe& pipe = core.pipes[index];
    const auto [entry, issued] = pipe.queue.front();
    const double reached = std::max(issued, pipe.free);
    if (FormOf(entry).place != LogForm::kAfterWork) pipe.call_start = start;
    pipe.free = sent > start ? std::max(sent, pipe.floor) : sent;
    pipe.recent[pipe.recent_count++ % std::size(pipe.recent)] = entry;
    job_.times[entry].loss = loss;
    Complete(core, index, reached, start, pipe.free + latency);
}

void Replay::Transfer(Core& core, int index, double start) {
    Pipe& pipe = core.pipes[index];
    const LogEntry& entry = job_.entries[pipe.queue.front().entry];
    if (job_.forms[entry.form].action == Action::kThreads) return RunThreads(core, index, start);
    const Cost& cost = job_.costs[entry.form];
    const LogHeader& header = *job_.header;
    bus_.cores = header.resident_groups * (core.id % group_size_ < header.cubes ? 1 : header.vectors);
    bus_.is_first_on_core = IsFirstOnCore(core);
    const auto [sent, latency, loss] = bus_.Transfer(job_.forms[entry.form], global_operands_[entry.form],
                                                     entry.offset, core.id, start, cost);
    pipe.on_bus = false;
    // Transfers end in order, and one at a time.
    const double in_turn = pipe.done + std::min(cost.cycles, rates_.transfer_interval) - sent;
    Work(core, index, start, sent, std::max(latency + cost.latency, in_turn), loss);
}

// False if the step at the head of the pipe cannot be timed yet.
bool Replay::TryStep(Core& core, int index) {
    Pipe& pipe = core.pipes[index];
    if (pipe.queue.empty() || pipe.on_bus) return false;
    const auto [entry, issued] = pipe.queue.front();
    const LogForm& form = FormOf(entry);
    const double reached = std::max(issued, pipe.free);
    double time = reached;
    switch (form.action) {
        case Action::kSignal:
            Signal(core, form, std::max(time, pipe.done) + rates_.cross_core_cycles);
            break;
        case Action::kSetFlag:
            break;
        case Action::kUnitSet:
            SetUnits(core, form);
            break;
        case Action::kWaitFlag: {
            const uint32_t set = core.partners[entry - core.first];
            if (set == kNoEntry && rates_.is_part) break;
            if (set == kNoEntry || !core.timed[set - core.first]) return false;
            time = std::max(time, job_.times[set].end + FlagCycles(index));
            break;
        }
        case Action::kAwait:
            if (!rates_.is_part && !AwaitCounter(core, form.numbers[0], time)) return false;
            break;
        case Action::kUnitWait:
            if (!AwaitUnits(core, entry, time) && !skips_units_) return false;
            break;
        case Action::kBarrier:
            time = std::max(time, pipe.done);
            break;
        case Action::kClean:
            time += CostOf(entry).cycles;
            break;
        case Action::kThreads:
            StartThreads(core, index, std::max(time, pipe.done));
            return false;
        case Action::kBarrierAll:
            for (const Pipe& other : core.pipes) {
                if (&other != &pipe && !other.queue.empty()) return false;
                time = std::max(time, other.done + FlagCycles(index));
            }
            break;
        default: {
            if (!AwaitHazards(core, entry, time)) return false;
            if (global_operands_[job_.entries[entry].form] >= 0) {
                pipe.on_bus = true;
                events_.push({time, core.id, index});
                return false;
            }
            const Cost& cost = CostOf(entry);
            Work(core, index, time, time + cost.cycles, cost.latency, cost.loss);
            return true;
        }
    }
    pipe.free = time;
    Complete(core, index, reached, time, time);
    return true;
}

void Replay::Advance(Core& core) {
    for (bool moved = true; moved;) {
        moved = false;
        while (IssueNext(core)) moved = true;
        for (int pipe = 0; pipe < kPipes; ++pipe) {
            while (TryStep(core, pipe)) moved = true;
        }
    }
    const auto idle = [](const Pipe& pipe) { return pipe.queue.empty(); };
    if (core.next == core.end && std::all_of(core.pipes, core.pipes + kPipes, idle)) Finish(core);
}

void Replay::Finish(Core& core) {
    double end = 0;
    for (const Pipe& pipe : core.pipes) end = std::max({end, pipe.free, pipe.done});
    const uint32_t id = core.id, first = id / group_size_ * group_size_;
    job_.totals[id].end = end;
    cores_[id].reset();
    ++finished_;
    for (uint32_t member = first; member < first + group_size_ && member < cores_.size(); ++member) {
        if (cores_[member]) return;
        end = std::max(end, job_.totals[member].end);
    }
    events_.push({end + rates_.turnover_cycles, first, kBlockEnds});
}

bool Replay::Run() {
    for (int64_t block = 0; block < job_.header->resident_groups; ++block) StartBlock(0);
    while (finished_ < cores_.size()) {
        if (!woken_.empty()) {
            for (const uint32_t id : std::exchange(woken_, {})) {
                if (id < cores_.size() && cores_[id]) Advance(*cores_[id]);
            }
        } else if (!events_.empty()) {
            const auto [time, id, pipe] = events_.top();
            events_.pop();
            if (pipe == kBlockEnds) {
                StartBlock(time);
            } else {
                Transfer(*cores_[id], pipe, time);
                if (!cores_[id]->pipes[pipe].on_bus) Advance(*cores_[id]);
            }
        } else {
            // The replay is stuck although the kernel ran to its end. So the chip's queues must be deeper
            // than the model assumes.
            if (queue_depth_ > kMaxLogEntries) return false;
            queue_depth_ *= 2;
            skips_units_ = rates_.is_part;
            for (uint32_t id = 0; id < started_; ++id) woken_.push_back(id);
        }
    }
    *job_.traffic = bus_.traffic;
    if (job_.l2) job_.l2->DropOldArrays();
    return true;
}

}  // namespace ascsim::timing

// Gives 0, or 1 if the log cannot be replayed to its end, or 2 if the host has run out of memory.
extern "C" ASCSIM_API int ascsim_replay(const ascsim::timing::Job* job) {
    try {
        return !ascsim::timing::Replay(*job).Run();
    } catch (const std::bad_alloc&) {
        return 2;
    }
}

extern "C" ASCSIM_API void* ascsim_l2_new(int64_t bytes) { return new ascsim::timing::Cache(bytes); }
extern "C" ASCSIM_API void ascsim_l2_free(void* l2) { delete static_cast<ascsim::timing::Cache*>(l2); }

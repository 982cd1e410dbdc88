// What a step waits for besides flags: the compiler's own order, unit flags, and other cores.
#include "device/cross_core_signals.h"
#include "replay.h"

namespace ascsim::timing {
namespace {

constexpr int64_t kUnitBytes = 512;
constexpr uint32_t kLookBack = 128;  // entries in which the scalar unit looks for what it depends on
constexpr uint32_t kAnyCore = UINT32_MAX;

template <class Unit, class Visit>
void ForEachUnit(std::vector<Unit>& units, const LogForm::Bytes& bytes, Visit&& visit) {
    units.resize(std::max<size_t>(units.size(), (bytes.address + bytes.high) / kUnitBytes + 1));
    ForEachRun(bytes, bytes.address, [&](int64_t low, int64_t high) {
        for (int64_t unit = low / kUnitBytes; unit * kUnitBytes < high; ++unit) visit(units[unit]);
    });
}

}  // namespace

// A compiler orders the places in the code, and not each time that they run. So an operand stands for all the
// bytes that it ever has at its place.
void Replay::FindReaches() {
    std::map<std::tuple<int64_t, uint32_t, int, int>, Reach> known;
    reaches_.resize(job_.header->forms);
    for (const bool are_known : {false, true}) {
        for (size_t index = 0; index < reaches_.size(); ++index) {
            const LogForm& form = job_.forms[index];
            for (int operand = 0; operand < form.operand_count; ++operand) {
                const LogForm::Bytes& bytes = form.operands[operand];
                if (bytes.memory == kGlobalMemory || bytes.memory >= ASCSIM_MEMORIES) continue;
                Reach& own = reaches_[index][operand];
                own = HullOf(bytes);
                if (form.pipe == kScalarPipe) continue;  // Its form stands for many places.
                Reach& all =
                    known.try_emplace({form.site, form.opcode, operand, bytes.memory}, own).first->second;
                all = {std::min(all.low, own.low), std::max(all.high, own.high)};
                if (are_known) own = all;
            }
        }
    }
}

// Whether one entry may write on-chip bytes that the other uses.
bool Replay::Conflict(uint32_t one, uint32_t other) const {
    const LogForm &first = FormOf(one), &second = FormOf(other);
    if (first.action == Action::kThreads || second.action == Action::kThreads) return false;
    // A compiler does see how the addresses of one place step from round to round.
    const bool is_one_place = first.site == second.site;
    const auto reach = [&](uint32_t entry, int operand) {
        const Reach& all = reaches_[job_.entries[entry].form][operand];
        return is_one_place && all.low < all.high ? HullOf(FormOf(entry).operands[operand]) : all;
    };
    for (int i = 0; i < first.operand_count; ++i) {
        for (int j = 0; j < second.operand_count; ++j) {
            const Reach a = reach(one, i), b = reach(other, j);
            if (a.low < b.high && b.low < a.high && first.operands[i].memory == second.operands[j].memory &&
                (first.Writes(i) || second.Writes(j)))
                return true;
        }
    }
    return false;
}

bool Replay::AwaitHazards(Core& core, uint32_t entry, double& time) {
    const LogForm& form = FormOf(entry);
    const Pipe& pipe = core.pipes[form.pipe];
    if (form.pipe == kScalarPipe) {
        if (!core.traits.auto_flags || !form.operand_count) return true;
        int64_t pipes = core.traits.auto_flags;  // the pipes whose latest conflict is still to be found
        for (uint32_t earlier = entry; pipes && earlier-- > core.first && entry - earlier <= kLookBack;) {
            const LogForm& other = FormOf(earlier);
            if (!(pipes >> other.pipe & 1) || !Conflict(entry, earlier)) continue;
            if (!core.timed[earlier - core.first]) return false;
            time = std::max(time, job_.times[earlier].end + FlagCycles(kScalarPipe));
            pipes &= ~(1 << other.pipe);
        }
    } else if (form.place == LogForm::kAfterWork || time >= pipe.done) {
        return true;
    } else if (core.traits.in_order >> form.pipe & 1) {
        time = pipe.done;
    } else if (core.traits.auto_barriers >> form.pipe & 1) {
        for (size_t index = 0; index < std::min<size_t>(pipe.recent_count, std::size(pipe.recent)); ++index) {
            const uint32_t earlier = pipe.recent[index];
            if (job_.times[earlier].end <= time) continue;
            for (uint32_t step = entry; step == entry || (step < core.end && step - entry < kLookBack &&
                                                          FormOf(step).place == LogForm::kAfterWork);
                 ++step) {
                if (Conflict(step, earlier)) return time = pipe.done, true;
            }
        }
    }
    return true;
}

// A call that waits for unit flags starts with the call that sets them, and ends after it.
bool Replay::AwaitUnits(Core& core, uint32_t entry, double& time) {
    const LogForm& form = FormOf(entry);
    Pipe& pipe = core.pipes[form.pipe];
    if (pipe.passed_form == job_.entries[entry].form && pipe.passed_version == core.units_version)
        return true;
    bool ready = true;
    double start = 0, end = 0;
    ForEachUnit(core.units, form.operands[0], [&](const Unit& unit) {
        ready &= unit.full == bool(form.numbers[0]);
        start = std::max(start, unit.start);
        end = std::max(end, unit.end);
    });
    if (!ready) return false;
    time = std::max(time, start + rates_.flag_cycles);
    pipe.floor = end + rates_.flag_cycles;
    pipe.passed_form = job_.entries[entry].form;
    pipe.passed_version = core.units_version;
    return true;
}

void Replay::SetUnits(Core& core, const LogForm& form) {
    const Pipe& pipe = core.pipes[form.pipe];
    const Unit state{bool(form.numbers[0]), pipe.call_start, pipe.free};
    ForEachUnit(core.units, form.operands[0], [&](Unit& unit) { unit = state; });
    ++core.units_version;
}

// The rules are those of CrossCoreSignals, with times in place of clocks.
void Replay::Signal(Core& core, const LogForm& form, double time) {
    const auto [name, in_group, parties, receivers, counter] = form.numbers;
    const int64_t block = core.id / group_size_;
    Round round{time, {core.id}};
    if (parties > 1) {
        Meeting& meeting = meetings_[{in_group ? block : -1, name, counter}];
        uint64_t& signals = meeting.signals[core.id];
        signals = std::max(signals, meeting.closed);
        const size_t index = signals++ - meeting.closed;
        if (index == meeting.open.size()) meeting.open.emplace_back();
        meeting.open[index].time = std::max(meeting.open[index].time, time);
        meeting.open[index].parties.push_back(core.id);
        if (int64_t(meeting.open.front().parties.size()) < parties) return;
        round = std::move(meeting.open.front());
        if (!in_group) round.time += rates_.meeting_cycles;
        meeting.open.pop_front();
        ++meeting.closed;
    }
    if (receivers == CrossCoreSignals::kAnyone) {
        counters_[{kAnyCore, counter}].push_back(round.time);
        for (uint32_t id = 0; id < started_; ++id) {
            if (cores_[id]) woken_.push_back(id);
        }
        return;
    }
    if (receivers != CrossCoreSignals::kParties) {
        round.parties.clear();
        for (uint32_t member = 0; member < group_size_; ++member) {
            if (receivers >> (member + !job_.header->cubes) & 1)
                round.parties.push_back(block * group_size_ + member);
        }
    }
    for (const uint32_t id : round.parties) {
        counters_[{id, counter}].push_back(round.time);
        woken_.push_back(id);
    }
}

bool Replay::AwaitCounter(Core& core, int64_t counter, double& time) {
    const auto found =
        counters_.find({counter >= CrossCoreSignals::kFirstSharedCounter ? kAnyCore : core.id, counter});
    if (found == counters_.end()) return false;
    time = std::max(time, found->second.front());
    found->second.pop_front();
    if (found->second.empty()) counters_.erase(found);
    return true;
}

}  // namespace ascsim::timing

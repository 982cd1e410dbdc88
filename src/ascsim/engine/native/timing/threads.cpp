// Each warp of a SIMT function goes round by round: it computes, asks GM for lines, and waits for them.
// The warps of a core take turns at its arithmetic, at UB's banks and at its port to GM.
#include <cmath>

#include "replay.h"

namespace ascsim::timing {

// When the last of the request's atomics gets its turn, if the line is at hand from `start` on.
double Bus::QueueAtomics(uint64_t line, uint32_t turns, bool is_posted, uint32_t core, double start) {
    const auto last_turn = [&](double& free, double cycles) {
        free = std::max(free, start) + turns * cycles;
        return free - cycles;
    };
    if (!is_posted) return last_turn(atomic_lines_[line], rates_.atomic_cycles);
    return std::max(last_turn(atomic_lines_[line], rates_.posted_atomic_cycles),
                    last_turn(posted_lines_[{line, core}], rates_.posted_atomic_interval));
}

Bus::Answer Bus::Request(const LogForm* forms, const ThreadRequest* requests, uint32_t count, uint32_t core,
                         double start) {
    struct Direction {
        double bytes = 0, latency = 0, translated = 0, atomics_end = 0;
    } in, out{0, rates_.store_latency};
    double sent = start, read = 0;
    for (const ThreadRequest* request = requests; request != requests + count; ++request) {
        const LogForm& form = forms[request->form];
        Cache::Array& array = cache_.At(form.operands[0].address);
        const auto kind = ThreadWork(form.numbers[0]);
        const bool stores = kind == ThreadWork::kStore, is_posted = kind == ThreadWork::kPostedAtomic;
        const bool is_atomic = is_posted || kind == ThreadWork::kAtomic;
        const size_t line = request->line / Cache::kSectors;
        if (array.lines.size() <= line) array.lines.resize(line + 1);
        const bool absent =
            cache_.Touch(array.lines[line], 1 << request->line % Cache::kSectors, stores || is_atomic, true);
        const bool misses = absent && !stores;

        sent += stores ? rates_.thread_store_cycles
                       : std::max(rates_.thread_load_cycles, misses * rates_.dram_request_cycles);
        read += misses * kThreadLineBytes;
        Direction& way = stores || is_posted ? out : in;
        way.bytes += is_atomic ? kThreadLineBytes : request->turns * kThreadBlockBytes;
        way.translated = std::max(way.translated, Translate(array.number, core, start));
        if (&way == &out) {
            traffic.stored += kThreadLineBytes;
        } else {
            traffic.loaded += kThreadLineBytes, traffic.hit += !misses * kThreadLineBytes;
            in.latency = std::max(in.latency, misses ? rates_.thread_dram_latency : rates_.thread_l2_latency);
        }
        if (!is_atomic) continue;
        const double at_hand =
            start + misses * std::max(0.0, rates_.thread_dram_latency - rates_.thread_l2_latency);
        const double end =
            QueueAtomics(array.number << 32 | request->line, request->turns, is_posted, core, at_hand);
        way.atomics_end = std::max(way.atomics_end, end + rates_.thread_l2_latency);
    }
    const double written = cache_.Evict();
    traffic.dram_read += read;
    traffic.dram_written += written;
    const double dram = (read + written * rates_.write_back_cost) / rates_.dram_bytes_per_cycle;
    const double fetched = std::max(sent, Serve(dram_free_, traffic.dram_busy, start, dram));
    const auto end_of = [&](const Direction& way, double earliest) {
        if (!way.bytes) return 0.0;
        const double served = ServeL2(&way == &out, start, way.bytes / rates_.l2_bytes_per_cycle);
        return std::max({earliest, served, way.translated}) + way.latency;
    };
    const double loaded = end_of(in, fetched), stored = end_of(out, sent);
    return {sent, std::max(loaded, in.atomics_end), std::max(stored, out.atomics_end),
            std::max(loaded, stored)};
}

void Replay::StartThreads(Core& core, int index, double start) {
    Pipe& pipe = core.pipes[index];
    const uint32_t entry = pipe.queue.front().entry;
    const uint64_t phase = job_.entries[entry].offset;
    core.threads =
        std::make_unique<RunningThreads>(RunningThreads{start, phase, phase + FormOf(entry).numbers[1]});
    pipe.on_bus = true;
    StartPhase(*core.threads, start + CostOf(entry).cycles);
    events_.push({start, core.id, index});
}

void Replay::StartPhase(RunningThreads& run, double time) {
    run.done = time;
    for (int64_t first = job_.first_rounds[run.phase], round = first;
         round < job_.first_rounds[run.phase + 1]; ++round) {
        if (round == first || job_.rounds[round].warp != job_.rounds[round - 1].warp)
            run.ready.push({time, round});
    }
}

void Replay::Compute(RunningThreads& run) {
    const auto [start, round] = run.ready.top();
    run.ready.pop();
    const RoundCost& cost = job_.round_costs[round];
    run.issue_free = std::max(run.issue_free, start) + cost.issue;
    run.banks_free = std::max(run.banks_free, start) + cost.banks;
    const double end = std::max({start + cost.alone, run.issue_free, run.banks_free});
    job_.rounds[round].requests ? run.sending.push({end, round}) : EndRound(run, round, end);
}

void Replay::Send(Core& core, double time) {
    RunningThreads& run = *core.threads;
    const int64_t index = run.sending.top().second;
    run.sending.pop();
    const ThreadRound& round = job_.rounds[index];
    bus_.is_first_on_core = IsFirstOnCore(core);
    const Bus::Answer answer = bus_.Request(job_.forms, job_.requests + job_.round_costs[index].first_request,
                                            round.requests, core.id, time);
    run.port_free = answer.sent;
    if (answer.loaded) run.answered = answer.loaded;
    run.stored[round.warp] = std::max(run.stored[round.warp], answer.stored);
    const double end = std::max(answer.loaded, answer.stored),
                 from = std::max(answer.unqueued, run.queued_until);
    if (end > from) run.queueing += end - from, run.queued_until = end;
    EndRound(run, index, std::max(answer.sent, answer.loaded));
}

void Replay::EndRound(RunningThreads& run, int64_t index, double time) {
    const ThreadRound& round = job_.rounds[index];
    if (round.waits & ThreadRound::kOthersLoads) time = std::max(time, run.answered);
    if (round.waits & ThreadRound::kLoads) time += rates_.thread_latency;
    if (round.waits & ThreadRound::kStores)
        time = std::max(time, run.stored[round.warp]) + rates_.thread_fence_cycles;
    run.done = std::max(run.done, time);
    if (++index < job_.first_rounds[run.phase + 1] && job_.rounds[index].warp == round.warp)
        run.ready.push({time, index});
}

// Runs until a warp asks GM at a time after `now`, since other cores may ask before that.
void Replay::RunThreads(Core& core, int index, double now) {
    RunningThreads& run = *core.threads;
    for (;;) {
        const double sends =
            run.sending.empty() ? INFINITY : std::max(run.sending.top().first, run.port_free);
        if (!run.ready.empty() && run.ready.top().first <= sends) {
            Compute(run);
        } else if (!run.sending.empty()) {
            if (sends > now) return events_.push({sends, core.id, index});
            Send(core, sends);
        } else {
            run.done += rates_.thread_barrier_cycles;
            if (++run.phase >= run.end_phase) break;
            StartPhase(run, run.done);
        }
    }
    // The function's end waits for its stores, which a barrier does not.
    const double end = std::max(run.done, *std::max_element(run.stored, run.stored + kMostWarps));
    core.pipes[index].on_bus = false;
    Work(core, index, run.start, end, 0, run.queueing);
}

}  // namespace ascsim::timing

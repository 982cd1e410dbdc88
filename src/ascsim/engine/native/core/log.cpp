#include "core/log.h"

#include <cstring>
#include <set>
#include <utility>

#include "device/launch.h"

namespace ascsim {
namespace {

constexpr int64_t kCacheLine = 64, kCacheLines = 512;  // the scalar unit's data cache
constexpr int64_t kReservation = 256, kEntriesPerForm = sizeof(LogForm) / sizeof(LogEntry);

void Describe(const Operand& operand, LogForm::Bytes& bytes) {
    const View& view = operand.view;
    bytes = {};
    bytes.memory = operand.planned->memory;
    bytes.type = view.type;
    bytes.rank = view.rank;
    bytes.cache_mode = operand.planned->cache_mode;
    bytes.neighbour = operand.planned->neighbour;
    bytes.address = operand.offset;
    bytes.low = operand.low - operand.offset;
    bytes.high = operand.high - operand.offset;
    for (int axis = 0; axis < kMaxRank; ++axis) {
        bytes.shape[axis] = axis < view.rank ? std::min<int64_t>(view.shape[axis], INT32_MAX) : 1;
        bytes.stride[axis] = axis < view.rank ? view.stride[axis] : 0;
    }
}

template <class Item>
void Put(std::string& bytes, const Item* items, size_t count) {
    if (count) bytes.append(reinterpret_cast<const char*>(items), count * sizeof(Item));
}

}  // namespace

uint32_t& FormTable::SlotOf(const LogForm& form) {
    const size_t size = form.size();
    const auto* words = reinterpret_cast<const uint64_t*>(&form);
    uint64_t hash = 0;
    for (size_t index = 0; index < size / 8; ++index) hash = (hash << 7 | hash >> 57) + words[index];
    for (hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15 >> 32;; ++hash) {
        uint32_t& slot = slots_[hash & (slots_.size() - 1)];
        if (!slot || !std::memcmp(&forms_[slot - 1], &form, size)) return slot;
    }
}

uint32_t FormTable::Intern(const LogForm& form) {
    if (!forms_.empty()) {
        const auto [first, second] = followers_[last_];
        const auto is = [&](uint32_t number) {
            return forms_[number].site == form.site && !std::memcmp(&forms_[number], &form, form.size());
        };
        if (is(first)) return last_ = first;
        if (is(second)) return last_ = second;
    }
    if (2 * forms_.size() >= slots_.size()) {
        slots_.assign(std::max<size_t>(64, 4 * slots_.size()), 0);
        for (size_t index = 0; index < forms_.size(); ++index) SlotOf(forms_[index]) = index + 1;
    }
    uint32_t& slot = SlotOf(form);
    if (!slot) {
        std::memcpy(&forms_.emplace_back(), &form, form.size());
        followers_.emplace_back();
        slot = forms_.size();
    }
    followers_[last_] = {slot - 1, followers_[last_][0]};
    return last_ = slot - 1;
}

void CoreLog::Reserve(Core& core, int64_t site, int64_t entries) {
    if ((reserved_ -= entries) >= 0) return;
    const int64_t more = kReservation - reserved_;
    reserved_ += more;
    if (core.launch.logged.fetch_add(more, std::memory_order_relaxed) >= kMaxLogEntries)
        core.Fail({"log-full", {core.At({site})}, {kMaxLogEntries}});
}

void CoreLog::Release(Core& core, int64_t entries) {
    if (entries) core.launch.logged -= entries;
}

uint32_t CoreLog::Intern(Core& core, const LogForm& form) {
    const size_t known = table_.forms().size();
    const uint32_t number = table_.Intern(form);
    if (number == known) Reserve(core, form.site, kEntriesPerForm);
    return number;
}

void CoreLog::Append(Core& core, const LogForm& form, int64_t offset) {
    Reserve(core, form.site, 1);
    entries_.push_back({offset, Intern(core, form), scalar.Take()});
}

void CoreLog::CompleteThreads(Core& core, int64_t site, int64_t count, int64_t ub_bytes) {
    LogEntry& entry = entries_[unfinished_threads_.front()];
    unfinished_threads_.pop_front();
    LogForm form = table_.forms()[entry.form];
    entry.offset = std::exchange(finished_phases_, threads.phases.size());
    form.site = site;
    form.numbers[0] = count;
    form.numbers[1] = finished_phases_ - entry.offset;
    form.numbers[2] = core.launch.spec.threads[0] != 0;
    form.operand_count = 1;
    form.operands[0].memory = kUnifiedBuffer;
    form.operands[0].high = ub_bytes;
    entry.form = Intern(core, form);
}

// False if the step is no part of a vector function, and needs an entry of its own.
bool CoreLog::AddToFunction(Core& core, const Task& task, LogForm& form) {
    const int64_t fence = task.action == Action::kBarrier && task.number_count ? task.numbers[0] : 0;
    if (fence & VectorFunction::kEnter) {
        function_ = {};
        std::memcpy(&function_, &form, form.size());
        function_.action = kVectorFunction;
        function_.operand_count = 2;
        function_.operands[0].memory = function_.operands[1].memory = kImmediate;
        body_.clear();
        return in_function_ = true;
    }
    if (!in_function_ || form.pipe != function_.pipe || !(fence || form.IsWork())) return false;
    if (fence & VectorFunction::kLeave) {
        const auto [known, is_new] = bodies_.try_emplace(body_, bodies_.size());
        if (!is_new) reserved_ += body_.size();
        function_.numbers[0] = known->second;
        in_function_ = false;
        Append(core, function_, 0);
        return true;
    }
    for (int index = 0; index < form.operand_count; ++index) {
        LogForm::Bytes &bytes = form.operands[index], &hull = function_.operands[!form.Writes(index)];
        if (bytes.memory >= kRegisterFile || (hull.high && hull.memory != bytes.memory)) continue;
        const int64_t low = bytes.address + bytes.low, high = bytes.address + bytes.high;
        const int64_t first = hull.high ? std::min(hull.address, low) : low;
        hull.high = std::max(hull.address + hull.high, high) - first;
        hull.address = first;
        hull.memory = bytes.memory;
        bytes.address = 0;
    }
    if (!fence && !task.IsTransfer() && form.place == LogForm::kFirst)
        function_.numbers[1] += ElementCount(task.operands[task.action == Action::kReduce].view);
    Reserve(core, form.site, 1);
    body_.push_back(Intern(core, form));
    return true;
}

void CoreLog::Add(Core& core, const Task& task) {
    if (accesses_.count) Flush(core);
    steps_ += task.action != Action::kClean;
    LogForm form;
    std::memset(&form, 0, offsetof(LogForm, operands));
    form.site = task.site.address;
    form.opcode = task.site.opcode;
    form.action = task.action;
    form.pipe = task.pipe;
    form.function = task.function;
    form.bits = task.mode.bits;
    form.operand_count = std::min(task.operand_count, LogForm::kOperands);
    if (task.call == last_call_ && task.pipe == last_pipe_)
        form.place = last_was_work_ ? LogForm::kAfterWork : LogForm::kAfterControl;
    last_call_ = task.call;
    last_pipe_ = task.pipe;
    last_was_work_ = form.IsWork();
    if (task.action != Action::kClean)  // The numbers of kClean are host addresses.
        std::copy_n(task.numbers, std::min(task.number_count, LogForm::kNumbers), form.numbers);

    int64_t offset = 0;
    bool placed = false;
    for (int index = 0; index < form.operand_count; ++index) {
        const Operand& operand = task.operands[index];
        LogForm::Bytes& bytes = form.operands[index];
        Describe(operand, bytes);
        if (bytes.memory != kGlobalMemory) continue;
        if (!std::exchange(placed, true)) offset = std::exchange(bytes.address, 0);
        bytes.address += reinterpret_cast<int64_t>(operand.region->data);
    }
    if (task.action == Action::kThreads) {
        unfinished_threads_.push_back(entries_.size());
    } else if (AddToFunction(core, task, form)) {
        return;
    }
    if (task.flag) offset = task.flag->logged ? task.flag->logged : task.flag->logged = ++flags_;
    Append(core, form, offset);
}

void CoreLog::CountAccesses(const Region& region, int64_t offset, int64_t count, int64_t stride, int size,
                            bool writes, int64_t site) {
    // How often a core polls an address depends on the host, and says nothing of the chip.
    const bool polls = region.global() && !writes && stride == 0;
    const uint64_t polled = polls ? reinterpret_cast<uint64_t>(region.data) + offset : 0;
    const bool polls_again = std::exchange(accesses_.polled, polled) == polled;
    accesses_.count += polls ? !polls_again : count;
    accesses_.stores += writes * count;
    if (count > accesses_.longest_run) accesses_.longest_run = count, accesses_.site = site;
    const int64_t low = offset + std::min<int64_t>(0, (count - 1) * stride);
    const int64_t high = low + (count - 1) * std::abs(stride) + size;
    if (!region.global()) {
        accesses_.memory = region.memory;
        accesses_.low[!writes] = std::min(accesses_.low[!writes], low);
        accesses_.high[!writes] = std::max(accesses_.high[!writes], high);
        return;
    }
    // Where the host has put an array must not matter, so its lines are counted from its start.
    cached_lines_.resize(kCacheLines);
    const uint64_t set = std::hash<std::string>{}(region.name) + region.size / kCacheLine;
    const int64_t step = std::max(std::abs(stride), kCacheLine);
    for (int64_t at = step == kCacheLine ? low / kCacheLine * kCacheLine : low; at < high; at += step) {
        const uint64_t line = at / kCacheLine;
        const uint64_t tag = reinterpret_cast<uint64_t>(region.data) + line * kCacheLine;
        accesses_.missed_lines += std::exchange(cached_lines_[(set + line) % kCacheLines], tag) != tag;
    }
}

void CoreLog::Flush(Core& core) {
    if (!accesses_.count && !scalar.any()) return;
    const Accesses accesses = std::exchange(accesses_, {});
    LogForm form{};
    form.site = accesses.count ? accesses.site : core.last_site.address;
    form.action = kScalarWork;
    form.numbers[0] = accesses.count;
    form.numbers[1] = accesses.missed_lines;
    form.numbers[2] = accesses.stores;
    form.operand_count = accesses.memory ? 2 : 0;
    for (int index = 0; index < form.operand_count; ++index) {
        LogForm::Bytes& bytes = form.operands[index];
        bytes.memory = accesses.memory;
        bytes.address = std::min(accesses.low[index], accesses.high[index]);
        bytes.high = accesses.high[index] - bytes.address;
    }
    last_pipe_ = -1;
    Append(core, form, 0);
    form.numbers[0] = form.numbers[1] = form.numbers[2] = form.operand_count = 0;
    while (scalar.has_rest()) Append(core, form, 0);
}

void LaunchLog::Merge(uint32_t core, const CoreLog& log, std::vector<LogEntry> entries,
                      ThreadRecords threads) {
    std::vector<uint32_t> numbers;
    std::vector<const Body*> bodies(log.bodies_.size());
    for (const auto& [body, number] : log.bodies_) bodies[number] = &body;
    for (LogForm form : log.table_.forms()) {
        if (form.action == kVectorFunction) {  // A function's form comes after the forms of its body.
            Body body = *bodies[form.numbers[0]];
            for (uint32_t& step : body) step = numbers[step];
            form.numbers[0] = bodies_.try_emplace(std::move(body), bodies_.size()).first->second;
        }
        numbers.push_back(table_.Intern(form));
    }
    for (LogEntry& entry : entries) entry.form = numbers[entry.form];
    for (ThreadTally& tally : threads.tallies) tally.form = numbers[tally.form];
    for (ThreadRequest& request : threads.requests) request.form = numbers[request.form];
    if (!threads.phases.empty()) threads_[core] = std::move(threads);
    cores_[core] = std::move(entries);
    counts_blocks_ |= log.counts_blocks_;
}

void LaunchLog::Take(Core& core) {
    CoreLog& log = core.log;
    const size_t known = table_.forms().size();
    Merge(core.id, log, std::move(log.entries_), std::move(log.threads));
    // Cores mostly run the same functions, so a body counts towards the log's limit only while its core runs.
    for (const auto& body : log.bodies_) log.reserved_ += body.first.size();
    const size_t repeated = log.table_.forms().size() - (table_.forms().size() - known);
    core.launch.logged -= log.reserved_ + repeated * kEntriesPerForm;
    log = {};
}

size_t LaunchLog::TakePart(const CoreLog& log, size_t first) {
    const size_t end =
        log.unfinished_threads_.empty() ? log.entries_.size() : log.unfinished_threads_.front();
    Merge(0, log, {log.entries_.begin() + first, log.entries_.begin() + end}, log.threads);
    return end;
}

const std::string& LaunchLog::Bytes(const Machine& machine) {
    if (cores_.empty()) return bytes_;
    const auto& forms = table_.forms();
    std::vector<int64_t> ends(cores_.rbegin()->first + 1);
    for (const auto& [core, entries] : cores_) ends[core] = entries.size();
    for (size_t core = 1; core < ends.size(); ++core) ends[core] += ends[core - 1];

    std::vector<const Body*> bodies(bodies_.size());
    for (const auto& [body, number] : bodies_) bodies[number] = &body;
    std::vector<int64_t> body_ends;
    int64_t body_steps = 0;
    for (const Body* body : bodies) body_ends.push_back(body_steps += body->size());

    int64_t phases = 0, tallies = 0, rounds = 0, requests = 0;
    for (const auto& [core, records] : threads_) {
        for (LogEntry& entry : cores_[core]) {
            if (forms[entry.form].action == Action::kThreads) entry.offset += phases;
        }
        phases += records.phases.size(), tallies += records.tallies.size();
        rounds += records.rounds.size(), requests += records.requests.size();
    }

    std::set<int64_t> sites;
    for (const LogForm& form : forms) sites.insert(form.site);
    std::string places = "[";
    for (const int64_t site : sites) {
        if (site <= 0) continue;                  // Python resolves its own sites.
        const Location place = Locate(site - 1);  // Subtract 1 to move from the return address into the call.
        places += (places.size() > 1 ? ", [" : "[") + std::to_string(site) + ", " + JsonString(place.object) +
                  ", " + std::to_string(place.address) + "]";
    }
    places += "]";

    const LogHeader header{int64_t(forms.size()),
                           ends.back(),
                           int64_t(ends.size()),
                           machine.cubes,
                           machine.vectors,
                           machine.resident_groups,
                           {machine.traits[0], machine.traits[1]},
                           int64_t(bodies.size()),
                           body_steps,
                           phases,
                           tallies,
                           rounds,
                           requests,
                           counts_blocks_};
    bytes_.reserve(sizeof header + forms.size() * sizeof(LogForm) + ends.back() * sizeof(LogEntry) +
                   (ends.size() + bodies.size()) * sizeof(int64_t) + body_steps * sizeof(uint32_t) +
                   phases * sizeof(ThreadPhase) + tallies * sizeof(ThreadTally) +
                   rounds * sizeof(ThreadRound) + requests * sizeof(ThreadRequest) + places.size());
    Put(bytes_, &header, 1);
    Put(bytes_, forms.data(), forms.size());
    for (auto core = cores_.begin(); core != cores_.end(); core = cores_.erase(core))
        Put(bytes_, core->second.data(), core->second.size());
    Put(bytes_, ends.data(), ends.size());
    Put(bytes_, body_ends.data(), body_ends.size());
    for (const Body* body : bodies) Put(bytes_, body->data(), body->size());
    const auto put_all = [&](auto member) {
        for (const auto& core : threads_)
            Put(bytes_, (core.second.*member).data(), (core.second.*member).size());
    };
    put_all(&ThreadRecords::phases), put_all(&ThreadRecords::tallies);
    put_all(&ThreadRecords::rounds), put_all(&ThreadRecords::requests);
    threads_.clear();
    return bytes_ += places;
}

}  // namespace ascsim

#include "log.h"

#include "launch.h"

namespace ascsim {

void Log(Core& core, const Task& task) {
    if (core.launch.logged.fetch_add(1, std::memory_order_relaxed) >= kMaxLogEntries) {
        core.Fail({"log-full", {core.At(task.site)}, {kMaxLogEntries}});
    }
    LogEntry& entry = core.log.emplace_back();
    entry.site = task.site.address;
    entry.core = core.id;
    entry.call = task.call;
    entry.opcode = task.site.opcode;
    entry.action = static_cast<uint8_t>(task.action);
    entry.pipe = task.pipe;
    entry.function = task.function;
    entry.operand_count = std::min(task.operand_count, 3);
    std::copy_n(task.numbers, std::min(task.number_count, 3), entry.numbers);
    for (int index = 0; index < entry.operand_count; ++index) {
        const Operand& operand = task.operands[index];
        LogEntry::Bytes& bytes = entry.operands[index];
        bytes.memory = operand.planned->memory;
        bytes.type = static_cast<uint8_t>(operand.view.type);
        bytes.cache_mode = operand.planned->cache_mode;
        bytes.address =
            bytes.memory == kGlobalMemory ? reinterpret_cast<int64_t>(operand.view.data) : operand.offset;
        bytes.elements = ElementCount(operand.view);
        operand.ForEachFootprint([&](const Footprint& footprint) {
            bytes.burst = std::min<int64_t>(footprint.run, INT32_MAX);
            bytes.pitch = std::min<int64_t>(footprint.stride[0], INT32_MAX);
        });
    }
}

}  // namespace ascsim

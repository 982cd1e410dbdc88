// The instruction log: each core's tasks in the order of issue. engine/log.py reads it.
#pragma once
#include "task.h"

namespace ascsim {

struct Core;

constexpr size_t kMaxLogEntries = 1 << 23;

struct LogEntry {
    struct Bytes {
        int64_t address;  // the offset on chip, the host address in GM
        int64_t elements;
        int32_t burst;  // contiguous bytes
        int32_t pitch;  // from one burst to the next
        uint8_t memory, type, cache_mode, padding[5];
    };

    int64_t site;
    int64_t numbers[3];
    Bytes operands[3];
    uint32_t core, call, opcode;
    uint8_t action, pipe, function, operand_count;
};

void Log(Core& core, const Task& task);

}  // namespace ascsim

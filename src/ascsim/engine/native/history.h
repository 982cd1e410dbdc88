// The accesses to one memory that a later one could still race with.
#pragma once
#include <array>
#include <map>
#include <memory>

#include "clock.h"
#include "findings.h"
#include "footprint.h"

namespace ascsim {

// What a small store to GM carries, in case another core polls it.
struct Beacon {
    static constexpr int64_t kMaxBytes = 64;
    Clock clock;
    uint8_t before[kMaxBytes];
};

struct Access {
    enum Trait : uint16_t {  // above the bits of Use
        kWrite = 1 << 5,
        kAtomic = 1 << 6,
        kCached = 1 << 12,      // a scalar load from GM
        kDirtiesLine = 1 << 7,  // a scalar store to GM
        kDirty = 1 << 8,        // ... that has not been written back
        kRepeated = 1 << 9,     // a read made again with nothing done in between, as when polling
        kRaw = 1 << 10,         // through a pointer, so that its value is out of our hands
        kDead = 1 << 11,        // superseded, and kept only to be overwritten in place
    };
    bool Is(unsigned trait) const { return traits & trait; }

    Footprint bytes;
    Site site;
    uint32_t core;
    uint32_t epoch;
    uint32_t progress;
    uint16_t traits;
    uint8_t pipe;
    uint8_t lane;  // of the clocks
    std::shared_ptr<const Beacon> beacon;
};

// Accesses by size class and address, so that finding those near a range does not depend on the rest.
class History {
public:
    // Calls `visit` on each access whose hull meets [low, high), and drops those for which it returns true.
    template <class Visit>
    void Near(int64_t low, int64_t high, Visit&& visit) {
        for (uint32_t used = used_; used; used &= used - 1) {
            const int index = __builtin_ctz(used);
            Level& level = levels_[index];
            auto at = level.accesses.lower_bound({low - level.longest + 1, 0});
            while (at != level.accesses.end() && at->first.first < high) {
                at = at->second.bytes.high > low && visit(at->second) ? level.accesses.erase(at)
                                                                      : std::next(at);
            }
            if (level.accesses.empty()) {
                used_ &= ~(1u << index);
                level.longest = 0;
            }
        }
    }

    // The access of the same core and pipe to the same bytes, if any.
    Access* Twin(const Access& access) {
        auto& accesses = levels_[LevelOf(access)].accesses;
        const Key key{access.bytes.low, access.core};
        for (auto at = accesses.lower_bound(key); at != accesses.end() && at->first == key; ++at) {
            if (at->second.pipe == access.pipe && at->second.bytes == access.bytes) return &at->second;
        }
        return nullptr;
    }

    void Add(const Access& access) {
        const int index = LevelOf(access);
        used_ |= 1u << index;
        levels_[index].longest = std::max(levels_[index].longest, access.bytes.high - access.bytes.low);
        levels_[index].accesses.emplace(Key{access.bytes.low, access.core}, access);
    }

    bool empty() const { return used_ == 0; }

    void Clear() {
        for (; used_; used_ &= used_ - 1) levels_[__builtin_ctz(used_)] = {};
    }

private:
    using Key = std::pair<int64_t, uint32_t>;
    struct Level {
        std::multimap<Key, Access> accesses;
        int64_t longest = 0;
    };

    static int LevelOf(const Access& access) {
        return std::min(kLevels - 1, (63 - __builtin_clzll(access.bytes.high - access.bytes.low)) / 3);
    }

    static constexpr int kLevels = 12;
    std::array<Level, kLevels> levels_;
    uint32_t used_ = 0;
};

}  // namespace ascsim

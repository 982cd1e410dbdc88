// What L2 holds: fully associative, and the least recently used goes first.
//
// Lines are not kept in a list. Each belongs to a *generation*, which counts its lines; a line that is
// used moves to the newest generation, and the oldest leaves as a whole.
#pragma once
#include <cstdint>
#include <map>
#include <vector>

namespace ascsim::timing {

class Cache {
public:
    static constexpr int64_t kLine = 512, kSector = 128;
    // One word for each line of an array: its generation, its dirty sectors and its valid sectors.
    using Lines = std::vector<uint32_t>;

    explicit Cache(double bytes) : capacity_(bytes / kLine), generation_size_(capacity_ / 1024 + 1) {}

    Lines& LinesOf(int64_t array) { return arrays_[array]; }

    // Gives those of the sectors that were absent. Unless `keep`, nothing changes.
    unsigned Touch(uint32_t& line, unsigned sectors, bool writes, bool keep) {
        const uint32_t generation = line >> 8;
        const bool present = generation >= oldest_;
        const unsigned state = present ? line & 0xFF : 0, absent = sectors & ~state;
        if (!keep) return absent;
        const unsigned updated = state | sectors | (writes ? sectors << 4 : 0);
        if (present) {
            --generations_[generation].lines;
            generations_[generation].dirty -= Count(state >> 4);
        }
        resident_ += !present;
        line = (generations_.size() - 1) << 8 | updated;
        generations_.back().dirty += Count(updated >> 4);
        if (++generations_.back().lines >= generation_size_) generations_.emplace_back();
        return absent;
    }

    // Makes room for what has been touched, and gives the bytes that must be written back.
    int64_t Evict() {
        int64_t dirty = 0;
        for (; resident_ > capacity_ && oldest_ + 1 < generations_.size(); ++oldest_) {
            resident_ -= generations_[oldest_].lines;
            dirty += generations_[oldest_].dirty;
        }
        return dirty * kSector;
    }

    // Of a line's four sectors.
    static int Count(unsigned sectors) { return 0x4332322132212110 >> 4 * sectors & 7; }

private:
    struct Generation {
        int64_t lines = 0, dirty = 0;
    };

    const int64_t capacity_, generation_size_;
    int64_t resident_ = 0;
    uint32_t oldest_ = 1;  // an untouched line's word is 0
    std::vector<Generation> generations_{2};
    std::map<int64_t, Lines> arrays_;
};

}  // namespace ascsim::timing

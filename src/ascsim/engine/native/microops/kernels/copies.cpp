// Strided copies, fills and transposes.
#include <utility>

#include "lanes.h"

namespace ascsim::microops::ASCSIM_SET {
namespace {

constexpr int kVectorBytes = sizeof(Words);

template <int kBytes>
ASCSIM_INLINE void Move(uint8_t* dst, const uint8_t* source) {
    if constexpr (kBytes > kVectorBytes) {
        Move<kBytes / 2>(dst, source);
        Move<kBytes / 2>(dst + kBytes / 2, source + kBytes / 2);
    } else {
        Write(dst, Read<Vector<uint8_t, kBytes>>(source));
    }
}

// The grid is taken by value, or each store would force it to be read again.
template <class Body>
ASCSIM_INLINE void ForEachRun(uint8_t* dst, const uint8_t* source, const Grid grid, Body body) {
    for (int64_t i = 0; i < grid.shape[0]; ++i) {
        uint8_t* to = dst + i * grid.dst_stride[0];
        const uint8_t* from = source + i * grid.source_stride[0];
#pragma GCC unroll 4
        for (int64_t j = 0; j < grid.shape[1]; ++j) {
            body(to, from);
            to += grid.dst_stride[1];
            from += grid.source_stride[1];
        }
    }
}

template <int kRun>
void CopyRuns(uint8_t* dst, const uint8_t* source, const Grid& grid) {
    ForEachRun(dst, source, grid,
               [](uint8_t* to, const uint8_t* from) ASCSIM_LAMBDA { Move<kRun>(to, from); });
}

// Runs of kPiece bytes or more, too short to be worth a call. The last piece overlaps the one before it.
template <int kPiece>
void CopyPieces(uint8_t* dst, const uint8_t* source, const Grid& grid) {
    const int64_t last = grid.run - kPiece;
    ForEachRun(dst, source, grid, [=](uint8_t* to, const uint8_t* from) ASCSIM_LAMBDA {
        const auto tail = Read<Vector<uint8_t, kPiece>>(from + last);
        for (int64_t done = 0; done < last; done += kPiece) Move<kPiece>(to + done, from + done);
        Write(to + last, tail);
    });
}

void CopyLongRuns(uint8_t* dst, const uint8_t* source, const Grid& grid) {
    constexpr int kLine = 64;
    const size_t run = grid.run;
    // The next row is fetched meanwhile. A lone row is a tile, whose source Lookahead sees to.
    const int64_t dst_ahead = grid.shape[1] > 1 ? grid.dst_stride[1] : run;
    const int64_t source_ahead = grid.shape[1] > 1 ? grid.source_stride[1] : 0;
    ForEachRun(dst, source, grid, [=](uint8_t* to, const uint8_t* from) {
        if (to < from + run && from < to + run) return void(std::memmove(to, from, run));
        for (size_t done = 0; done < run - kLine; done += kLine) {
            __builtin_prefetch(from + source_ahead + done, 0, 2);
            __builtin_prefetch(to + dst_ahead + done, 0, 2);
            Move<kLine>(to + done, from + done);
        }
        Move<kLine>(to + run - kLine, from + run - kLine);
    });
}

// Each row of dst repeats one element, and has at least kPiece bytes.
template <class T, int kPiece>
void FillRows(uint8_t* dst, const uint8_t* source, const Grid& given) {
    const Grid grid = given;
    const int64_t last = grid.shape[1] * sizeof(T) - kPiece;
    for (int64_t i = 0; i < grid.shape[0]; ++i) {
        const auto piece = Vector<T, kPiece / sizeof(T)>{} + Read<T>(source + i * grid.source_stride[0]);
        uint8_t* to = dst + i * grid.dst_stride[0];
        for (int64_t done = 0; done < last; done += kPiece) Write(to + done, piece);
        Write(to + last, piece);
    }
}

template <class T>
CopyKernel ElementCopier(const Grid& grid) {
    const int64_t bytes = grid.shape[1] * sizeof(T);
    if (grid.source_stride[1] != 0 || grid.dst_stride[1] != sizeof(T) || bytes < 8)
        return CopyRuns<sizeof(T)>;
    return bytes >= kVectorBytes ? FillRows<T, kVectorBytes> : bytes >= 16 ? FillRows<T, 16> : FillRows<T, 8>;
}

CopyKernel Copier(const Grid& grid) {
    switch (grid.run) {
        case 1:
            return ElementCopier<uint8_t>(grid);
        case 2:
            return ElementCopier<uint16_t>(grid);
        case 4:
            return ElementCopier<uint32_t>(grid);
        case 8:
            return ElementCopier<uint64_t>(grid);
        case 16:
            return CopyRuns<16>;
        case 32:
            return CopyRuns<32>;
        case 64:
            return CopyRuns<64>;
    }
    if (grid.run > 1024) return CopyLongRuns;
    if (grid.run > kVectorBytes) return CopyPieces<kVectorBytes>;
    return grid.run > 16 ? CopyPieces<16> : grid.run > 4 ? CopyPieces<4> : CopyPieces<2>;
}

// Lane i of the result is lane Pick::From(i) of a and b joined.
template <class Pick, class T, int kCount, size_t... kIndex>
ASCSIM_INLINE Vector<T, kCount> Shuffle(Vector<T, kCount> a, Vector<T, kCount> b,
                                        std::index_sequence<kIndex...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Pick::From(kIndex, kCount)...);
#else
    return __builtin_shuffle(a, b, Vector<T, kCount>{Pick::From(kIndex, kCount)...});
#endif
}

template <int kHalf>
struct Zipped {
    static constexpr int From(int lane, int count) { return kHalf * count / 2 + lane / 2 + lane % 2 * count; }
};

template <int kParity>
struct Unzipped {
    static constexpr int From(int lane, int) { return 2 * lane + kParity; }
};

template <class T, int kSide>
ASCSIM_INLINE void TransposeSquare(uint8_t* dst, int64_t dst_pitch, const uint8_t* source,
                                   int64_t source_pitch) {
    constexpr auto kAll = std::make_index_sequence<kSide>();
    Vector<T, kSide> rows[kSide], next[kSide];
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) rows[i] = Read<Vector<T, kSide>>(source + i * source_pitch);
    // A perfect shuffle rotates each element's index by one bit; log2(kSide) of them swap row and column.
    constexpr int kRounds = __builtin_ctz(kSide);
#pragma GCC unroll 4
    for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 8
        for (int i = 0; i < kSide / 2; ++i) {
            next[2 * i] = Shuffle<Zipped<0>, T, kSide>(rows[i], rows[i + kSide / 2], kAll);
            next[2 * i + 1] = Shuffle<Zipped<1>, T, kSide>(rows[i], rows[i + kSide / 2], kAll);
        }
#pragma GCC unroll 16
        for (int i = 0; i < kSide; ++i) rows[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) Write(dst + i * dst_pitch, rows[i]);
}

template <class T>
void TransposeElements(uint8_t* dst, const uint8_t* source, const Grid& given) {
    constexpr int kSide = 16 / sizeof(T);
    const Grid grid = given;
    const int across = grid.dst_stride[0] == sizeof(T);  // the axis that steps between rows of dst
    const int64_t dst_pitch = grid.dst_stride[across], source_pitch = grid.source_stride[1 - across];
    // A ragged edge is met by a square that overlaps the one before it.
    const int64_t last[] = {grid.shape[0] - kSide, grid.shape[1] - kSide};
    for (int64_t next_i = 0; next_i < grid.shape[0]; next_i += kSide) {
        for (int64_t next_j = 0; next_j < grid.shape[1]; next_j += kSide) {
            const int64_t i = next_i < last[0] ? next_i : last[0], j = next_j < last[1] ? next_j : last[1];
            TransposeSquare<T, kSide>(dst + i * grid.dst_stride[0] + j * grid.dst_stride[1], dst_pitch,
                                      source + i * grid.source_stride[0] + j * grid.source_stride[1],
                                      source_pitch);
        }
    }
}

// Between ND and NZ. A few rows at a time touch whole cache lines on both sides, yet stay within a cache set
// when the pitch is a power of two. Rows are too short for the hardware to prefetch the next.
template <int kRun>
void TransposeRuns(uint8_t* dst, const uint8_t* source, const Grid& given) {
    constexpr int kBand = 4, kAhead = 8;
    const Grid grid = given;
    const bool source_is_nd = grid.source_stride[1] == kRun;
    const int64_t nd_pitch = source_is_nd ? grid.source_stride[0] : grid.dst_stride[0];
    for (int64_t next = 0; next < grid.shape[0]; next += kBand) {
        const int64_t i = next + kBand <= grid.shape[0] ? next : grid.shape[0] - kBand;
        uint8_t* to = dst + i * grid.dst_stride[0];
        const uint8_t* from = source + i * grid.source_stride[0];
        const uint8_t* ahead =
            (source_is_nd ? from : to) + (i + kAhead < grid.shape[0] ? kAhead * nd_pitch : 0);
        for (int64_t j = 0; j < grid.shape[1]; ++j) {
#pragma GCC unroll 4
            for (int row = 0; row < kBand; ++row) {
                __builtin_prefetch(ahead + row * nd_pitch + j * kRun, 0, 2);
                Move<kRun>(to + row * grid.dst_stride[0], from + row * grid.source_stride[0]);
            }
            to += grid.dst_stride[1];
            from += grid.source_stride[1];
        }
    }
}

CopyKernel Transposer(const Grid& grid) {
    const int64_t shorter = grid.shape[0] < grid.shape[1] ? grid.shape[0] : grid.shape[1];
    if (grid.run == 1 && shorter >= 16) return TransposeElements<uint8_t>;
    if (grid.run == 2 && shorter >= 8) return TransposeElements<uint16_t>;
    if (grid.run == 4 && shorter >= 4) return TransposeElements<uint32_t>;
    if (grid.run == 32 && grid.shape[0] >= 4) return TransposeRuns<32>;
    if (grid.run == 64 && grid.shape[0] >= 4) return TransposeRuns<64>;
    return nullptr;
}

template <class T>
void Unzip(uint8_t* even, uint8_t* odd, const uint8_t* pairs, int64_t count) {
    constexpr int kCount = kVectorBytes / sizeof(T) < kGranule ? kVectorBytes / sizeof(T) : kGranule;
    constexpr auto kAll = std::make_index_sequence<kCount>();
    using V = Vector<T, kCount>;
    for (size_t done = 0; done < count * sizeof(T); done += sizeof(V)) {
        const V a = Read<V>(pairs + 2 * done), b = Read<V>(pairs + 2 * done + sizeof(V));
        Write(even + done, Shuffle<Unzipped<0>, T, kCount>(a, b, kAll));
        Write(odd + done, Shuffle<Unzipped<1>, T, kCount>(a, b, kAll));
    }
}

}  // namespace

void InstallCopies(Kernels& kernels) {
    kernels.copier = Copier;
    kernels.transposer = Transposer;
    kernels.unzip[1] = Unzip<uint8_t>;
    kernels.unzip[2] = Unzip<uint16_t>;
    kernels.unzip[4] = Unzip<uint32_t>;
    kernels.unzip[8] = Unzip<uint64_t>;
}

}  // namespace ascsim::microops::ASCSIM_SET

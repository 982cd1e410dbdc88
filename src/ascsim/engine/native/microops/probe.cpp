// Lets tests and benchmarks call a micro-op on a chosen instruction set. Not for use during a launch.
#include "kernels.h"

namespace ascsim::microops {

enum class Probe : int32_t { kMap, kReduce, kGather, kScatter, kMatmul };

// `views` are in the order of the micro-op's parameters; a table is a view too, and so is Matmul's `start`,
// with null data for none. `argument` is the function, the reduction or the depth. Returns the status, or -1
// if this CPU lacks the instruction set.
extern "C" __attribute__((visibility("default"))) int ascsim_probe_microop(const char* instruction_set,
                                                                           Probe probe, int64_t argument,
                                                                           const Mode* mode,
                                                                           const View* views,
                                                                           int64_t repeats) {
    const Kernels* const usual = active_kernels;
    const Kernels* const chosen = KernelsFor(instruction_set);
    if (!chosen) return -1;
    active_kernels = chosen;
    Status status = Status::kNoSuchOp;
    while (repeats-- > 0) {
        switch (probe) {
            case Probe::kMap:
                status = Map(static_cast<Function>(argument), *mode, views[0], views + 1);
                break;
            case Probe::kReduce:
                status = Reduce(static_cast<Reduction>(argument), *mode, views[0], views[1]);
                break;
            case Probe::kGather:
                status = Gather(views[0], views[1].data, views[2]);
                break;
            case Probe::kScatter:
                status = Scatter(views[0].data, views[1], views[2]);
                break;
            case Probe::kMatmul:
                status = Matmul(*mode, views[0], views[1], views[2], views[3].data ? &views[3] : nullptr,
                                argument);
        }
    }
    active_kernels = usual;
    return static_cast<int>(status);
}

}  // namespace ascsim::microops

// Picks the instruction set when the library loads. ASCSIM_MICROOPS forces one.
#include <cstdio>
#include <cstdlib>
#include <iterator>

#include "host.h"

namespace ascsim::microops {
namespace {

const Kernels* Choose() {
    const char* forced = std::getenv("ASCSIM_MICROOPS");
    if (forced && *forced) {
        if (const Kernels* kernels = KernelsFor(forced)) return kernels;
    }
    const char* best = nullptr;
    for (const InstructionSet& set : kInstructionSets) {
        if (set.available()) best = set.name;
    }
    if (forced && *forced) {
        std::fprintf(stderr, "ascsim: ASCSIM_MICROOPS=%s is not an instruction set of this CPU; using %s\n",
                     forced, best);
    }
    return KernelsFor(best);
}

}  // namespace

const Kernels* KernelsFor(const char* instruction_set) {
    static Kernels tables[std::size(kInstructionSets)];
    for (size_t i = 0; i < std::size(kInstructionSets); ++i) {
        const InstructionSet& set = kInstructionSets[i];
        if (std::strcmp(set.name, instruction_set) != 0) continue;
        if (!tables[i].copier) {
            if (!set.available()) return nullptr;
            InstallScalarFunctions(tables[i]);
            set.install(tables[i]);
        }
        return &tables[i];
    }
    return nullptr;
}

const Kernels* active_kernels = Choose();

}  // namespace ascsim::microops

// Prints a tiling's fields for each nine numbers: cores, M, N, K, type, C's position, baseM, baseN,
// and 1 to split K or 2 for MX.
#include <cstdlib>

#include "tiling/tiling_api.h"
using namespace matmul_tiling;

int main(int count, char** words) {
    for (char** word = words + 1; word < words + count; word += 9) {
        int v[9];
        for (int i = 0; i < 9; ++i) v[i] = std::atoi(word[i]);
        MultiCoreMatmulTiling api(*platform_ascendc::PlatformAscendCManager::GetInstance());
        api.SetDim(v[0]);
        api.SetShape(v[1], v[2], v[3]);
        api.SetOrgShape(v[1], v[2], v[3]);
        api.SetAType(TPosition::GM, CubeFormat::ND, DataType(v[4]));
        api.SetBType(TPosition::GM, CubeFormat::ND, DataType(v[4]));
        api.SetCType(TPosition(v[5]), CubeFormat::ND, DataType::DT_FLOAT);
        api.SetFixSplit(v[6], v[7]);
        api.EnableMultiCoreSplitK(v[8] == 1);
        if (v[8] == 2) api.SetMadType(MatrixMadType::MXMODE);
        api.EnableBias(true);
        optiling::TCubeTiling tiling;
        int32_t fields[50];
        std::printf("%d", int(api.GetTiling(tiling)));
        tiling.SaveToBuffer(fields, sizeof fields);
        for (int i = 0; i < 49; ++i) std::printf(" %d", fields[i]);
        std::printf("\n");
    }
}

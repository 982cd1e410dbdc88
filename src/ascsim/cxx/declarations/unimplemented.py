"""Functions of Ascend C that we know by name only. A call compiles, and is `unsupported` if it is reached.

A name that `isa` implements is passed over, so nothing has to be taken off these lists.
"""

from collections.abc import Collection, Iterator

from ascsim.cxx.declarations.spelling import INLINE, Entry, scoped, short
from ascsim.isa.target import ARCH_950

_BASIC = """
    Abs AbsSub Add AddDeqRelu AddRelu AddReluCast Adds And Ands AtomicAdd AtomicCas AtomicExch AtomicMax
    AtomicMin Axpy BilinearInterpolation BlockReduceMax BlockReduceMin BlockReduceSum Brcb BroadCastVecToMM
    Cast CastDeq CastDequant CheckLocalMemoryIA ClearSpr Compare CompareScalar Compares Conv2D Copy
    CreateVecIndex DataCachePreload DataCopy DataCopyL1ToUB DataCopyPad DeInterleave DisableDmaAtomic Div Divs
    Duplicate Exp ExpSub Extract Fill Fixpipe FusedAbsSub FusedExpSub FusedMulAdd
    FusedMulAddRelu FusedMulsCast Gather Gatherb Gemm GetAccVal GetCmpMask GetConv2dTiling
    GetCtrlSpr GetGemmTiling GetHcclContext GetICachePreloadStatus GetProgramCounter
    GetReduceRepeatSumSpr GetSaturationFlag
    GetSaturationStrategy GetScalarCacheMode GetSortLen GetSortOffset GetSpr GetSsbufBaseAddr
    GetSystemCycle ICachePreLoad InitConstValue InitOutput InitSocState Interleave
    LeakyRelu Ln Load3DSetFMatrixCal LoadData LoadDataUnzip LoadDataWithSparse LoadDataWithStride
    LoadDataWithTranspose LoadImageToLocal LoadUnzipIndex Max Maxs MetricsProfStart MetricsProfStop Min Mins
    Mmad MmadMx MmadWithSparse MrgSort MrgSort4 Mul MulAddDst MulAddRelu MulCast Mull Muls MulsCast NdDmaDci
    Neg Nop Not Or Ors PairReduceSum Prelu ProposalConcat ProposalExtract Reciprocal ReduceMax
    ReduceMin ReduceSum Relu RepeatReduceSum ResetCtrlSpr ResetLoopModePara
    ResetMask RpSort16 Rsqrt Scatter Select SetAippFunctions SetAtomicAdd SetAtomicMax SetAtomicMin
    SetAtomicNone SetAtomicType SetCmpMask SetCtrlSpr SetDeqScale SetFixPipeAddr SetFixPipeClipRelu
    SetFixPipeConfig SetFixpipeNz2ndFlag SetFixpipePreQuantFlag SetFmatrix SetHF32Mode SetHF32TransMode
    SetHcclContext SetLoadDataBoundary SetLoadDataPaddingValue SetLoadDataRepeat SetLoadDataRepeatWithStride
    SetLoopModePara SetMMColumnMajor SetMMLayoutTransform SetMMRowMajor SetMaskCount SetMaskNorm
    SetNextTaskStart SetPadValue SetSaturationFlag SetSaturationStrategy SetScalarCacheMode
    SetStoreAtomicConfig SetSyncBaseAddr SetVectorMask ShiftLeft ShiftRight Sort Sort32 Sqrt Sub SubRelu
    SubReluCast Subs TransDataTo5HD Transpose Truncate VectorPadding WaitPreTaskEnd WholeReduceMax
    WholeReduceMin WholeReduceSum Async CreateCubeResGroup GetArchVersion MarkStamp PrintTimeStamp
"""
_HIGH_LEVEL = """
    Acos Acosh AdjustSoftMaxRes AntiQuantize Arange ArithProgression AscendAntiQuant AscendDequant AscendQuant
    Asin Asinh Atan Atanh BatchNorm BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BroadCast Broadcast Ceil Clamp
    ClampMax ClampMin ConfusionTranspose Cos Cosh CumSum DeepNorm Dequantize Digamma DropOut Erf Erfc
    FasterGelu FasterGeluV2 Floor Fma Fmod Frac GeGLU Gelu GetBroadcastTilingInfo GroupNorm Hypot
    InitGlobalMemory IsFinite IsInf IsNan LayerNorm LayerNormGrad LayerNormGradBeta Lgamma Log Log10 Log2
    LogSoftMax LogicalAnd LogicalAnds LogicalNot LogicalOr LogicalOrs LogicalXor Mean Normalize Pad
    PhiloxRandom Power Quantize ReGlu ReduceAll ReduceAny ReduceMean ReduceProd ReduceXorSum Rint RmsNorm
    Round SelectWithBytesMask Sigmoid Sign Silu SimpleSoftMax Sin SinCos Sinh SoftMax SoftmaxFlash
    SoftmaxFlashV2 SoftmaxFlashV3 SoftmaxGrad SoftmaxGradFront Sum SwiGLU Swish Tan Tanh TopK TransData Trunc
    UnPad WelfordFinalize WelfordUpdate Where Xor
"""
_REGISTER = """
    Abs AbsSub Add AddC Adds And Arange Axpy Cast ClearSpr Compare CompareScalar Compares Copy CreateAddrReg
    CreateMask DataCopy DataCopyGather DataCopyScatter DataCopyUnAlign DataCopyUnAlignPost DataCopyUnAlignPre
    DeInterleave Div Duplicate Exp ExpSub FusedExpSub Gather GatherB GatherMask Histograms Interleave
    LeakyRelu Ln Load LoadAlign LoadUnAlign LoadUnAlignPre LocalMemBar Log Log10 Log2 MaskAnd MaskDeInterleave
    MaskGenWithRegTensor MaskInterleave MaskNot MaskOr Max Maxs Min Mins Move MoveMask Mul MulAddDst MulDstAdd
    Mula Mull Muls MulsCast Neg Not Or Pack PairReduceElem PairReduceSum Prelu Reduce ReduceDataBlock
    ReduceMax ReduceMaxWithDataBlock ReduceMin ReduceSum ReduceSumWithDataBlock Relu Scatter Select ShiftLeft
    ShiftLefts ShiftRight ShiftRights Sqrt Squeeze Store StoreAlign StoreUnAlign StoreUnAlignPost Sub SubC
    Truncate UnPack Unsqueeze UpdateMask Xor
"""
_INTRINSIC = """
    copy_cbuf_to_bt copy_cbuf_to_fbuf copy_cbuf_to_gm copy_gm_to_cbuf copy_gm_to_cbuf_multi_nd2nz_b16
    copy_gm_to_cbuf_multi_nd2nz_b32s copy_gm_to_cbuf_multi_nd2nz_b8 copy_gm_to_ubuf copy_gm_to_ubuf_align_b16
    copy_gm_to_ubuf_align_b32 copy_gm_to_ubuf_align_b8 copy_matrix_cc_to_gm copy_ubuf_to_gm
    copy_ubuf_to_gm_align_b16 copy_ubuf_to_gm_align_b32 copy_ubuf_to_gm_align_b8 copy_ubuf_to_ubuf
    create_cbuf_matrix dcci dsb get_ctrl load_cbuf_to_ca load_cbuf_to_ca_mx load_cbuf_to_ca_s4 load_cbuf_to_cb
    load_cbuf_to_cb_mx load_cbuf_to_cb_s4 load_cbuf_to_cb_transpose mem_bar set_atomic_none set_ctrl
    set_ffts_base_addr set_mask_count set_mask_norm set_nd_para set_padding set_vector_mask vabs vadd vadds
    vbrcb vcadd vcgadd vcgmax vcmax vconv_f162f32 vconv_f322f16 vdiv vector_dup vexp vln vmax vmin vmul vmuls
    vsqrt vstas vsub asc_dump_reg
    asc_mark_stamp asc_prof_start asc_prof_stop asc_time_stamp
"""
_SIMT = """
    AtomicAdd GetThreadIdx GetThreadNum Popc ThreadBarrier UintDiv VF_CALL WarpShflSync
"""
_SIMT_INTRINSIC = """
    asc_ballot asc_reduce_add asc_shfl asc_shfl_down asc_shfl_up asc_syncthreads asc_threadfence laneid
    lanemask_eq lanemask_lt
"""
_NOT_YET = "is not implemented in ascsim"
_NO_SIMT = "belongs to SIMT, which ascsim does not simulate"
_EVERYWHERE = (("", _BASIC + _HIGH_LEVEL, _NOT_YET), ("::", _INTRINSIC, _NOT_YET))
_ON_950 = (("Reg::", _REGISTER, _NOT_YET), ("Simt::", _SIMT, _NO_SIMT), ("::", _SIMT_INTRINSIC, _NO_SIMT))

_ANY = "ascsim_any"
# No template takes both types and values in any order, so there is one for each order that Ascend C uses.
_VALUES = (
    "auto, auto...",
    "const auto& C, auto...",
    "auto, const auto& C, auto...",
    "auto, auto, const auto& C",
)
_HEADS = (
    "typename...",
    "auto, typename, typename = void, auto...",
    "typename, auto, typename",
    *("typename, " * types + values for types in range(4) for values in _VALUES),
)
_IF_STRUCT = ", ::std::enable_if_t<::std::is_class_v<::std::remove_reference_t<decltype(C)>>>* = nullptr"


def _catch_all(name: str, reason: str) -> str:
    body = f'{{ ascsim_fail("unsupported", "{name.removeprefix("::")} {reason}"); }}'
    # Each argument converts, so any other function of this name is the better match.
    function = f"{INLINE} {_ANY} {short(name)}({', '.join([f'{_ANY}={{}}'] * 16)}) {body}"
    return "\n".join(f"template <{head}{_IF_STRUCT * ('&' in head)}> {function}" for head in _HEADS)


def missing(implemented: Collection[str], arch: int = ARCH_950) -> dict[str, str]:
    """Each known name that is not implemented, with the rest of its finding's message."""
    groups = _EVERYWHERE + _ON_950 if arch == ARCH_950 else _EVERYWHERE
    known = {prefix + name: reason for prefix, names, reason in groups for name in names.split()}
    return {name: reason for name, reason in known.items() if name not in implemented}


def declare(implemented: Collection[str], arch: int) -> Iterator[Entry]:
    for name, reason in missing(implemented, arch).items():
        yield scoped(name, _catch_all(name, reason))

"""What a tensor may say about itself, besides where it is."""

from enum import IntEnum

from ascsim.isa.signature import export


@export
class CacheMode(IntEnum):
    CACHE_MODE_DISABLE = 0
    CACHE_MODE_NORMAL = 1
    CACHE_MODE_LAST = 2
    CACHE_MODE_PERSISTENT = 4


@export
class CacheRwMode(IntEnum):
    READ = 1
    WRITE = 2
    RW = 3


@export
class DataFormat(IntEnum):
    ND = 0
    NZ = 1
    NCHW = 2
    NC1HWC0 = 3
    NHWC = 4
    NCDHW = 5
    NDC1HWC0 = 6
    FRACTAL_Z_3D = 7

"""The C API (`c_api/asc_simd.h`): the same instructions, called with pointers and plain numbers."""

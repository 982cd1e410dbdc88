"""The 950's register API. `cxx/include/ascsim/device/reg/` wraps these instructions in the vendor's signatures."""

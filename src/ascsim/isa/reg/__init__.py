"""The 950's register API. `cxx/include/ascsim/device/reg/` gives it the vendor's signatures."""

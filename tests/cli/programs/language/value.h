constexpr int kValue = 3;

struct Tiling {
    int factor;
};

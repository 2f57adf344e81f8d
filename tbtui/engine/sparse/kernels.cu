// The sparse routines that CuPy has no library call for. One source for HIP and CUDA, with no warp intrinsics.
// Indices start at 0, dense matrices are WIDTH wide and lie row by row, and beta is 0 where it is not given.

#define KERNEL extern "C" __global__ void
#define IN(type, name) const type* __restrict__ name

// Each kernel has a thread for each of its `count` items.
#define ITEM(name)                                                              \
    const long long name = blockIdx.x * (long long)blockDim.x + threadIdx.x; \
    if (name >= count) return

KERNEL scale(long long count, double beta, double* y) {
    ITEM(i);
    y[i] *= beta;
}

KERNEL axpyi(long long count, double alpha, IN(double, x), IN(int, at), double* y) {
    ITEM(i);
    y[at[i]] += alpha * x[i];
}

KERNEL roti(long long count, double c, double s, double* x, IN(int, at), double* y) {
    ITEM(i);
    const int place = at[i];
    const double own = x[i], met = y[place];
    x[i] = c * own + s * met;
    y[place] = c * met - s * own;
}

// `a` lies column by column. An item is a row.
KERNEL gemvi(long long count, double alpha, IN(double, a), int nnz, IN(double, x), IN(int, at), double* y) {
    ITEM(row);
    double sum = 0;
    for (int k = 0; k < nnz; ++k) sum += a[at[k] * count + row] * x[k];
    y[row] = alpha * sum;
}

// An item is one column of a row of blocks, so neighbouring threads read neighbouring entries of x.
KERNEL gebsrmm(long long count, double alpha, IN(int, starts), IN(int, columns), IN(double, blocks), IN(double, x),
               double* y) {
    ITEM(item);
    const long long row = item / WIDTH, column = item % WIDTH;
    double sums[HIGH] = {};
    for (long long block = starts[row]; block < starts[row + 1]; ++block)
        for (int j = 0; j < WIDE; ++j) {
            const double factor = x[((long long)columns[block] * WIDE + j) * WIDTH + column];
            for (int i = 0; i < HIGH; ++i) sums[i] += blocks[(block * HIGH + i) * WIDE + j] * factor;
        }
    for (int i = 0; i < HIGH; ++i) y[(row * HIGH + i) * WIDTH + column] = alpha * sums[i];
}

// An item is one of a row's LANES, which take its entries in turn.
KERNEL sddmm(long long count, double alpha, IN(double2, left), IN(double2, right), IN(int, starts), IN(int, columns),
             double* values) {
    ITEM(item);
    const long long row = item / LANES;
    for (long long entry = starts[row] + item % LANES; entry < starts[row + 1]; entry += LANES) {
        double sum = 0;
        for (int k = 0; k < WIDTH / 2; ++k) {
            const double2 a = left[row * (WIDTH / 2) + k], b = right[(long long)columns[entry] * (WIDTH / 2) + k];
            sum += a.x * b.x + a.y * b.y;
        }
        values[entry] = alpha * sum;
    }
}

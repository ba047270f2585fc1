/* A sparse product in sliced ELLPACK form. Neighbouring threads have neighbouring rows, whose entries are interleaved. */
#define LANES 8
struct slice {
	long column, value;
	int width;
	char banded, uniform;
};

INLINE double element(const void *p, long i, long single) { return single ? ((const float *)p)[i] : ((const double *)p)[i]; }

#define PARAMETERS \
	long rows, const struct slice *slices, const int *columns, const double *values, const void *x, long single_x, void *y, long single_y, long add
#define ARGUMENTS rows, slices, columns, values, x, single_x, y, single_y, add

INLINE void multiply_row(long row, PARAMETERS) {
	const struct slice s = slices[row / LANES];
	const int lane = row % LANES;
	const int *column = columns + s.column + (s.banded ? 0 : lane);
	const double *value = values + s.value + (s.uniform ? 0 : lane);
	double sum = 0;
	for (int n = 0; n < s.width; n++, column += s.banded ? 1 : LANES, value += s.uniform ? 1 : LANES)
		sum += *value * element(x, *column + (s.banded ? lane : 0), single_x);
	if (add) sum += element(y, row, single_y);
	if (single_y) ((float *)y)[row] = sum;
	else ((double *)y)[row] = sum;
}

#ifdef THREADS
static __global__ void multiply(PARAMETERS) { EACH_OF(rows) multiply_row(n, ARGUMENTS); }
#endif

EXPORT ripple_multiply(PARAMETERS) {
#ifdef THREADS
	multiply<<<BLOCKS(rows), THREADS>>>(ARGUMENTS);
#else
#pragma omp target teams distribute parallel for is_device_ptr(slices, columns, values, x, y)
	for (long n = 0; n < rows; n++) multiply_row(n, ARGUMENTS);
#endif
	return LAUNCH_STATUS();
}

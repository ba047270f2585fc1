/* The kernels that every program needs. They count in words of 4 bytes, so they serve both precisions. */
typedef unsigned word;

INLINE void move(long n, word *field, word *packed, long rows, long width, long plane, long row, long outward) {
	word *const node = field + n / width / rows * plane + n / width % rows * row + n % width;
	if (outward) packed[n] = *node;
	else *node = packed[n];
}

#ifdef THREADS
#define EACH_OF(count) for (long n = (long)blockIdx.x * THREADS + threadIdx.x; n < count; n += (long)gridDim.x * THREADS)
#define BLOCKS(count) (unsigned)(count / THREADS < 65535 ? count / THREADS + 1 : 65535)
static __global__ void pack(long words, word *field, word *packed, long rows, long width, long plane, long row, long outward) {
	EACH_OF(words) move(n, field, packed, rows, width, plane, row, outward);
}
static __global__ void zero(long words, word *p) { EACH_OF(words) p[n] = 0; }
#endif

EXPORT ripple_pack(long words, word *field, word *packed, long rows, long width, long plane, long row, long outward) {
#ifdef THREADS
	pack<<<BLOCKS(words), THREADS>>>(words, field, packed, rows, width, plane, row, outward);
#else
#pragma omp target teams distribute parallel for is_device_ptr(field, packed)
	for (long n = 0; n < words; n++) move(n, field, packed, rows, width, plane, row, outward);
#endif
	return LAUNCH_STATUS();
}

EXPORT ripple_zero(long words, word *p) {
#ifdef THREADS
	zero<<<BLOCKS(words), THREADS>>>(words, p);
#else
#pragma omp target teams distribute parallel for is_device_ptr(p)
	for (long n = 0; n < words; n++) p[n] = 0;
#endif
	return LAUNCH_STATUS();
}

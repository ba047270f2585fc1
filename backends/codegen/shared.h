/* What all dialects share. */
INLINE double noise(long seed, double i, double j, double k) {
	const long words[] = {seed, (long)i, (long)j, (long)k};
	unsigned long h = 0;
	UNROLLED
	for (int n = 0; n < 4; n++) {
		h += words[n] + 0x9e3779b97f4a7c15ul;
		h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9ul;
		h = (h ^ h >> 27) * 0x94d049bb133111ebul;
		h ^= h >> 31;
	}
	return (long)(h >> 40) * 0x1p-24;
}

struct site {
	long node[3], point;
	double weight;
};

struct box {
	long lo[3], hi[3];
};

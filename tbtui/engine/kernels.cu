// One source for HIP and CUDA. It includes no header, so both run-time compilers take it as it is.
// The names in capitals come from the compiler's options (see kernels.py).

typedef unsigned int u32;
typedef unsigned long long u64;

// What one access moves.
#if defined(__HIP__)
// The non-temporal builtins take clang's own vectors, not HIP's uint4.
typedef u32 Pack __attribute__((ext_vector_type(WORDS)));
__device__ inline u64 now() { return wall_clock64(); }
__device__ inline Pack stream_in(const Pack* from) { return __builtin_nontemporal_load(from); }
__device__ inline void stream_out(Pack* to, Pack value) { __builtin_nontemporal_store(value, to); }
#if defined(__gfx90a__)
// MI200 keeps another GPU's default memory in its own L2, and no access can ask to pass that.
__device__ inline u32 peek(const u32* flag) { return __atomic_load_n(flag, __ATOMIC_ACQUIRE); }
__device__ inline void poke(u32* flag, u32 value) {
    __atomic_store_n(flag, value, __ATOMIC_RELAXED);
    __threadfence_system();
}
#else
__device__ inline u32 peek(const u32* flag) { return __atomic_load_n(flag, __ATOMIC_RELAXED); }
__device__ inline void poke(u32* flag, u32 value) { __atomic_store_n(flag, value, __ATOMIC_RELAXED); }
#endif
#else
#define JOIN(a, b) a##b
#define VECTOR(words) JOIN(uint, words)
#if WORDS == 1
typedef u32 Pack;
#else
typedef VECTOR(WORDS) Pack;
#endif
__device__ inline u64 now() {
    u64 ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns) : : "memory");
    return ns;
}
__device__ inline Pack stream_in(const Pack* from) { return __ldcs(from); }
__device__ inline void stream_out(Pack* to, Pack value) { __stcs(to, value); }
__device__ inline u32 peek(const u32* flag) { return *(const volatile u32*)flag; }
__device__ inline void poke(u32* flag, u32 value) { *(volatile u32*)flag = value; }
#endif

union Words {
    Pack pack;
    u32 word[WORDS];
};

__device__ inline Pack load(const Pack* from) { return TEMPORAL & 1 ? stream_in(from) : *from; }
__device__ inline void store(Pack* to, Pack value) {
    if (TEMPORAL & 2) stream_out(to, value);
    else *to = value;
}

#define UNROLLED(i, count) _Pragma("unroll") for (u32 i = 0; i < count; i++)
#define EACH_HELD(i) UNROLLED(i, UNROLL) if (threadIdx.x + i * THREADS < count)

// Addresses are offsets from a kernel argument. That tells the compilers that they lie in global memory,
// which a pointer read from a table does not. They are those of the first whole pack.
struct Copy {
    u64 src, dst, packs;
    // Words before the first pack and after the last.
    u32 head, tail;
    // `ends` has the offsets of all sources and then of all destinations, from `first_end` on.
    u32 sources, destinations, first_end;
    // Written where there is no source.
    u32 constant;
    // A turn is a tile, and there are several for each if the copy is repeated.
    u32 blocks, tile_packs, tiles, turns, claimed, unused;
};

// A launch holds all of a GPU's copies: blockIdx.x is the copy, and blockIdx.y one of its blocks.
// A block claims its next tile as it goes, so the fast ones do more and all end together.
// SOURCES and DESTINATIONS are what all of them have, or -1, so that no shape pays registers for another.
extern "C" __global__ void __launch_bounds__(THREADS) copy(Copy* copies, char* base, u64* stamps, const u64* ends) {
    const u64 start = now();
    const Copy job = copies[blockIdx.x];
    if (blockIdx.y >= job.blocks) return;
    const u32 sources = SOURCES < 0 ? job.sources : SOURCES;
    const u32 destinations = DESTINATIONS < 0 ? job.destinations : DESTINATIONS;
    const u64* src = ends + job.first_end;
    const u64* dst = src + sources;
    const u64 second_src = sources > 1 ? src[1] : 0;

    if (blockIdx.y == 0 && threadIdx.x < job.head + job.tail) {
        const long long at = (long long)threadIdx.x - job.head + (threadIdx.x < job.head ? 0 : job.packs * WORDS);
        u32 word = sources ? 0 : job.constant;
        for (u32 s = 0; s < sources; s++) word += ((const u32*)(base + src[s]))[at];
        for (u32 d = 0; d < destinations; d++) ((u32*)(base + dst[d]))[at] = word;
    }

    __shared__ u32 next_turn[2];
    u32 seen = 0;
    for (u32 turn = blockIdx.y, side = 0; turn < job.turns; side ^= 1) {
        // There is one claim a turn, so the counter is back at 0 when the launch ends.
        u32 claim = 0;
        if (threadIdx.x == 0 && job.turns > job.blocks) claim = atomicInc(&copies[blockIdx.x].claimed, job.turns - 1);

        const u64 first = (u64)(turn < job.tiles ? turn : turn % job.tiles) * job.tile_packs;
        const u32 in_tile = job.packs - first < job.tile_packs ? job.packs - first : job.tile_packs;
        char* own = base + (first + threadIdx.x) * sizeof(Pack);
        // A plain copy's tile is one step, and its claim arrives while the loads do.
        // Other shapes would wait for it, so they take many steps for each.
        for (u32 count = in_tile;; count -= THREADS * UNROLL, own += THREADS * UNROLL * sizeof(Pack)) {
            Words held[UNROLL];
            if (sources) {
                EACH_HELD(i) held[i].pack = load((const Pack*)(own + job.src) + i * THREADS);
            } else {
                UNROLLED(i, UNROLL) UNROLLED(w, WORDS) held[i].word[w] = job.constant;
            }
            for (u32 s = 1; s < sources; s++) {
                const Pack* from = (const Pack*)(own + (s == 1 ? second_src : src[s]));
                Words more[UNROLL];
                EACH_HELD(i) more[i].pack = load(from + i * THREADS);
                EACH_HELD(i) UNROLLED(w, WORDS) held[i].word[w] += more[i].word[w];
            }
            const bool is_last = (SOURCES == 1 && DESTINATIONS == 1) || count <= THREADS * UNROLL;
            if (is_last) {
                if (threadIdx.x == 0) next_turn[side] = job.blocks + claim;
                __syncthreads();
            }
            for (u32 d = 0; d < destinations; d++) {
                Pack* to = (Pack*)(own + (d ? dst[d] : job.dst));
                EACH_HELD(i) store(to + i * THREADS, held[i].pack);
            }
            if (!destinations) {
                EACH_HELD(i) UNROLLED(w, WORDS) seen ^= held[i].word[w];
            }
            if (is_last) break;
        }
        turn = next_turn[side];
    }
    // The compiler would drop loads that lead to nothing.
    if (!destinations && seen == job.constant) copies[blockIdx.x].unused = seen;

    __syncthreads();
    if (threadIdx.x == 0) {
        // Without the fence the clock would stop while stores are still on their way.
        __threadfence_system();
        const u64 stop = now();
        u64* stamp = stamps + 2 * ((u64)blockIdx.x * gridDim.y + blockIdx.y);
        stamp[0] = start;
        stamp[1] = stop;
    }
}

struct Side {
    u64 written, polled;
    u32 laps, serves;
};

__device__ inline bool answered(const u32* flag, u32 value, u64 patience) {
    // The clock is slow to read, and a lap that is on time never reads it.
    for (u64 spins = 1, since = 0; peek(flag) != value; spins++) {
        if (spins % 4096) continue;
        if (!since) since = now();
        if (now() - since > patience) return false;
    }
    return true;
}

// A block of one thread is one side of a ping-pong. Flags count on from launch to launch, and are never cleared.
// Lap 0 is untimed, and waits for the partner to start. A side that gets no answer leaves a stop of 0.
extern "C" __global__ void ping_pong(const Side* sides, char* base, u64* stamps, u32 launch, u64 patience) {
    const Side side = sides[blockIdx.x];
    u32* written = (u32*)(base + side.written);
    const u32* polled = (const u32*)(base + side.polled);
    u64 start = 0;
    stamps[2 * blockIdx.x + 1] = 0;
    for (u32 lap = 0, value = launch * (side.laps + 1) + 1; lap <= side.laps; lap++, value++) {
        if (lap == 1) start = now();
        if (side.serves) poke(written, value);
        if (!answered(polled, value, patience)) return;
        if (!side.serves) poke(written, value);
    }
    stamps[2 * blockIdx.x + 1] = now();
    stamps[2 * blockIdx.x] = start;
}

// pattern.py's Data.
__device__ inline u32 word_at(u64 index, u32 key, u32 times, const u32* table, u32 table_words) {
    return key + times * (table_words ? table[index % table_words] : (u32)index * PATTERN_STEP + (u32)(index >> 32));
}

#define EACH_WORD(i, words) \
    for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < words; i += (u64)gridDim.x * blockDim.x)

extern "C" __global__ void __launch_bounds__(THREADS)
fill(u32* data, u64 words, u32 key, u32 times, const u32* table, u32 table_words) {
    EACH_WORD(i, words) data[i] = word_at(i, key, times, table, table_words);
}

// result[0] ends as the index of the first wrong word, result[1] as the number of wrong words.
extern "C" __global__ void __launch_bounds__(THREADS)
compare(const u32* data, u64 words, u32 key, u32 times, const u32* table, u32 table_words, u64* result) {
    u64 first = 0, wrong = 0;
    EACH_WORD(i, words) {
        if (data[i] != word_at(i, key, times, table, table_words) && wrong++ == 0) first = i;
    }
    if (wrong) {
        atomicMin(&result[0], first);
        atomicAdd(&result[1], wrong);
    }
}

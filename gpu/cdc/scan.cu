/* The gear scan. A warp marks a span, strip by strip. Each lane hashes its piece of the strip from
 * zero, and then adds what the pieces before it leave over: the hash is linear. */
#include "gpu/cdc/kernels.h"

#include "gpu/cuda/bytes.cuh"
#include "gpu/cuda/warp.cuh"

namespace {

constexpr int THREADS = 256;
constexpr unsigned ALL_LANES = ~0U;
constexpr int PIECE = MARK_STRIP / WARP;
constexpr int SPAN = WARP * MARK_STRIP; /* so each lane holds one strip's summary */
constexpr int AHEAD = 2;                /* strips that are being loaded while others are hashed */
/* With so many copies of the table, no two lanes of half a warp share a bank. */
constexpr int COPIES = 16;

/* Hashes and masks are shifted up until the masks reach the top. Then few bytes get through the
 * sieve, which only looks at the upper word. */
struct shifted_masks {
    int shift;
    uint64_t each[MASK_KINDS];
    uint32_t sieve;
};

shifted_masks shift_masks(const uint64_t *masks) {
    int shift = __builtin_clzll(masks[STRICT] | masks[LOOSE]);
    uint64_t strict = masks[STRICT] << shift, loose = masks[LOOSE] << shift;
    return {shift, {strict, loose}, (uint32_t)((strict & loose) >> 32)};
}

struct piece {
    uint32_t words[PIECE / 4];
};

/* Loads a lane's pieces of so many strips in a row. */
template <int COUNT> __device__ inline void load(readable range, const uint8_t *at, piece *pieces) {
    if (at >= range.first && at + COUNT * MARK_STRIP <= range.limit) {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            uint4 loaded = __ldg((const uint4 *)(at + i * MARK_STRIP));
            pieces[i] = {loaded.x, loaded.y, loaded.z, loaded.w};
        }
    } else {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            load_aligned<1>(range, at + i * MARK_STRIP, pieces[i].words);
        }
    }
}

struct hasher {
    uint32_t table; /* the shared address of this lane's copy */
    int lane;
    uint64_t carry; /* in lane 0, the hash before the strip */

    /* A dot product picks the byte, scales it and adds the address, all in one instruction. */
    __device__ uint64_t look_up(uint32_t word, int byte) const {
        uint32_t address = __dp4a(word, (uint32_t)(COPIES * sizeof(uint64_t)) << 8 * byte, table);
        return *(const uint64_t *)__cvta_shared_to_generic(address);
    }

    /* The whole warp calls this, on strip after strip. */
    __device__ void hash(const piece &piece, uint64_t *hashes) {
        uint64_t end = 0;
        UNROLLED for (int i = 0; i < PIECE; i++) {
            hashes[i] = end = 2 * end + look_up(piece.words[i / 4], i % 4);
        }
        end += carry << PIECE;
        UNROLLED for (int reach = 1; reach * PIECE < GEAR_WINDOW; reach *= 2) {
            uint64_t left_over = __shfl_up_sync(ALL_LANES, end << reach * PIECE, reach);
            end += lane >= reach ? left_over : 0;
        }
        uint64_t passed = __shfl_sync(ALL_LANES, end, lane - 1);
        uint64_t before = lane ? passed : carry;
        carry = lane ? 0 : passed;
        UNROLLED for (int i = 0; i < PIECE; i++) hashes[i] += before << (i + 1);
    }
};

/* Writes a strip's marks, and returns its byte of the summary: a bit for every four lanes. */
__device__ inline uint32_t mark(const uint64_t *hashes, uint64_t mask, uint16_t *strip, int lane) {
    uint32_t marks = 0;
    UNROLLED for (int i = 0; i < PIECE; i++) {
        if (!(hashes[i] & mask))
            marks |= 1 << i;
    }
    strip[lane] = marks;
    uint32_t marked_lanes = __ballot_sync(ALL_LANES, marks);
    return __ballot_sync(ALL_LANES, lane < 8 && (marked_lanes >> 4 * lane & 15));
}

template <int KINDS>
__global__ void __launch_bounds__(THREADS, 3)
    scan(const __grid_constant__ cdc_launch launch, shifted_masks masks) {
    __shared__ uint64_t gear[256 * COPIES];
    for (int i = threadIdx.x; i < 256 * COPIES; i += THREADS)
        gear[i] = launch.rule.gear[i / COPIES] << masks.shift;
    __syncthreads();

    const int lane = threadIdx.x % WARP;
    uint32_t warp = (blockIdx.x * THREADS + threadIdx.x) / WARP, index;
    segment whole = find_segment(
        launch.segments, [=](uint32_t position, uint32_t i) { return position / SPAN + i <= warp; },
        index);
    cdc_segment part = cdc_segment_of(&whole, index);
    readable range = {part.bytes + part.first, part.bytes + part.limit};
    uint32_t first = part.origin / MARK_STRIP + (warp - whole.position / SPAN - index) * WARP;
    int32_t offset = first * MARK_STRIP - part.origin;
    int strips =
        min(WARP, (part.last_cut + launch.rule.lead - offset + MARK_STRIP - 1) / MARK_STRIP);
    if (strips <= 0)
        return;

    const uint8_t *at = part.bytes + offset + lane * PIECE;
    hasher hasher = {(uint32_t)__cvta_generic_to_shared(gear + lane % COPIES), lane, 0};
    piece pieces[AHEAD], coming[AHEAD];
    uint64_t hashes[PIECE];
    load<1>(range, at - MARK_STRIP, pieces);
    load<AHEAD>(range, at, coming);
    hasher.hash(pieces[0], hashes);
    uint32_t summaries[KINDS] = {};
    for (int done = 0; done < strips; done += AHEAD) {
        UNROLLED for (int i = 0; i < AHEAD; i++) pieces[i] = coming[i];
        if (done + AHEAD < strips)
            load<AHEAD>(range, at += AHEAD * MARK_STRIP, coming);
        UNROLLED for (int k = 0; k < AHEAD; k++) {
            hasher.hash(pieces[k], hashes);
            uint32_t least = UINT32_MAX;
            UNROLLED for (uint64_t hash : hashes) {
                least = min(least, (uint32_t)(hash >> 32) & masks.sieve);
            }
            if (__all_sync(ALL_LANES, least) || done + k >= strips)
                continue;
            UNROLLED for (int kind = 0; kind < KINDS; kind++) {
                uint16_t *strip = (uint16_t *)launch.maps[kind].words + (first + done + k) * WARP;
                uint32_t summary = mark(hashes, masks.each[kind], strip, lane);
                if (lane == done + k)
                    summaries[kind] = summary;
            }
        }
    }
    for (int kind = 0; kind < KINDS && lane < strips; kind++)
        ((uint8_t *)launch.maps[kind].summary)[first + lane] = summaries[kind];
}

} // namespace

cudaError_t cdc_launch_scan(const cdc_launch *launch, cudaStream_t stream) {
    uint32_t warps = launch->positions / SPAN + launch->segments.count;
    auto kernel = mask_count(&launch->rule) == 1 ? scan<1> : scan<MASK_KINDS>;
    shifted_masks masks = shift_masks(launch->rule.masks);
    kernel<<<divide_up(warps, THREADS / WARP), THREADS, 0, stream>>>(*launch, masks);
    return cudaGetLastError();
}

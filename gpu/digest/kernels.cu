#include "gpu/digest/kernels.h"

#include "gpu/cuda/bytes.cuh"
#include "gpu/cuda/warp.cuh"
#include "gpu/digest/sha256.cuh"

namespace {

constexpr int THREADS = 128;

struct located_chunk : chunk {
    readable range;
};

__device__ located_chunk locate(const digest_launch &launch, uint32_t index) {
    uint32_t offset;
    segment found = segment_at(launch.segments, launch.chunks.cuts[index], offset);
    return {chunk_at(launch.chunks, index, &found),
            readable_bytes(found.data, found.limit - found.first)};
}

/* Reads blocks from any address with aligned loads, a block ahead, and shifts them into place. */
struct block_reader {
    readable range;
    const uint8_t *at;
    uint32_t skew;
    uint32_t loaded[20];

    __device__ block_reader(readable range, const uint8_t *data)
        : range(range), at(data - (uintptr_t)data % 16), skew((uintptr_t)data % 16) {
        load_aligned<5>(range, at, loaded);
    }

    /* Plain moves would become selections, which take the busy unit. */
    template <int COUNT> __device__ void skip_words(uint32_t *words) const {
        if (skew & 4 * COUNT) {
            UNROLLED for (int i = 0; i < 16 + COUNT; i++) words[i] = HASH_ADD(words[i + COUNT], 0);
        }
    }

    /* `length` is all that is left to read. Bytes from there on are zero. */
    __device__ void read(uint32_t block[16], int length) {
        uint32_t words[20];
        UNROLLED for (int i = 0; i < 20; i++) words[i] = loaded[i];
        skip_words<2>(words);
        skip_words<1>(words);
        UNROLLED for (int i = 0; i < 16; i++) block[i] =
            __funnelshift_r(words[i], words[i + 1], 8 * skew);
        at += HASH_BLOCK;
        UNROLLED for (int i = 0; i < 4; i++) loaded[i] = loaded[16 + i];
        if (length > HASH_BLOCK)
            load_aligned<4>(range, at + 16, loaded + 4);
        if (length < HASH_BLOCK) {
            UNROLLED for (int i = 0; i < 16; i++) block[i] &=
                __funnelshift_lc(~0U, 0, max(0, 8 * length - 32 * i));
        }
    }
};

__device__ void store(digest *to, const digest &value) {
    const uint32_t *w = value.words;
    ((uint4 *)to)[0] = make_uint4(w[0], w[1], w[2], w[3]);
    ((uint4 *)to)[1] = make_uint4(w[4], w[5], w[6], w[7]);
}

__device__ void load(uint32_t *words, const digest *from) {
    UNROLLED for (int i = 0; i < 2; i++) {
        uint4 part = ((const uint4 *)from)[i];
        words[4 * i] = part.x, words[4 * i + 1] = part.y;
        words[4 * i + 2] = part.z, words[4 * i + 3] = part.w;
    }
}

__global__ void __launch_bounds__(THREADS) hash_leaves(digest_launch launch) {
    uint32_t leaf = blockIdx.x * THREADS + threadIdx.x;
    uint32_t index = 0;
    for (uint32_t limit = launch.chunks.count; limit - index > 1;) {
        uint32_t middle = (index + limit) / 2;
        (first_leaf(launch.chunks, middle) <= leaf ? index : limit) = middle;
    }
    located_chunk chunk = locate(launch, index);
    uint32_t counter = leaf - first_leaf(launch.chunks, index);
    if (counter >= leaf_count(chunk))
        return;
    bool is_root = leaf_count(chunk) == 1;
    block_reader reader(chunk.range, chunk.data + counter * BLAKE3_LEAF);
    digest value = launch.spec.key.start;
    uint32_t flags = BLAKE3_LEAF_START;
    for (int left = min(BLAKE3_LEAF, chunk.length - counter * BLAKE3_LEAF); left > 0;
         left -= HASH_BLOCK, flags = 0) {
        uint32_t block[16];
        reader.read(block, left);
        if (left <= HASH_BLOCK)
            flags |= BLAKE3_LEAF_END | (is_root ? BLAKE3_ROOT : 0);
        blake3_compress(value.words, block, counter, min(left, HASH_BLOCK),
                        launch.spec.key.flags | flags);
    }
    store(is_root ? launch.digests + index : launch.scratch + leaf, value);
}

/* A team of threads pairs off a chunk's values, level by level and in place. */
__global__ void __launch_bounds__(THREADS) hash_parents(digest_launch launch, uint32_t team) {
    uint32_t index = (blockIdx.x * THREADS + threadIdx.x) / team;
    bool exists = index < launch.chunks.count;
    uint32_t leaves = exists ? leaf_count(locate(launch, index)) : 0;
    digest *values = launch.scratch + (exists ? first_leaf(launch.chunks, index) : 0);
    for (uint32_t width = 1; __syncthreads_or(width < leaves); width *= 2) {
        bool is_root = 2 * width >= leaves;
        for (uint32_t i = threadIdx.x % team * 2 * width; i + width < leaves;
             i += team * 2 * width) {
            uint32_t block[16];
            load(block, values + i);
            load(block + 8, values + i + width);
            digest value = launch.spec.key.start;
            blake3_compress(value.words, block, 0, HASH_BLOCK,
                            launch.spec.key.flags | BLAKE3_PARENT | (is_root ? BLAKE3_ROOT : 0));
            store(is_root ? launch.digests + index : values + i, value);
        }
    }
}

__device__ uint32_t swap_bytes(uint32_t word) {
    return __byte_perm(word, 0, 0x0123);
}

/* A chunk's blocks form a chain, so it gets one thread. */
__global__ void __launch_bounds__(WARP) hash_sha256(digest_launch launch) {
    uint32_t index = blockIdx.x * WARP + threadIdx.x;
    if (index >= launch.chunks.count)
        return;
    located_chunk chunk = locate(launch, index);
    block_reader reader(chunk.range, chunk.data);
    digest value = {HASH_IV};
    /* The padding is a set bit, zeros, and 8 bytes that count the bits. */
    for (int left = chunk.length; left >= -8; left -= HASH_BLOCK) {
        uint32_t block[16];
        reader.read(block, left);
        UNROLLED for (int i = 0; i < 16; i++) block[i] = swap_bytes(block[i]);
        if (left < HASH_BLOCK) {
            UNROLLED for (int i = 0; i < 16; i++) block[i] |=
                left >> 2 == i ? 0x80000000U >> 8 * (left & 3) : 0;
            if (left < HASH_BLOCK - 8)
                block[15] = 8 * chunk.length;
        }
        sha256_compress(value.words, block);
    }
    UNROLLED for (uint32_t &word : value.words) word = swap_bytes(word);
    store(launch.digests + index, value);
}

} // namespace

cudaError_t digest_launch_all(const digest_launch *launch, uint32_t typical_length,
                              cudaStream_t stream) {
    uint32_t count = launch->chunks.count;
    if (launch->spec.kind == DIGEST_SHA256) {
        hash_sha256<<<divide_up(count, WARP), WARP, 0, stream>>>(*launch);
        return cudaGetLastError();
    }
    uint32_t team = 1;
    while (team < THREADS && team * 4 * BLAKE3_LEAF < typical_length)
        team *= 2;
    hash_leaves<<<divide_up(launch->leaves, THREADS), THREADS, 0, stream>>>(*launch);
    hash_parents<<<divide_up(count * team, THREADS), THREADS, 0, stream>>>(*launch, team);
    return cudaGetLastError();
}

#include "gpu/marks/kernels.h"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "protocol/bitmap.h"

namespace {

constexpr int THREADS = 256;
constexpr int THREAD_WORDS = MARKS_BLOCK_WORDS / THREADS;

__device__ uint64_t word_at(const marks_listing &listing, uint32_t index) {
    return index < listing.word_count ? listing.words[index] : 0;
}

__global__ void count_marks(marks_listing listing) {
    using reduce = cub::BlockReduce<uint32_t, THREADS>;
    __shared__ reduce::TempStorage storage;
    uint32_t count = 0;
    for (int i = 0; i < THREAD_WORDS; i++)
        count +=
            __popcll(word_at(listing, blockIdx.x * MARKS_BLOCK_WORDS + i * THREADS + threadIdx.x));
    count = reduce(storage).Sum(count);
    if (threadIdx.x == 0) {
        listing.block_counts[blockIdx.x] = count;
        atomicAdd(listing.total, count);
    }
}

__global__ void list_marks(marks_listing listing) {
    using scan = cub::BlockScan<uint64_t, THREADS>;
    __shared__ scan::TempStorage storage;
    if (*listing.total > listing.list_limit || listing.block_counts[blockIdx.x] == 0)
        return;
    uint32_t first = blockIdx.x * MARKS_BLOCK_WORDS + threadIdx.x * THREAD_WORDS;
    uint64_t words[THREAD_WORDS];
    uint32_t own = 0;
    for (int i = 0; i < THREAD_WORDS; i++) {
        words[i] = word_at(listing, first + i);
        own += __popcll(words[i]);
    }
    uint32_t in_earlier_blocks = 0;
    for (uint32_t block = threadIdx.x; block < blockIdx.x; block += THREADS)
        in_earlier_blocks += listing.block_counts[block];

    /* One scan serves both: the low halves need a prefix, the high halves their total. */
    uint64_t prefix, total;
    scan(storage).ExclusiveSum((uint64_t)in_earlier_blocks << 32 | own, prefix, total);
    uint32_t *out = listing.list + (total >> 32) + (uint32_t)prefix;
    for (int i = 0; i < THREAD_WORDS; i++)
        for (uint64_t word = words[i]; word; word &= word - 1)
            *out++ = (first + i) * WORD_BITS + __ffsll((long long)word) - 1;
}

} // namespace

cudaError_t marks_launch_listing(marks_listing listing, cudaStream_t stream) {
    uint32_t blocks = divide_up(listing.word_count, MARKS_BLOCK_WORDS);
    count_marks<<<blocks, THREADS, 0, stream>>>(listing);
    if (listing.list_limit)
        list_marks<<<blocks, THREADS, 0, stream>>>(listing);
    return cudaGetLastError();
}

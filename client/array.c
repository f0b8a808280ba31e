#include "client/array.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/util.h"

#define HUGE_PAGES_FROM (4 * MIB)
#define RECYCLE_FROM (64 * KIB)
#define RECYCLE_LIMIT (256 * MIB)

static _Atomic(void *) spares[SPARE_LIMIT];

/* Covers the allocator's header too: a mapping that is split could no longer grow in place. */
static void ask_for_huge_pages(void *block) {
    size_t lead = (uintptr_t)block % (size_t)getpagesize();
    (void)madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
}

static bool resize(struct array *array, size_t capacity) {
    void *data = realloc(array->data, capacity);
    if (!data)
        return false;
    if (capacity >= HUGE_PAGES_FROM)
        ask_for_huge_pages(data);
    array->data = data;
    array->capacity = capacity;
    return true;
}

bool array_reserve(struct array *array, size_t extra) {
    return extra <= array->capacity - array->size ||
           resize(array, max_u64(array->size + extra, 2 * array->capacity));
}

bool array_append(struct array *array, const void *bytes, size_t size) {
    if (size == 0)
        return true;
    if (!array_reserve(array, size))
        return false;
    memcpy((char *)array->data + array->size, bytes, size);
    array->size += size;
    return true;
}

void array_trim(struct array *array) {
    if (array->capacity > 4 * array->size + MIB)
        (void)resize(array, array->size + 1);
}

void array_free(struct array *array) {
    free(array->data);
    *array = (struct array){0};
}

bool array_reserve_recycled(struct array *array, size_t extra, enum spare spare) {
    size_t need = array->size + extra;
    if (need <= array->capacity)
        return true;
    void *block = need >= RECYCLE_FROM ? atomic_exchange(&spares[spare], NULL) : NULL;
    if (!block || malloc_usable_size(block) < need) {
        free(block);
        return array_reserve(array, extra);
    }
    if (array->size > 0)
        memcpy(block, array->data, array->size);
    free(array->data);
    *array = (struct array){block, array->size, malloc_usable_size(block)};
    return true;
}

void array_recycle(struct array *array, enum spare spare) {
    if (array->capacity >= RECYCLE_FROM && array->size <= RECYCLE_LIMIT)
        array->data = atomic_exchange(&spares[spare], array->data);
    array_free(array);
}

void array_drop_spares(void) {
    for (enum spare spare = 0; spare < SPARE_LIMIT; spare++)
        free(atomic_exchange(&spares[spare], NULL));
}

#include "gpu/cpu/isa.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static enum isa best;

static void detect(void) {
#ifdef __x86_64__
    const char *cap = getenv("GPUCHUNK_ISA");
    cap = cap ? cap : "";
    if (strcmp(cap, "baseline") == 0 || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    best = has_avx512 && strcmp(cap, "avx2") != 0 ? ISA_AVX512 : ISA_AVX2;
#endif
}

enum isa isa_best(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return best;
}

const char *isa_name(enum isa isa) {
    static const char *const names[ISA_COUNT] = {"128-bit vectors", "AVX2", "AVX-512"};
    return names[isa];
}

/* Vector code is compiled once for each instruction set, and chosen at run time. */
#pragma once

enum isa {
    ISA_BASELINE,
    ISA_AVX2,
    ISA_AVX512,
    ISA_COUNT
};

/* The best that this CPU has. GPUCHUNK_ISA=baseline or avx2 in the environment caps it. */
enum isa isa_best(void);
const char *isa_name(enum isa isa);

#define ISA_JOIN(name, suffix) name##_##suffix
#define ISA_EXPAND(name, suffix) ISA_JOIN(name, suffix)
/* In vector code, the name of this copy of a function. The build defines ISA_SUFFIX. */
#define ISA_NAME(name) ISA_EXPAND(name, ISA_SUFFIX)

/* All copies: to declare them, and to fill a table indexed by enum isa. */
#ifdef __x86_64__
#define ISA_COPIES(name) name##_baseline, name##_avx2, name##_avx512
#else
#define ISA_COPIES(name) name##_baseline
#endif

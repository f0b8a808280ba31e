/* Sizes and durations as users write them. Each is false if the text is neither. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* 4096, 512K, 2.5GiB (powers of 1,024) or 10MB (of 1,000). */
bool size_parse(const char *text, uint64_t *bytes);

/* 30 (seconds), 250ms, 1.5s, 10m or 2h. */
bool duration_parse(const char *text, uint64_t *milliseconds);

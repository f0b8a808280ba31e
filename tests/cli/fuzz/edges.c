/* The first byte chooses the options. */
#include "tests/cli/fuzz/drain.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 1)
        return 0;
    const struct reading reading = {INPUT_INTEGERS, .is_edges = true, .is_undirected = data[0] & 1};
    drain(data + 1, size - 1, &reading, data[0] & 2);
    return 0;
}

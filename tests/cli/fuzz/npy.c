/* The first byte chooses the options. */
#include "tests/cli/fuzz/drain.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const columns[] = {NULL, "all", "3,1", "2"};
    if (size < 1)
        return 0;
    const struct reading reading = {
        .columns = columns[data[0] & 3],
        .kind = data[0] & 4 ? INPUT_INTEGERS : INPUT_NUMBERS,
        .dtype = data[0] & 16 ? "f32" : NULL,
    };
    drain(data + 1, size - 1, &reading, data[0] & 8);
    return 0;
}

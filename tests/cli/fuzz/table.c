/* The first two bytes choose the options. */
#include "tests/cli/fuzz/drain.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const columns[] = {NULL, "all", "b,A", "2"};
    static const char *const times[] = {NULL, NULL, "1", "t"};
    if (size < 2)
        return 0;
    const struct reading reading = {
        .columns = columns[data[0] & 3],
        .time = times[data[0] >> 2 & 3],
        .kind = data[0] & 16 ? INPUT_INTEGERS : INPUT_NUMBERS,
        .decimal_mark = "\0\0.,"[data[0] >> 5 & 3],
        .delimiter = "\0\0\0,;\t| "[data[1] & 7],
        .knows_header = data[1] & 8,
        .header_line = data[1] & 8 ? data[1] >> 4 & 3 : 0,
        .header_end = (data[1] & 0x38) == 0x38 ? 4 : 0,
    };
    drain(data + 2, size - 2, &reading, data[1] & 128);
    return 0;
}

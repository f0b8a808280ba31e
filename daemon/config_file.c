#include "daemon/config_file.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

struct reading {
    FILE *file;
    config_file_handler *handle;
    void *context;
    int line;
    struct error fault;
};

static char *read_line(char *line, int size, void *context) {
    struct reading *reading = context;
    if (reading->fault.code || !fgets(line, size, reading->file))
        return NULL;
    reading->line++;
    if (!strchr(line, '\n') && !feof(reading->file)) {
        error_set(&reading->fault, ERROR_BAD_PARAMETER, "a line can have at most %d characters",
                  size - 2);
        return NULL;
    }
    /* inih would take an indented line as more of the value before it. */
    size_t indent = strspn(line, " \t");
    return memmove(line, line + indent, strlen(line + indent) + 1);
}

static int take_entry(void *context, const char *section, const char *key, const char *value) {
    struct reading *reading = context;
    if (*section)
        return FAIL(&reading->fault, ERROR_BAD_PARAMETER, "there are no sections, such as [%s]",
                    section);
    return reading->handle(reading->context, key, value, &reading->fault);
}

bool config_file_read(const char *path, config_file_handler *handle, void *context,
                      struct error *error) {
    struct reading reading = {.file = fopen(path, "re"), .handle = handle, .context = context};
    int line = reading.file ? ini_parse_stream(read_line, &reading, take_entry, &reading) : 0;
    bool is_read = reading.file && !ferror(reading.file);
    if (!is_read)
        error_set(error, ERROR_BAD_PARAMETER, "cannot read %s: %s", path, strerror(errno));
    if (reading.file)
        (void)fclose(reading.file);
    if (!is_read || (line == 0 && !reading.fault.code))
        return is_read;
    bool is_syntax = line != 0 && (line < reading.line || !reading.fault.code);
    /* Of a long path, the end says more. */
    size_t dropped = strlen(path) > 80 ? strlen(path) - 80 : 0;
    return FAIL(error, is_syntax ? ERROR_BAD_PARAMETER : reading.fault.code, "%s%.80s:%d: %.150s",
                dropped ? "..." : "", path + dropped, line ? line : reading.line,
                is_syntax ? "expected 'key = value'" : reading.fault.message);
}

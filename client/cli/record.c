#include "client/cli/record.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/cli/quote.h"
#include "protocol/util.h"

struct spelled_bytes spell_bytes(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    struct spelled_bytes spelled;
    (void)snprintf(spelled.text, sizeof spelled.text, "%.4g %s", amount, units[unit]);
    return spelled;
}

static void print_value(enum format format, const struct cell *cell) {
    char quoted[QUOTED_ROOM];
    if (cell->kind == CELL_TEXT)
        (void)fputs(quote(quoted, format, cell->text), stdout);
    else if (cell->kind == CELL_SPELLED)
        printf("%s", cell->text);
    else if (cell->kind == CELL_FLAG)
        printf("%s", cell->count ? "true" : "false");
    else if (cell->kind == CELL_REAL)
        printf(cell->real < 1 ? "%.3g" : "%.2f", cell->real);
    else if (cell->kind == CELL_BYTES && format == FORMAT_TABLE)
        (void)fputs(spell_bytes(cell->count).text, stdout);
    else
        printf("%" PRIu64, cell->count);
}

static void print_block(const struct cell *cells, size_t count) {
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        if ((cell->kind == CELL_TEXT && !*cell->text) ||
            ((cell->kind == CELL_BYTES || cell->kind == CELL_COUNT) && !cell->count))
            continue;
        printf("%-16s ", cell->name);
        print_value(FORMAT_TABLE, cell);
        putchar('\n');
    }
}

void record_print_rest(const char *lead, enum format format, const struct cell *cells,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        (void)fputs(i == 0 ? lead : ",", stdout);
        if (format == FORMAT_JSON)
            printf("\"%s\":", cells[i].name);
        print_value(format, &cells[i]);
    }
    puts(format == FORMAT_JSON ? "}" : "");
}

void record_print(enum format format, const struct cell *cells, size_t count, bool is_first) {
    if (format == FORMAT_TABLE) {
        if (!is_first)
            putchar('\n');
        print_block(cells, count);
        return;
    }
    for (size_t i = 0; format == FORMAT_CSV && is_first && i < count; i++)
        printf("%s%c", cells[i].name, i + 1 < count ? ',' : '\n');
    record_print_rest(format == FORMAT_JSON ? "{" : "", format, cells, count);
}

/* gpuchunk plan */
#include "client/cli/commands.h"
#include "client/cli/complain.h"
#include "client/cli/connect.h"
#include "client/cli/input/series.h"
#include "client/cli/progress.h"
#include "client/cli/record.h"
#include "protocol/util.h"

/* Text and pipes tell their size only by being read. */
static bool measure(struct series *series, struct error *error) {
    while (!series->has_size && !series->at_end) {
        struct block block;
        if (!series_read(series, &block, error))
            return false;
        series->size += block.size;
        progress_follow(&series->source);
    }
    progress_erase();
    return true;
}

static int print_plan(const struct arguments *arguments, const char *dtype, uint64_t size) {
    gpuchunk_client *client = NULL;
    gpuchunk_plan *plan = NULL;
    int status = connect_to_daemon(arguments, &client);
    if (status == 0 && gpuchunk_plan_get(client, arguments->options, dtype, size, &plan) < 0) {
        status = complain_of_library();
    } else if (status == 0) {
        const struct cell cells[] = {
            {"method", CELL_TEXT, .text = arguments->method->name},
            {"dtype", CELL_TEXT, .text = dtype},
            {"size", CELL_BYTES, .count = size},
            {"device", CELL_TEXT, .text = plan->device},
            {"reason", CELL_TEXT, .text = plan->reason},
            {"tile", CELL_COUNT, .count = plan->tile},
            {"need", CELL_BYTES, .count = plan->need},
            {"pool_memory", CELL_BYTES, .count = plan->pool_memory},
            {"pinned_memory", CELL_BYTES, .count = plan->pinned_memory},
        };
        record_print(arguments->format, cells, COUNT_OF(cells), true);
    }
    gpuchunk_plan_free(plan);
    gpuchunk_client_close(client);
    return status;
}

int command_plan(const struct arguments *arguments) {
    if (arguments->has_size == (arguments->files[0] != NULL))
        return complain(EXIT_USAGE, "plan needs either a file or --size");
    if (arguments->has_size)
        return print_plan(arguments, dtype_name(arguments->recipe.dtype), arguments->size);
    struct error error;
    struct series *series = series_open(arguments->files[0], &arguments->reading, &error);
    int status = series && measure(series, &error)
                     ? print_plan(arguments, dtype_name(series->dtype), series->size)
                     : complain_of_file(arguments->files[0], error.message);
    series_close(series);
    return status;
}

#include "client/cli/delivery.h"

#include <stdlib.h>

#include "client/cli/complain.h"
#include "client/cli/progress.h"

int delivery_begin(struct delivery *delivery, const struct arguments *arguments) {
    struct outputs *outputs = &delivery->outputs;
    delivery->arguments = arguments;
    listing_begin(&delivery->listing, arguments);
    int status = outputs_open(outputs, arguments);
    if (status != 0)
        return status;
    if (arguments->format == FORMAT_NPY)
        structured_begin(&delivery->array, arguments, *outputs->results.draft != '\0');
    if (arguments->plot && !(delivery->plot = plot_new(arguments, outputs->picture.fd)))
        return complain_of_writing(arguments->plot);
    return 0;
}

bool delivery_add(struct delivery *delivery, const char *path, const struct portion *portion,
                  struct error *error) {
    if (delivery->plot && !plot_add_cuts(delivery->plot, portion, error))
        return false;
    return delivery->arguments->format == FORMAT_NPY
               ? structured_add(&delivery->array, portion, error)
               : listing_add(&delivery->listing, path, portion, error);
}

int delivery_end(struct delivery *delivery, int status, bool is_cut_short) {
    struct error error;
    progress_erase();
    listing_end(&delivery->listing, is_cut_short, status != 0);
    if (status == 0 && delivery->arguments->format == FORMAT_NPY &&
        !structured_finish(&delivery->array, &error))
        status = complain(EXIT_FAILURE, "%s", error.message);
    if (status == 0 && delivery->plot && !plot_finish(delivery->plot))
        status = complain_of_writing(delivery->arguments->plot);
    structured_done(&delivery->array);
    plot_free(delivery->plot);
    return outputs_close(&delivery->outputs, status);
}

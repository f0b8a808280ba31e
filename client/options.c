#include <stdlib.h>

#include "client/client.h"
#include "client/report.h"
#include "protocol/method.h"
#include "protocol/placement.h"

int gpuchunk_options_new(const char *method, gpuchunk_options **options) {
    if (!method || !options)
        return REPORT_NULL();
    struct error error;
    struct recipe recipe;
    if (!recipe_init(&recipe, method, &error))
        return report_error(&error);
    gpuchunk_options *made = malloc(sizeof *made);
    if (!made)
        return report_no_memory();
    *made = (gpuchunk_options){.request = {.recipe = recipe, .device = PLACE_AUTO}};
    *options = made;
    return 0;
}

void gpuchunk_options_free(gpuchunk_options *options) {
    free(options);
}

int gpuchunk_options_set_integer(gpuchunk_options *options, const char *name, uint64_t value) {
    if (!options || !name)
        return REPORT_NULL();
    struct error error;
    return recipe_set_integer(&options->request.recipe, name, value, &error) ? 0
                                                                             : report_error(&error);
}

int gpuchunk_options_set_real(gpuchunk_options *options, const char *name, double value) {
    if (!options || !name)
        return REPORT_NULL();
    struct error error;
    return recipe_set_real(&options->request.recipe, name, value, &error) ? 0
                                                                          : report_error(&error);
}

int gpuchunk_options_set_text(gpuchunk_options *options, const char *name, const char *text) {
    if (!options || !name || !text)
        return REPORT_NULL();
    struct error error;
    return recipe_set_text(&options->request.recipe, name, text, &error) ? 0 : report_error(&error);
}

int gpuchunk_options_set_device(gpuchunk_options *options, const char *device) {
    if (!options || !device)
        return REPORT_NULL();
    struct error error;
    return placement_parse(device, &options->request.device, &error) ? 0 : report_error(&error);
}

int gpuchunk_options_set_deadline(gpuchunk_options *options, uint64_t milliseconds) {
    if (!options)
        return REPORT_NULL();
    options->request.deadline_ms = milliseconds;
    return 0;
}

int gpuchunk_options_set_cuts(gpuchunk_options *options, gpuchunk_cuts cuts) {
    static const enum cuts_form forms[] = {
        [GPUCHUNK_CUTS_ENDS] = CUTS_ENDS,
        [GPUCHUNK_CUTS_BITMAP] = CUTS_BITMAP,
        [GPUCHUNK_CUTS_COUNT] = CUTS_COUNT,
    };
    if (!options)
        return REPORT_NULL();
    if ((unsigned)cuts > GPUCHUNK_CUTS_COUNT)
        return report_misuse(__func__, "unknown form of cuts");
    options->request.cuts = forms[cuts];
    return 0;
}

int gpuchunk_options_set_output(gpuchunk_options *options, gpuchunk_buffer *buffer) {
    if (!options)
        return REPORT_NULL();
    if (buffer && !buffer->data)
        return report_misuse(__func__, "cuts cannot be delivered into device memory");
    options->output = buffer;
    return 0;
}

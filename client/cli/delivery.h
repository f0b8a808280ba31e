/* Hands results to all that the user has asked for: a listing or an array, and a picture. */
#pragma once

#include "client/cli/listing.h"
#include "client/cli/outputs.h"
#include "client/cli/plot/plot.h"
#include "client/cli/structured.h"

/* It must start out zeroed, and last until the program ends. */
struct delivery {
    const struct arguments *arguments;
    struct outputs outputs;
    struct listing listing; /* stays empty if there is an array */
    struct structured array;
    struct plot *plot; /* or NULL */
};

/* Returns the exit status. End it even on failure. */
int delivery_begin(struct delivery *delivery, const struct arguments *arguments);
/* A portion of a result that is `last` ends the file or channel. */
bool delivery_add(struct delivery *delivery, const char *path, const struct portion *portion,
                  struct error *error);
/* Takes and returns the exit status. `is_cut_short` if some files were not tried. */
int delivery_end(struct delivery *delivery, int status, bool is_cut_short);

/* --output and --plot: the files that a run writes, if all of it succeeds. */
#pragma once

#include "client/cli/arguments.h"
#include "client/cli/destination.h"

#define OWN_INPUT "is an input, and would be overwritten: write to another file"

/* It must start out zeroed, and last until the program ends. */
struct outputs {
    struct destination results; /* once it is open, stdout leads there */
    struct destination picture;
};

/* Each returns the exit status. Close them even if opening failed. */
int outputs_open(struct outputs *outputs, const struct arguments *arguments);
/* Keeps the files only if `status` is 0. */
int outputs_close(struct outputs *outputs, int status);

bool outputs_would_spoil(const struct outputs *outputs, const struct stat *file);
bool outputs_have_draft(const struct outputs *outputs, const struct stat *file);

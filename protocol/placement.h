/* Where a job may run, and how devices are named. */
#pragma once

#include <stdbool.h>

#include "protocol/error.h"

/* A GPU's number, from 0 in PCI order, or one of these. */
enum {
    PLACE_AUTO = -1,
    PLACE_ANY_GPU = -2,
    PLACE_CPU = -3,
};

enum {
    PLACEMENT_NAME_SIZE = 16
};

/* Accepts auto, gpu, cpu, N and gpu:N. */
bool placement_parse(const char *text, int *placement, struct error *error);
void placement_name(int placement, char name[PLACEMENT_NAME_SIZE]);

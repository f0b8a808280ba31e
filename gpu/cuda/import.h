/* Maps device memory that another process allocated. */
#pragma once

#include "gpu/driver.h"

bool cuda_import(struct import *import, struct error *error);
void cuda_unimport(const struct import *import);

/* Finds a function of the driver's own API, so that nothing links libcuda. */
bool cuda_look_up(const char *name, void **function);

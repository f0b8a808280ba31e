/* Maps device memory that another process allocated. */
#pragma once

#include "gpu/driver.h"

bool cuda_import(struct import *import, struct error *error);
void cuda_unimport(const struct import *import);

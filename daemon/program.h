/* All of gpuchunkd but the choice of driver, which tests replace with a scripted one. */
#pragma once

#include "gpu/driver.h"

/* Returns the exit status. */
int program_run(int argc, char **argv, const struct driver *gpu_driver);

/* The CUDA driver of a build without CUDA. */
#include "gpu/driver.h"

static bool list(struct gpu_facts gpus[GPU_LIMIT], int *count, struct error *error) {
    (void)gpus;
    *count = 0;
    return FAIL(error, ERROR_NO_DEVICE, "this daemon was built without CUDA");
}

const struct driver cuda_driver = {.backend = BACKEND_CUDA, .list = list};

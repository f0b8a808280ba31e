/* A stretch of a job, as the caller sees it. */
#pragma once

#include "client/collector.h"

/* `device` is NULL until the job has succeeded. Returns NULL if memory runs out. */
gpuchunk_result *result_take(struct collector *collector, const char *device);

/* The input that `gpuchunk bench` generates, held where its transport needs it. */
#pragma once

#include "client/cli/arguments.h"

struct workload {
    gpuchunk_input input;
    void *samples;
    uint64_t size;
};

/* Returns an exit status. Call workload_done either way. */
int workload_init(struct workload *workload, gpuchunk_client *client, const struct recipe *recipe,
                  enum transport transport, uint64_t size);
void workload_done(struct workload *workload);

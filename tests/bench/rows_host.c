/* Large input in host memory, by each transport. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"

static void measure(const char *row, const char *what, struct task task, double target) {
    show(row, what, (double)task.input.size / task_time(task, 5) / 1e9, "GB/s", AT_LEAST,
         target / 1e9);
}

/* What the cores can read from the page cache, with no daemon and no GPU. */
static void read_everything(void *context) {
    const gpuchunk_input *input = context;
#pragma omp parallel
    {
        static _Thread_local uint8_t *piece;
        piece = piece ? piece : malloc(4 * MIB);
#pragma omp for schedule(dynamic)
        for (uint64_t at = 0; at < input->size; at += 4 * MIB)
            if (pread(input->fd, piece, 4 * MIB, (off_t)at) != 4 * MIB)
                die("cannot read a temporary file");
    }
}

static void measure_file(struct task task, double target) {
    const char *folder = getenv("TMPDIR");
    int fd = open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR, 0600);
    for (uint64_t at = 0; at < task.input.size; at += 64 * MIB)
        if (write(fd, (const uint8_t *)task.samples + at, 64 * MIB) != 64 * MIB)
            die("cannot write a temporary file");
    task.input = (gpuchunk_input){.source = GPUCHUNK_FILE, .fd = fd, .size = task.input.size};
    show("", "ceiling: every core reading a cached file",
         (double)task.input.size / median_seconds(3, read_everything, &task.input) / 1e9, "GB/s", 0,
         0);
    measure("H2", "a cached file, by descriptor", task, target);
    close(fd);
}

static void measure_own_memory(struct task task) {
    void *own = malloc(GIB);
    memcpy(own, task.samples, GIB);
    task.input = (gpuchunk_input){.data = own, .size = GIB};
    measure("", "1 GiB of the program's own memory", task, 0);
    free(own);
}

static void measure_batch(struct task task, double target) {
    uint64_t items = task.subject->batch_items;
    uint64_t item_bytes = task.subject->batch_item_bytes;
    uint64_t *sizes = malloc(items * sizeof *sizes);
    for (uint64_t i = 0; i < items; i++)
        sizes[i] = item_bytes;
    task.input.size = 0;
    task.input.items = items;
    task.input.sizes = sizes;
    char what[64];
    (void)snprintf(what, sizeof what, "a batch of %" PRIu64 " inputs of %" PRIu64 " KiB", items,
                   item_bytes / KIB);
    show("L3", what, (double)(items * item_bytes) / task_time(task, 9) / 1e9, "GB/s", AT_LEAST,
         target / 1e9);
    free(sizes);
}

void rows_from_the_host(const struct subject *subject, struct service *service,
                        const struct ceilings *ceilings) {
    if (!is_wanted("H1") && !is_wanted("H2") && !is_wanted("L3"))
        return;
    struct task task =
        task_on_buffer(subject, service->client, "auto", ceilings->has_gpu ? LARGE : GIB);
    if (is_wanted("H1")) {
        measure("H1", "from a shared buffer", task, 0.9 * ceilings->link);
        measure_own_memory(task);
    }
    if (is_wanted("H2"))
        measure_file(task, ceilings->has_gpu ? 30e9 : 0);
    if (is_wanted("L3"))
        measure_batch(task, 0.5 * ceilings->link);
    gpuchunk_buffer_free(task.input.buffer);
}

void rows_inline(struct service *service, const struct ceilings *ceilings) {
    if (!is_wanted("H3"))
        return;
    void *samples = malloc(GIB);
    window_subject.generate(samples, GIB);
    /* Unlike plain memory, a stream always takes the socket. */
    struct task task = task_for(&window_subject, service->client, "auto",
                                (gpuchunk_input){.source = GPUCHUNK_STREAM, .size = GIB}, samples);
    measure("H3", "inline, over a Unix socket", task, 0.8 * ceilings->unix_copy);
    must(gpuchunk_client_open(service->tcp, &task.client));
    measure("H3", "inline, over TCP", task, 0.8 * ceilings->tcp_copy);
    gpuchunk_client_close(task.client);
    free(samples);
}

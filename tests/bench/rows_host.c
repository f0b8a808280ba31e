/* Large input in host memory, by each transport. */
#include <fcntl.h>
#include <stdlib.h>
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
         (double)task.input.size / median_seconds(3, read_everything, &task.input) / 1e9, "GB/s", 0, 0);
    measure("H2", "a cached file, by descriptor", task, target);
    close(fd);
}

static void measure_inline(const struct service *service, struct task task,
                           const struct ceilings *ceilings) {
    task.input = (gpuchunk_input){.data = task.samples, .size = GIB};
    measure("H3", "inline, over a Unix socket", task, 0.8 * ceilings->unix_copy);
    must(gpuchunk_client_open(service->tcp, &task.client));
    measure("H3", "inline, over TCP", task, 0.8 * ceilings->tcp_copy);
    gpuchunk_client_close(task.client);
}

static void measure_batch(struct task task, double target) {
    enum {
        ITEMS = 100000,
        ITEM_BYTES = 1024 * sizeof(float)
    };
    uint64_t *sizes = malloc(ITEMS * sizeof *sizes);
    for (int i = 0; i < ITEMS; i++)
        sizes[i] = ITEM_BYTES;
    task.input.size = 0;
    task.input.items = ITEMS;
    task.input.sizes = sizes;
    show("L3", "a batch of 100,000 series of 1,024 samples",
         (double)ITEMS * ITEM_BYTES / task_time(task, 9) / 1e9, "GB/s", AT_LEAST, target / 1e9);
    free(sizes);
}

void rows_from_the_host(struct service *service, const struct ceilings *ceilings) {
    if (!is_wanted("H1") && !is_wanted("H2") && !is_wanted("H3") && !is_wanted("L3") &&
        !is_wanted("W3"))
        return;
    gpuchunk_input input = {.source = GPUCHUNK_BUFFER, .size = ceilings->has_gpu ? 4 * GIB : GIB};
    must(gpuchunk_buffer_new(service->client, input.size, &input.buffer));
    void *samples = gpuchunk_buffer_data(input.buffer);
    make_signal(SIGNAL_BURSTS, DTYPE_F32, samples, input.size / sizeof(float));
    struct task task = task_for(service->client, "auto", input, samples);
    if (is_wanted("H1"))
        measure("H1", "from a shared buffer", task, 0.9 * ceilings->link);
    if (is_wanted("H2"))
        measure_file(task, ceilings->has_gpu ? 30e9 : 0);
    if (is_wanted("H3"))
        measure_inline(service, task, ceilings);
    if (is_wanted("L3"))
        measure_batch(task, 0.5 * ceilings->link);
    if (is_wanted("W3")) {
        make_signal(SIGNAL_NOISE, DTYPE_F32, samples, input.size / sizeof(float));
        task.cuts = GPUCHUNK_CUTS_BITMAP;
        measure("W3", "noise from a shared buffer, as a bitmap", task, 0.5 * ceilings->link);
    }
    gpuchunk_buffer_free(input.buffer);
}

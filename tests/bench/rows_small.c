/* Small jobs: alone, pipelined, and beside a large one. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"

enum {
    SMALL_SAMPLES = 4096,
    CALLS = 5000,
    CLIENTS = 8,
    PIPELINE_DEPTH = 16
};

static float small[SMALL_SAMPLES];

static struct task small_task(gpuchunk_client *client, const char *device) {
    return task_for(&window_subject, client, device,
                    (gpuchunk_input){.data = small, .size = sizeof small}, small);
}

struct worker {
    struct task task;
    atomic_bool *is_over;
    uint64_t jobs;
    pthread_t thread;
};

static void start_job(const struct task *task) {
    gpuchunk_job *job = NULL;
    must(gpuchunk_job_start(task->client, task->options, &task->input, NULL, &job));
}

static void *keep_pipeline_full(void *context) {
    struct worker *worker = context;
    const gpuchunk_result *expected = worker->task.result;
    for (int i = 0; i < PIPELINE_DEPTH; i++)
        start_job(&worker->task);
    for (int running = PIPELINE_DEPTH; running > 0;) {
        gpuchunk_job *job = NULL;
        gpuchunk_result *result = NULL;
        must(gpuchunk_client_next(worker->task.client, -1, &job));
        must(gpuchunk_job_finish(job, &result));
        if (result->count != expected->count ||
            memcmp(result->ends, expected->ends, result->count * sizeof *result->ends) != 0)
            die("a pipelined job has the wrong cuts");
        gpuchunk_result_free(result);
        gpuchunk_job_free(job);
        worker->jobs++;
        if (*worker->is_over)
            running--;
        else
            start_job(&worker->task);
    }
    return NULL;
}

static void measure_pipelined(const struct service *service, const char *device, const char *what,
                              double target) {
    atomic_bool is_over = false;
    struct worker workers[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        workers[i] = (struct worker){small_task(NULL, device), &is_over, 0, 0};
        must(gpuchunk_client_open(service->local, &workers[i].task.client));
        task_run(&workers[i].task);
    }
    double start = seconds_now();
    for (int i = 0; i < CLIENTS; i++)
        pthread_create(&workers[i].thread, NULL, keep_pipeline_full, &workers[i]);
    nanosleep(&(struct timespec){.tv_nsec = 700000000}, NULL);
    is_over = true;
    uint64_t jobs = 0;
    for (int i = 0; i < CLIENTS; i++) {
        pthread_join(workers[i].thread, NULL);
        jobs += workers[i].jobs;
    }
    show("L2", what, (double)jobs / (seconds_now() - start), "jobs/s", AT_LEAST, target);
    for (int i = 0; i < CLIENTS; i++) {
        task_finish(&workers[i].task);
        gpuchunk_client_close(workers[i].task.client);
    }
}

static void *repeat_task(void *context) {
    struct worker *worker = context;
    while (!*worker->is_over)
        task_run(&worker->task);
    return NULL;
}

static void measure_beside(const struct service *service, struct task large, const char *what) {
    atomic_bool is_over = false;
    struct worker worker = {large, &is_over, 0, 0};
    struct task task = small_task(service->client, "gpu");
    task_run(&worker.task);
    pthread_create(&worker.thread, NULL, repeat_task, &worker);
    static double times[CALLS];
    for (int i = 0; i < CALLS; i++) {
        double start = seconds_now();
        task_run(&task);
        times[i] = seconds_now() - start;
    }
    is_over = true;
    pthread_join(worker.thread, NULL);
    task_finish(&task);
    task_finish(&worker.task);
    show("L4", what, percentile(times, CALLS, 0.99) * 1e6, "us", AT_MOST, 1000);
}

static void measure_beside_large_jobs(const struct service *service) {
    gpuchunk_client *other = NULL;
    gpuchunk_input input = {.source = GPUCHUNK_BUFFER, .size = GIB};
    must(gpuchunk_client_open(service->local, &other));
    must(gpuchunk_buffer_new(other, GIB, &input.buffer));
    void *host = gpuchunk_buffer_data(input.buffer);
    window_subject.generate(host, GIB);
    measure_beside(service, task_for(&window_subject, other, "gpu", input, host),
                   "99th percentile, beside a large shared buffer");

    uint8_t handle[64];
    void *device = gpu_allocate(GIB, handle);
    gpu_copy(device, host, GIB);
    gpuchunk_buffer_free(input.buffer);
    must(gpuchunk_buffer_from_cuda_ipc(other, handle, GIB, &input.buffer));
    measure_beside(service, task_for(&window_subject, other, "gpu", input, device),
                   "99th percentile, beside large device memory");
    gpuchunk_buffer_free(input.buffer);
    gpuchunk_client_close(other);
    gpu_free(device);
}

void rows_of_small_jobs(struct service *service, const struct ceilings *ceilings) {
    window_subject.generate(small, sizeof small);
    double trip = ceilings->round_trip * 1e6;
    if (is_wanted("L1"))
        show("L1", "16 KiB, median", task_time(small_task(service->client, "auto"), CALLS) * 1e6,
             "us", AT_MOST, 3 * trip);
    if (is_wanted("L1") && ceilings->has_gpu)
        show("L1", "16 KiB, median, forced to the GPU",
             task_time(small_task(service->client, "gpu"), CALLS) * 1e6, "us", AT_MOST, 5 * trip);
    if (is_wanted("L2"))
        measure_pipelined(service, "auto", "16 KiB, pipelined from 8 clients", 200000);
    if (is_wanted("L2") && ceilings->has_gpu)
        measure_pipelined(service, "gpu", "the same, forced to the GPU", 0);
    if (is_wanted("L4") && ceilings->has_gpu)
        measure_beside_large_jobs(service);
}

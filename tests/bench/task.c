#include <inttypes.h>
#include <stdlib.h>

#include "protocol/method.h"
#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"

struct task task_for(const struct subject *subject, gpuchunk_client *client, const char *device,
                     gpuchunk_input input, const void *samples) {
    struct task task = {
        .subject = subject, .client = client, .device = device, .input = input, .samples = samples};
    struct error error;
    if (!recipe_init(&task.recipe, subject->method, &error))
        die("%s", error.message);
    task.recipe.dtype = subject->dtype;
    if (subject == &budget_subject)
        task.recipe.params.budget.budget = USUAL_BUDGET;
    return task;
}

struct task task_on_buffer(const struct subject *subject, gpuchunk_client *client,
                           const char *device, uint64_t bytes) {
    gpuchunk_input input = {.source = GPUCHUNK_BUFFER, .size = bytes};
    must(gpuchunk_buffer_new(client, bytes, &input.buffer));
    subject->generate(gpuchunk_buffer_data(input.buffer), bytes);
    return task_for(subject, client, device, input, gpuchunk_buffer_data(input.buffer));
}

static void set_options(struct task *task) {
    const struct method *method = &methods[task->recipe.method];
    must(gpuchunk_options_new(method->name, &task->options));
    for (const struct param *param = method->params; param < method->params + method->param_count;
         param++) {
        union param_value value = recipe_get(&task->recipe, param);
        if (param->kind == PARAM_REAL)
            must(gpuchunk_options_set_real(task->options, param->name, value.real));
        else if (param->kind == PARAM_CHOICE)
            must(
                gpuchunk_options_set_text(task->options, param->name, param->words[value.integer]));
        else
            must(gpuchunk_options_set_integer(task->options, param->name, value.integer));
    }
    must(gpuchunk_options_set_device(task->options, task->device));
    must(gpuchunk_options_set_cuts(task->options, task->cuts));
    must(gpuchunk_options_set_output(task->options, task->output));
    task->input.dtype = dtype_name(task->recipe.dtype);
}

void task_run(void *context) {
    struct task *task = context;
    if (!task->options)
        set_options(task);
    gpuchunk_result_free(task->result);
    if (task->input.source != GPUCHUNK_STREAM) {
        must(gpuchunk_run(task->client, task->options, &task->input, &task->result));
        return;
    }
    gpuchunk_job *job;
    must(gpuchunk_job_start(task->client, task->options, &task->input, NULL, &job));
    must(gpuchunk_job_write(job, task->samples, task->input.size));
    must(gpuchunk_job_finish(job, &task->result));
    gpuchunk_job_free(job);
}

void task_finish(struct task *task) {
    const gpuchunk_result *result = task->result;
    const uint8_t *samples = task->samples;
    uint64_t first = 0;
    if (result->items != max_u64(1, task->input.items))
        die("the answer has %" PRIu64 " items", result->items);
    for (uint64_t i = 0; i < result->items; first += result->counts[i++]) {
        uint64_t size = task->input.items ? task->input.sizes[i] : task->input.size;
        if (!task->subject->is_right(task, samples, size / dtype_size(task->recipe.dtype), i,
                                     first))
            die("item %" PRIu64 " has the wrong cuts", i);
        samples += size;
    }
    gpuchunk_result_free(task->result);
    gpuchunk_options_free(task->options);
}

double task_time(struct task task, size_t runs) {
    double seconds = median_seconds(runs, task_run, &task);
    task_finish(&task);
    return seconds;
}

struct resident resident_new(const struct subject *subject, gpuchunk_client *client) {
    uint8_t handle[64];
    void *device = gpu_allocate(LARGE, handle);
    gpuchunk_input input = {.source = GPUCHUNK_BUFFER, .size = LARGE};
    must(gpuchunk_buffer_from_cuda_ipc(client, handle, LARGE, &input.buffer));
    struct resident resident = {task_for(subject, client, "auto", input, device), malloc(LARGE)};
    subject->generate(resident.host, LARGE);
    resident_refresh(&resident);
    return resident;
}

void resident_refresh(const struct resident *resident) {
    gpu_copy((void *)resident->task.samples, resident->host, LARGE);
}

void resident_free(struct resident *resident) {
    gpuchunk_buffer_free(resident->task.input.buffer);
    gpu_free((void *)resident->task.samples);
    free(resident->host);
}

double show_resident(const char *row, const char *what, struct task task, double target) {
    double rate = (double)task.input.size / task_time(task, 15) / 1e9;
    show(row, what, rate, "GB/s", AT_LEAST, target);
    return rate;
}

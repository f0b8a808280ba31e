/* Jobs. Each holds on to the memory that the library or the daemon may still read. */
#include "client/python/native/native.h"

/* How long a signal, such as Ctrl-C, may have to wait for its handler. */
enum {
    WAIT_SLICE_MS = 50
};

struct job {
    gpuchunk_job *running;
    PyObject *arguments; /* among them, any buffers on a GPU */
    Py_buffer data, sizes, flags;
};

static void release_job(handle *self) {
    struct job *job = self->object;
    gpuchunk_job_free(job->running);
    PyBuffer_Release(&job->data);
    PyBuffer_Release(&job->sizes);
    PyBuffer_Release(&job->flags);
    Py_DECREF(job->arguments);
    PyMem_Free(job);
}

static const struct handle_kind job_kind = {"job", release_job};

static struct job *job_of(PyObject *object) {
    handle *self = handle_check(object, &job_kind);
    return self ? self->object : NULL;
}

static bool locate_bytes(const handle *connection, PyObject *place, Py_buffer *held,
                         gpuchunk_input *input) {
    if (PyObject_GetBuffer(place, held, PyBUF_SIMPLE) < 0)
        return false;
    input->size = (uint64_t)held->len;
    const handle *buffer = buffer_around(connection, held);
    if (buffer) {
        input->source = GPUCHUNK_BUFFER;
        input->buffer = buffer->object;
        input->offset = (uint64_t)((char *)held->buf - (char *)buffer->data);
    } else {
        input->data = held->buf;
    }
    return true;
}

static bool locate(const handle *connection, PyObject *place, Py_buffer *held,
                   gpuchunk_input *input) {
    if (!PyTuple_Check(place))
        return locate_bytes(connection, place, held, input);
    PyObject *where;
    if (!PyArg_ParseTuple(place, "OKK", &where, &input->offset, &input->size))
        return false;
    if (where == Py_None) {
        input->source = GPUCHUNK_STREAM;
        return true;
    }
    if (PyLong_Check(where)) {
        input->source = GPUCHUNK_FILE;
        return (input->fd = PyObject_AsFileDescriptor(where)) >= 0;
    }
    const handle *buffer = handle_check(where, &buffer_kind);
    input->source = GPUCHUNK_BUFFER;
    input->buffer = buffer ? buffer->object : NULL;
    return buffer;
}

static bool add_sizes(PyObject *sizes, Py_buffer *held, gpuchunk_input *input) {
    if (PyObject_GetBuffer(sizes, held, PyBUF_SIMPLE) < 0)
        return false;
    input->sizes = held->buf;
    input->items = (uint64_t)held->len / sizeof(uint64_t);
    /* The library would read as far as the sizes say. */
    uint64_t left = input->size;
    bool fits = true;
    for (uint64_t i = 0; fits && i < input->items; i++)
        fits = !__builtin_sub_overflow(left, input->sizes[i], &left);
    input->size = 0;
    if (fits && left == 0)
        return true;
    PyErr_SetString(PyExc_ValueError, "the sizes do not add up to the length of the input");
    return false;
}

static bool add_flags(const handle *connection, PyObject *place, Py_buffer *held,
                      gpuchunk_input *input) {
    gpuchunk_input flags = {0};
    if (!locate(connection, place, held, &flags))
        return false;
    input->active = flags.data;
    input->active_buffer = flags.buffer;
    input->active_offset = flags.offset;
    input->active_size = flags.size;
    return true;
}

static PyObject *start_job(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *objects[2];
    PyObject *place;
    PyObject *sizes;
    PyObject *flags;
    gpuchunk_input input = {0};
    if (!PyArg_ParseTuple(arguments, "OOzOOO", &objects[0], &objects[1], &input.dtype, &place,
                          &sizes, &flags))
        return NULL;
    handle *connection = handle_check(objects[0], &connection_kind);
    handle *options = connection ? handle_check(objects[1], &options_kind) : NULL;
    handle *self = options ? handle_new(&job_kind, connection) : NULL;
    if (!self)
        return NULL;
    struct job *job = self->object = PyMem_Calloc(1, sizeof *job);
    if (!job) {
        Py_DECREF(&self->base);
        return PyErr_NoMemory();
    }
    job->arguments = Py_NewRef(arguments);
    if (!locate(connection, place, &job->data, &input) ||
        (sizes != Py_None && !add_sizes(sizes, &job->sizes, &input)) ||
        (flags != Py_None && !add_flags(connection, flags, &job->flags, &input))) {
        Py_DECREF(&self->base);
        return NULL;
    }
    int status;
    WITHOUT_GIL(status, gpuchunk_job_start(connection->object, options->object, &input, NULL,
                                           &job->running));
    return handle_or_raise(self, status);
}

/* If a signal's handler raises, it cancels the job and returns false. */
static bool wait_for(struct job *job, int state) {
    int reached = 0;
    while (!(reached & state)) {
        if (PyErr_CheckSignals() < 0) {
            (void)gpuchunk_job_cancel(job->running);
            return false;
        }
        WITHOUT_GIL(reached, gpuchunk_job_wait(job->running, state, WAIT_SLICE_MS));
    }
    return true;
}

static PyObject *write_to_job(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *object;
    PyObject *bytes;
    struct job *job = PyArg_ParseTuple(arguments, "OO", &object, &bytes) ? job_of(object) : NULL;
    if (!job || !wait_for(job, GPUCHUNK_SENT))
        return NULL;
    if (job->data.obj)
        return PyErr_Format(PyExc_RuntimeError, "an earlier write was interrupted or is under way");
    if (PyObject_GetBuffer(bytes, &job->data, PyBUF_SIMPLE) < 0)
        return NULL;
    int status;
    WITHOUT_GIL(status, gpuchunk_job_send(job->running, job->data.buf, (uint64_t)job->data.len));
    if (status == 0 && !wait_for(job, GPUCHUNK_SENT))
        return NULL;
    PyObject *outcome = none_or_raise(status);
    PyBuffer_Release(&job->data);
    return outcome;
}

static PyObject *take_from_job(PyObject *module, PyObject *object) {
    (void)module;
    struct job *job = job_of(object);
    if (!job)
        return NULL;
    int status;
    WITHOUT_GIL(status, gpuchunk_job_wait(job->running, GPUCHUNK_READY, 0));
    if (!(status & GPUCHUNK_READY))
        Py_RETURN_NONE;
    gpuchunk_result *result;
    WITHOUT_GIL(status, gpuchunk_job_take(job->running, &result));
    return status < 0 ? raise_last_error() : result_to_tuple(result);
}

static PyObject *finish_job(PyObject *module, PyObject *object) {
    (void)module;
    struct job *job = job_of(object);
    if (!job)
        return NULL;
    (void)gpuchunk_job_close(job->running);
    if (!wait_for(job, GPUCHUNK_DONE))
        return NULL;
    gpuchunk_result *result;
    return gpuchunk_job_finish(job->running, &result) < 0 ? raise_last_error()
                                                          : result_to_tuple(result);
}

PyMethodDef job_functions[] = {
    {"start", start_job, METH_VARARGS, NULL},
    {"write", write_to_job, METH_VARARGS, NULL},
    {"take", take_from_job, METH_O, NULL},
    {"finish", finish_job, METH_O, NULL},
    {0},
};

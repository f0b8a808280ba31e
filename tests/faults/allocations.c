/* gpuchunkd with a scripted GPU. Each allocation, and each call of the driver, can be failed. */
#include <errno.h>
#include <microhttpd.h>
#include <msgpack.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/mman.h>

#include "daemon/program.h"
#include "tests/faults/switchboard.h"
#include "tests/unit/script.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of arguments bring their own */
#define FAILING(type, name, failure, parameters, arguments)                                        \
    WRAP(type, name, parameters) {                                                                 \
        if (!FAULT_HERE(#name))                                                                    \
            return REAL(name) arguments;                                                           \
        errno = ENOMEM;                                                                            \
        return failure;                                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
FAILING(void *, calloc, NULL, (size_t count, size_t size), (count, size))
FAILING(void *, mmap64, MAP_FAILED,
        (void *at, size_t size, int access, int flags, int fd, off_t offset),
        (at, size, access, flags, fd, offset))
FAILING(FILE *, open_memstream, NULL, (char **text, size_t *size), (text, size))
FAILING(int, pthread_create, EAGAIN,
        (pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *context),
        (thread, attributes, run, context))
FAILING(msgpack_unpack_return, msgpack_unpack_next, MSGPACK_UNPACK_NOMEM_ERROR,
        (msgpack_unpacked *result, const char *bytes, size_t size, size_t *offset),
        (result, bytes, size, offset))
FAILING(void *, CRYPTO_malloc, NULL, (size_t size, const char *file, int line), (size, file, line))
FAILING(SSL_CTX *, SSL_CTX_new, NULL, (const SSL_METHOD *method), (method))
FAILING(SSL *, SSL_new, NULL, (SSL_CTX *context), (context))
FAILING(BIO_METHOD *, BIO_meth_new, NULL, (int type, const char *name), (type, name))
FAILING(BIO *, BIO_new, NULL, (const BIO_METHOD *method), (method))
FAILING(EVP_MD_CTX *, EVP_MD_CTX_new, NULL, (void), ())
FAILING(EVP_MD *, EVP_MD_fetch, NULL, (OSSL_LIB_CTX *library, const char *name, const char *query),
        (library, name, query))
FAILING(struct MHD_Response *, MHD_create_response_from_buffer, NULL,
        (size_t size, void *bytes, enum MHD_ResponseMemoryMode mode), (size, bytes, mode))
/* clang-format on */

WRAP(void *, malloc, (size_t size)) {
    void *memory = FAULT_HERE("malloc") ? NULL : REAL(malloc)(size);
    int filler = switchboard_filler();
    return memory && filler >= 0 ? memset(memory, filler, size) : memory;
}

WRAP(struct MHD_Daemon *, MHD_start_daemon,
     (unsigned flags, uint16_t port, MHD_AcceptPolicyCallback policy, void *policy_context,
      MHD_AccessHandlerCallback handler, void *context, ...)) {
    if (FAULT_HERE("MHD_start_daemon"))
        return NULL;
    va_list options;
    va_start(options, context);
    struct MHD_Daemon *server =
        MHD_start_daemon_va(flags, port, policy, policy_context, handler, context, options);
    va_end(options);
    return server;
}

static bool is_spared(enum fault fault, struct error *error) {
    return !fault || FAIL(error, fault == FAULT_MEMORY ? ERROR_NO_MEMORY : ERROR_DEVICE_FAILED,
                          "injected failure");
}

#define DRIVER_CALL(name, parameters, arguments)                                                   \
    static bool failing_##name parameters {                                                        \
        return is_spared(FAULT_HERE("driver." #name), error) && scripted_driver.name arguments;    \
    }

/* clang-format off */
DRIVER_CALL(list, (struct gpu_facts *gpus, int *count, struct error *error), (gpus, count, error))
DRIVER_CALL(open, (int gpu, struct error *error), (gpu, error))
DRIVER_CALL(free_memory, (int gpu, uint64_t *bytes, struct error *error), (gpu, bytes, error))
DRIVER_CALL(upload, (struct slot *slot, struct tile *tile, struct error *error), (slot, tile, error))
DRIVER_CALL(pin, (int gpu, void *memory, uint64_t size, bool is_writable, struct error *error),
            (gpu, memory, size, is_writable, error))
DRIVER_CALL(import, (struct import *memory, struct error *error), (memory, error))
/* clang-format on */

static bool failing_equip(struct slot *slot, uint64_t size, struct error *error) {
    bool ok =
        is_spared(FAULT_HERE("driver.equip"), error) && scripted_driver.equip(slot, size, error);
    /* With the script's own, where a job's pieces end would be a matter of timing. */
    slot->patience = (uint64_t)1 << 31;
    return ok;
}

/* A scripted GPU has only host memory. */
void soil_device(struct slot *slot, int filler, uint64_t size) {
    (void)slot, (void)filler, (void)size;
}

int main(int argc, char **argv) {
    static struct driver driver;
    driver = scripted_driver;
    driver.list = failing_list;
    driver.open = failing_open;
    driver.free_memory = failing_free_memory;
    driver.equip = failing_equip;
    driver.upload = failing_upload;
    driver.pin = failing_pin;
    driver.import = failing_import;
    script_begin(&(struct scripted_gpu){9, 0, 16 * GIB, 16 * GIB, false}, 1);
    switchboard_open();
    int status = program_run(argc, argv, &driver);
    script_end();
    return status;
}

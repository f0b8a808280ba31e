#include "daemon/program.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "daemon/log.h"
#include "daemon/server.h"

enum {
    EXIT_USAGE = 2
};

static void prepare_process(const struct config *config) {
    (void)signal(SIGPIPE, SIG_IGN);
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", true);
    /* Blocks and pieces come and go by the megabyte; fresh pages for each would halve the speed. */
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0)
        return;
    descriptors.rlim_cur = descriptors.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &descriptors);
    if (descriptors.rlim_max <=
        config->user_limits[RESOURCE_CONNECTIONS] + config->user_limits[RESOURCE_DESCRIPTORS])
        log_line(LOG_WARNING,
                 "one user could take all of the %ju descriptors that the system allows: lower "
                 "user-connections and user-descriptors",
                 (uintmax_t)descriptors.rlim_max);
}

/* systemd restarts the daemon unless its settings are wrong. */
static int status_for(const struct error *error) {
    return error->code == ERROR_BAD_PARAMETER ? EXIT_USAGE : EXIT_FAILURE;
}

static void warn_of_open_key(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & S_IROTH))
        log_line(LOG_WARNING, "any user can read the key file %s: chmod o-r it", path);
}

int program_run(int argc, char **argv, const struct driver *gpu_driver) {
    static struct config config;
    struct error error;
    if (!config_parse(&config, argc, argv, &error)) {
        (void)fprintf(stderr, "gpuchunkd: %s\nTry 'gpuchunkd --help'.\n", error.message);
        return status_for(&error);
    }
    if (config.wants_help) {
        config_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (config.wants_version) {
        puts("gpuchunkd " GPUCHUNK_VERSION);
        return EXIT_SUCCESS;
    }
    log_init(config.private_fd ? LOG_ERR : LOG_INFO);
    SSL_CTX *tls = config.key_file ? tls_context_new(config.key_file, TLS_SERVER, &error) : NULL;
    bool ok = tls || !config.key_file;
    if (tls)
        warn_of_open_key(config.key_file);
    if (ok && !config.wants_check) {
        prepare_process(&config);
        ok = server_run(&config, tls, gpu_driver, &error);
    }
    tls_context_free(tls);
    if (ok)
        return EXIT_SUCCESS;
    log_line(LOG_ERR, "%s", error.message);
    return status_for(&error);
}

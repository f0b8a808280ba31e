#include "daemon/program.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "daemon/log.h"
#include "daemon/server.h"

enum {
    EXIT_USAGE = 2
};

static void prepare_process(void) {
    (void)signal(SIGPIPE, SIG_IGN);
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", true);
    /* Blocks and pieces come and go by the megabyte; fresh pages for each would halve the speed. */
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

int program_run(int argc, char **argv, const struct driver *gpu_driver) {
    static struct config config;
    struct error error;
    if (!config_parse(&config, argc, argv, &error)) {
        (void)fprintf(stderr, "gpuchunkd: %s\nTry 'gpuchunkd --help'.\n", error.message);
        return EXIT_USAGE;
    }
    if (config.wants_help) {
        config_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (config.wants_version) {
        puts("gpuchunkd " GPUCHUNK_VERSION);
        return EXIT_SUCCESS;
    }
    if (config.wants_check)
        return EXIT_SUCCESS;
    if (config.private_fd)
        log_mute();
    prepare_process();
    if (server_run(&config, gpu_driver, &error))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "gpuchunkd: %s\n", error.message);
    return error.code == ERROR_BAD_PARAMETER ? EXIT_USAGE : EXIT_FAILURE;
}

#include "daemon/config.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <grp.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/config_file.h"
#include "gpu/pool.h"
#include "protocol/address.h"
#include "protocol/amount.h"
#include "protocol/util.h"

enum setting_kind {
    FLAG,
    DEVICES,
    PATH,
    ADDRESS,
    NUMBER,
    BYTES,
    DURATION,
    GROUP
};

static const char *const placeholders[] = {
    [FLAG] = "",      [DEVICES] = "LIST",  [ADDRESS] = "ADDRESS", [NUMBER] = "N",
    [BYTES] = "SIZE", [DURATION] = "TIME", [GROUP] = "GROUP",     [PATH] = "FILE",
};

/* Past every short option that getopt could return. */
enum {
    FIRST_OPTION = 256
};

#define AT(member) offsetof(struct config, member)

static const struct setting {
    const char *name;
    enum setting_kind kind;
    size_t offset;
    const char *preset;
    const char *help;
} settings[] = {
    {"listen", ADDRESS, AT(listen), NULL,
     "unix:PATH or tcp:HOST:PORT; may be repeated. By default " DEFAULT_SOCKET
     " under $XDG_RUNTIME_DIR, or else under /run"},
    {"allow-plain-tcp", FLAG, AT(allow_plain_tcp), NULL,
     "serve anyone who can reach a TCP address, unencrypted"},
    {"devices", DEVICES, AT(devices), "all",
     "the GPUs to use: numbers in PCI order or UUIDs with commas between, all, or none"},
    {"min-device-memory", BYTES, AT(min_device_memory), "2.5G",
     "a GPU with no more memory than this is not used"},
    {"use-all-gpus", FLAG, AT(use_all_gpus), NULL,
     "give a job an idle lower GPU rather than a turn on a busy higher one"},
    {"threads", NUMBER, AT(threads), NULL, "the CPU back end's threads; by default one a core"},
    {"tile-size", BYTES, AT(tile_size), NULL, "the most input in one tile; by default planned"},
    {"idle-release", DURATION, AT(idle_release_ms), "10m",
     "give a device's memory back after this long without work"},
    {"hang-timeout", DURATION, AT(hang_timeout_ms), "30s",
     "a device that takes this long over one tile has hung"},
    {"drain-timeout", DURATION, AT(drain_timeout_ms), "30s",
     "how long jobs may go on once the daemon is told to stop"},
    {"max-jobs", NUMBER, AT(max_jobs), "4096",
     "unfinished requests for each user; more are refused as busy"},
    {"user-memory", BYTES, AT(user_memory), "1G",
     "input held for each user; more is refused as busy"},
    {"user-attached-memory", BYTES, AT(user_attached_memory), "1T",
     "shared buffers and device memory attached for each user; more is refused as busy"},
    {"user-pinned-memory", BYTES, AT(user_pinned_memory), "16G",
     "shared buffers pinned for each user; more are copied instead"},
    {"ipc-group", GROUP, AT(ipc_group), NULL,
     "who besides the daemon's own user may send CUDA IPC handles"},
    /* From here on they are not keys of the file. */
    {"config", PATH, AT(file), NULL,
     "read 'key = value' lines, which flags override; after a '-' the file may be absent"},
    {"check-config", FLAG, AT(wants_check), NULL, "check the settings, and exit"},
    {"private", NUMBER, AT(private_fd), NULL,
     "serve only the socket with this descriptor, and exit when it closes"},
    {"help", FLAG, AT(wants_help), NULL, "print this"},
    {"version", FLAG, AT(wants_version), NULL, "print the version"},
};

static bool refuse(const struct setting *setting, const char *text, const char *expected,
                   struct error *error) {
    return FAIL(error, ERROR_BAD_PARAMETER, "%s must be %s, not '%s'", setting->name, expected,
                text);
}

static bool parse_number(const char *text, uint64_t *number) {
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && *number >= 1 && *number <= 1000000;
}

static bool apply(struct config *config, const struct setting *setting, const char *text,
                  struct error *error) {
    void *field = (char *)config + setting->offset;
    struct address address;
    const struct group *group = NULL;
    switch (setting->kind) {
    case FLAG:
        *(bool *)field = !text || strcmp(text, "true") == 0;
        return *(bool *)field || strcmp(text, "false") == 0 ||
               refuse(setting, text, "true or false", error);
    case DEVICES:
    case PATH:
        *(const char **)field = text;
        return setting->kind == PATH || pool_check_devices(text, error);
    case ADDRESS:
        if (config->listen.count == LISTENER_LIMIT)
            return FAIL(error, ERROR_BAD_PARAMETER,
                        "there can be at most %d addresses to listen on", LISTENER_LIMIT);
        config->listen.texts[config->listen.count++] = text;
        return address_parse(text, &address, error);
    case GROUP:
        group = getgrnam(text);
        if (!group)
            return refuse(setting, text, "the name of a group", error);
        *(gid_t *)field = group->gr_gid;
        return true;
    case NUMBER:
        return parse_number(text, field) ||
               refuse(setting, text, "a whole number from 1 to 1000000", error);
    case DURATION:
        return duration_parse(text, field) ||
               refuse(setting, text, "a time, such as 30s, 250ms or 10m", error);
    default:
        return size_parse(text, field) ||
               refuse(setting, text, "a size, such as 4096, 512M or 2.5G", error);
    }
}

bool config_allows(const struct config *config, const char *address, struct error *error) {
    return strncmp(address, "tcp:", 4) != 0 || config->allow_plain_tcp ||
           FAIL(error, ERROR_BAD_PARAMETER,
                "%s would serve anyone who can reach it: add --allow-plain-tcp", address);
}

static bool check(const struct config *config, struct error *error) {
    for (int i = 0; i < config->listen.count; i++)
        if (!config_allows(config, config->listen.texts[i], error))
            return false;
    if (config->hang_timeout_ms == 0)
        return FAIL(error, ERROR_BAD_PARAMETER, "hang-timeout must be more than 0");
    return !(config->private_fd && config->listen.count) ||
           FAIL(error, ERROR_BAD_PARAMETER, "a private daemon cannot also listen");
}

struct kept_text {
    struct kept_text *next;
    char text[];
};

static bool apply_from_file(void *context, const char *key, const char *value,
                            struct error *error) {
    struct config *config = context;
    const struct setting *setting = settings;
    while (setting->offset != AT(file) && strcmp(setting->name, key) != 0)
        setting++;
    if (setting->offset == AT(file))
        return FAIL(error, ERROR_BAD_PARAMETER, "unknown key '%s'", key);
    size_t size = strlen(value) + 1;
    struct kept_text *kept = malloc(sizeof *kept + size);
    if (!kept)
        return FAIL_NO_MEMORY(error);
    kept->next = config->kept;
    config->kept = kept;
    return apply(config, setting, memcpy(kept->text, value, size), error);
}

static bool apply_file(struct config *config, const char *path, struct error *error) {
    if (*path == '-' && access(++path, F_OK) != 0 && errno == ENOENT)
        return true;
    return config_file_read(path, apply_from_file, config, error);
}

static bool refuse_option(int found, const char *word, struct error *error) {
    if (optopt >= FIRST_OPTION)
        return FAIL(error, ERROR_BAD_PARAMETER, "--%s %s", settings[optopt - FIRST_OPTION].name,
                    found == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return FAIL(error, ERROR_BAD_PARAMETER, "unknown option '-%c'", optopt);
    return FAIL(error, ERROR_BAD_PARAMETER, "unknown option '%s'", word);
}

static bool apply_defaults(struct config *config, struct error *error) {
    cpu_set_t cores;
    *config = (struct config){
        .threads =
            sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1,
        .ipc_group = (gid_t)-1,
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].preset && !apply(config, &settings[i], settings[i].preset, error))
            return false;
    return true;
}

static bool apply_flags(struct config *config, int argc, char **argv, struct error *error) {
    struct option options[COUNT_OF(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        options[i].name = settings[i].name;
        options[i].has_arg = settings[i].kind == FLAG ? no_argument : required_argument;
        options[i].val = FIRST_OPTION + (int)i;
    }
    optind = 0;
    for (int found = 0; (found = getopt_long(argc, argv, ":", options, NULL)) != -1;) {
        if (found < FIRST_OPTION)
            return refuse_option(found, argv[optind - 1], error);
        if (!apply(config, &settings[found - FIRST_OPTION], optarg, error))
            return false;
    }
    return optind == argc ||
           FAIL(error, ERROR_BAD_PARAMETER, "unexpected argument '%s'", argv[optind]);
}

bool config_parse(struct config *config, int argc, char **argv, struct error *error) {
    struct config flags = {0};
    if (!apply_flags(&flags, argc, argv, error) || !apply_defaults(config, error) ||
        (flags.file && !apply_file(config, flags.file, error)))
        return false;
    /* Addresses on the command line replace the file's, rather than add to them. */
    if (flags.listen.count > 0)
        config->listen = (struct address_list){0};
    return apply_flags(config, argc, argv, error) && check(config, error);
}

void config_print_help(FILE *out) {
    (void)fputs("Usage: gpuchunkd [OPTION]...\n"
                "Cuts sequences into chunks on this host's GPUs, for gpuchunk and libgpuchunk.\n\n",
                out);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const struct setting *setting = &settings[i];
        (void)fprintf(out, "  --%s %s\n      %s", setting->name, placeholders[setting->kind],
                      setting->help);
        if (setting->preset)
            (void)fprintf(out, " (default: %s)", setting->preset);
        (void)fputc('\n', out);
    }
}

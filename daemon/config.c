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
#include "protocol/frame.h"
#include "protocol/util.h"

enum setting_kind {
    FLAG,
    DEVICES,
    PATH,
    ADDRESS,
    PLACE,
    NUMBER,
    BYTES,
    DURATION,
    GROUP
};

static const char *const placeholders[] = {
    [FLAG] = "",       [DEVICES] = "LIST", [ADDRESS] = "ADDRESS",
    [NUMBER] = "N",    [BYTES] = "SIZE",   [DURATION] = "TIME",
    [GROUP] = "GROUP", [PATH] = "FILE",    [PLACE] = "HOST:PORT",
};

/* Past every short option that getopt could return. */
enum {
    FIRST_OPTION = 256
};

#define AT(member) offsetof(struct config, member)
#define LIMIT(name, kind, member, preset, help)                                                    \
    { name, kind, AT(member), preset, help }
#define LIMITS(name, kind, resource, for_user, in_total, what)                                     \
    LIMIT("user-" name, kind, user_limits[resource], for_user, what ", for each user"),            \
        LIMIT("max-" name, kind, total_limits[resource], in_total,                                 \
              what ", for all users together")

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
    {"key-file", PATH, AT(key_file), NULL,
     "TCP clients must use TLS with this key, which 'gpuchunk keygen' makes"},
    {"allow-plain-tcp", FLAG, AT(allow_plain_tcp), NULL,
     "serve anyone who can reach a TCP address, unencrypted"},
    {"metrics", PLACE, AT(metrics), NULL, "serve /metrics and /healthz over HTTP here"},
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
     "a device that takes this long over one tile or allocation has hung"},
    {"drain-timeout", DURATION, AT(drain_timeout_ms), "30s",
     "how long jobs may go on once the daemon is told to stop"},
    {"handshake-timeout", DURATION, AT(handshake_timeout_ms), "10s",
     "how long a new client has for TLS and its hello"},
    {"frame-timeout", DURATION, AT(frame_timeout_ms), "30s",
     "how long a half-sent frame may make no progress"},
    {"max-frame", BYTES, AT(max_frame), "64M", "the largest payload of a frame, from 1M to 64M"},
    LIMITS("connections", NUMBER, RESOURCE_CONNECTIONS, "2048", "8192", "open connections"),
    LIMITS("jobs", NUMBER, RESOURCE_JOBS, "4096", "16384", "unfinished requests"),
    LIMITS("descriptors", NUMBER, RESOURCE_DESCRIPTORS, "8192", "32768",
           "descriptors that were sent and are still open"),
    LIMITS("regions", NUMBER, RESOURCE_REGIONS, "4096", "16384", "attached regions"),
    LIMITS("memory", BYTES, RESOURCE_MEMORY, "1G", "4G", "input that the daemon holds"),
    LIMITS("unread-results", BYTES, RESOURCE_UNREAD_RESULTS, "2G", "8G",
           "results that wait to be read"),
    LIMITS("attached-memory", BYTES, RESOURCE_ATTACHED_MEMORY, "1T", "4T",
           "attached shared buffers and device memory"),
    LIMITS("pinned-memory", BYTES, RESOURCE_PINNED_MEMORY, "16G", "32G", "pinned shared buffers"),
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
    char as_tcp[sizeof address];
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
    case PLACE:
        *(const char **)field = text;
        (void)snprintf(as_tcp, sizeof as_tcp, "tcp:%s", text);
        return address_parse(as_tcp, &address, error) || refuse(setting, text, "HOST:PORT", error);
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
    return strncmp(address, "tcp:", 4) != 0 || config->key_file || config->allow_plain_tcp ||
           FAIL(error, ERROR_BAD_PARAMETER,
                "%s would serve anyone who can reach it: add --key-file, or --allow-plain-tcp",
                address);
}

static bool check(const struct config *config, struct error *error) {
    for (int i = 0; i < config->listen.count; i++)
        if (!config_allows(config, config->listen.texts[i], error))
            return false;
    if (config->key_file && config->allow_plain_tcp)
        return FAIL(error, ERROR_BAD_PARAMETER, "key-file and allow-plain-tcp exclude each other");
    if (!config->hang_timeout_ms || !config->handshake_timeout_ms || !config->frame_timeout_ms)
        return FAIL(error, ERROR_BAD_PARAMETER, "%s-timeout must be more than 0",
                    !config->hang_timeout_ms    ? "hang"
                    : !config->frame_timeout_ms ? "frame"
                                                : "handshake");
    if (config->max_frame < MIB || config->max_frame > FRAME_PAYLOAD_LIMIT)
        return FAIL(error, ERROR_BAD_PARAMETER, "max-frame must be from 1M to 64M");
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

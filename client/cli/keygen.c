/* gpuchunk keygen */
#include "client/cli/commands.h"
#include "client/cli/complain.h"

int command_keygen(const struct arguments *arguments) {
    const char *path = arguments->files[0];
    if (!path || strcmp(path, "-") == 0)
        return complain(EXIT_USAGE, "keygen needs the name of a new file");
    return gpuchunk_key_generate(path) < 0 ? complain_of_library() : 0;
}

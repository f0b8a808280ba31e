#include "client/cli/outputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/complain.h"
#include "client/cli/progress.h"
#include "client/cli/quote.h"
#include "protocol/util.h"

bool outputs_would_spoil(const struct outputs *outputs, const struct stat *file) {
    return destination_is(&outputs->results, file) || destination_is(&outputs->picture, file);
}

bool outputs_have_draft(const struct outputs *outputs, const struct stat *file) {
    return destination_has_draft(&outputs->results, file) ||
           destination_has_draft(&outputs->picture, file);
}

static bool check_input(const struct outputs *outputs, const char *path) {
    struct stat file;
    if (!path || (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0 ||
        !outputs_would_spoil(outputs, &file))
        return true;
    complain_of_file(path, OWN_INPUT);
    return false;
}

static bool check_inputs(const struct outputs *outputs, const struct arguments *arguments) {
    for (char *const *path = arguments->files; *path; path++)
        if (!check_input(outputs, *path))
            return false;
    return check_input(outputs, arguments->active) &&
           check_input(outputs, arguments->connection.key_file);
}

static bool collide(const struct destination *results, const struct destination *picture) {
    if (picture->name && !picture->exists)
        return strcmp(picture->path, results->path) == 0;
    return destination_is(picture, &results->status);
}

int outputs_open(struct outputs *outputs, const struct arguments *arguments) {
    struct destination *results = &outputs->results;
    struct destination *picture = &outputs->picture;
    if (!destination_find(results, arguments->output ? arguments->output : "-"))
        return complain_of_writing(results->name);
    if (arguments->plot && !destination_find(picture, arguments->plot))
        return complain_of_writing(picture->name);
    /* This also saves the first input of someone who took --plot for a flag. */
    if (arguments->plot && destination_is_regular(picture) && !HAS_SUFFIX(picture->name, "svg"))
        return complain(EXIT_USAGE, "--plot writes SVG: give it a name such as cuts.svg");
    if (collide(results, picture))
        return complain(EXIT_USAGE, "the picture and the results need a file each");
    /* A shell's redirection has had its way already, and is the user's affair. */
    results->exists &= arguments->output != NULL;
    if (!check_inputs(outputs, arguments))
        return EXIT_USAGE;
    if (arguments->plot && !destination_open(picture))
        return complain_of_writing(picture->name);
    if (arguments->output && (!destination_open(results) || dup2(results->fd, STDOUT_FILENO) < 0))
        return complain_of_writing(results->name);
    if (arguments->format == FORMAT_NPY && isatty(STDOUT_FILENO))
        return complain(EXIT_USAGE, "a .npy array is not for a terminal: give --output FILE");
    progress_begin();
    return 0;
}

int outputs_close(struct outputs *outputs, int status) {
    struct destination *both[] = {&outputs->results, &outputs->picture};
    if (status == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = complain_of_output();
    for (size_t i = 0; i < COUNT_OF(both) && status == 0; i++)
        if (!destination_sync(both[i]))
            status = complain_of_writing(both[i]->name);
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        char quoted[QUOTED_ROOM];
        if (status != 0 && both[i]->is_open && *both[i]->draft)
            complain(EXIT_FAILURE, "%s was not %s", quote(quoted, FORMAT_TABLE, both[i]->name),
                     both[i]->exists ? "changed" : "written");
        if (status == 0 && !destination_commit(both[i]))
            status = complain_of_writing(both[i]->name);
        destination_close(both[i]);
    }
    return status;
}

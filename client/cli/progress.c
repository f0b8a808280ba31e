#include "client/cli/progress.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/input/source.h"
#include "client/cli/record.h"
#include "client/clock.h"
#include "protocol/util.h"

enum {
    FIRST_MS = 500,
    INTERVAL_MS = 100,
    BAR_WIDTH = 24,
    USUAL_COLUMNS = 80,
    LINE_ROOM = 160,
};

static struct {
    bool is_on;
    bool shares_terminal, feeds_program; /* where the results go */
    bool is_mid_line;                    /* they are on the terminal, and so far end there */
    uint64_t start, due;
} bar;

static volatile sig_atomic_t shown_width;

void progress_begin(void) {
    struct stat results = {0};
    (void)fstat(STDOUT_FILENO, &results);
    bar.is_on = isatty(STDERR_FILENO);
    bar.shares_terminal = isatty(STDOUT_FILENO);
    bar.feeds_program = S_ISFIFO(results.st_mode) || S_ISSOCK(results.st_mode);
    bar.start = clock_now();
    bar.due = bar.start + FIRST_MS * MILLISECOND;
}

int progress_patience(void) {
    return bar.is_on ? INTERVAL_MS : -1;
}

bool progress_is_due(void) {
    return bar.is_on && !bar.is_mid_line && clock_now() >= bar.due;
}

/* Returns and blanks work on every terminal. `width` bytes of the line are written over. */
static void overwrite(const char *text, size_t size, size_t width) {
    char line[LINE_ROOM + 2];
    memset(line, ' ', sizeof line);
    memcpy(line + 1, text, size);
    line[0] = line[width + 1] = '\r';
    ssize_t written = write(STDERR_FILENO, line, width + 2);
    (void)written;
}

static int put_bar(char *line, uint64_t done, uint64_t total) {
    double share = (double)min_u64(done, total) / (double)total;
    char cells[BAR_WIDTH + 1] = "";
    memset(cells, '-', BAR_WIDTH);
    memset(cells, '#', (size_t)(share * BAR_WIDTH));
    return sprintf(line, "[%s] %3d%% of %s", cells, (int)(share * 100), spell_bytes(total).text);
}

void progress_show(uint64_t done, uint64_t total, const char *note) {
    uint64_t now = clock_now();
    bar.due = now + INTERVAL_MS * MILLISECOND;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    if (bar.shares_terminal)
        (void)fflush(stdout);

    char line[LINE_ROOM];
    int size = total ? put_bar(line, done, total) : sprintf(line, "%s", spell_bytes(done).text);
    uint64_t seconds = (now - bar.start) / SECOND;
    (void)snprintf(line + size, sizeof line - (size_t)size, "  %" PRIu64 ":%02" PRIu64 "  %s",
                   seconds / 60, seconds % 60, note);
    /* A line that wraps could not be erased. */
    struct winsize window = {0};
    (void)ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t room = (size_t)(window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1;
    size_t width = min_u64(max_u64(strlen(line), (size_t)shown_width), room);
    shown_width = (sig_atomic_t)width;
    overwrite(line, min_u64(strlen(line), width), width);
}

void progress_follow(const struct source *source) {
    if (progress_is_due() && !isatty(source->fd))
        progress_show(source->position, source->file_size, "");
}

void progress_erase(void) {
    if (shown_width > 0)
        overwrite("", 0, (size_t)shown_width);
    shown_width = 0;
}

void progress_make_way(bool ends_line) {
    if (!bar.shares_terminal && !bar.feeds_program)
        return;
    progress_erase();
    bar.is_mid_line = !ends_line;
    /* From now on, that program may write to the terminal at any time. */
    bar.is_on &= !bar.feeds_program;
}

#include "protocol/placement.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const words[] = {
    [-PLACE_AUTO] = "auto",
    [-PLACE_ANY_GPU] = "gpu",
    [-PLACE_CPU] = "cpu",
};

bool placement_parse(const char *text, int *placement, struct error *error) {
    for (int place = PLACE_CPU; place < 0; place++) {
        if (strcmp(text, words[-place]) == 0) {
            *placement = place;
            return true;
        }
    }
    const char *number = strncmp(text, "gpu:", 4) == 0 ? text + 4 : text;
    size_t digits = strspn(number, "0123456789");
    if (digits == 0 || digits > 4 || number[digits] != '\0')
        return FAIL(error, ERROR_BAD_PARAMETER,
                    "device must be auto, gpu, cpu or a GPU's number, not '%s'", text);
    *placement = (int)strtol(number, NULL, 10);
    return true;
}

void placement_name(int placement, char name[PLACEMENT_NAME_SIZE]) {
    if (placement < 0)
        (void)snprintf(name, PLACEMENT_NAME_SIZE, "%s", words[-placement]);
    else
        (void)snprintf(name, PLACEMENT_NAME_SIZE, "gpu:%d", placement);
}

/* gpuchunkd with one scripted GPU. Its self-test, or the tile after it, does as $FAULT says. */
#include <stdlib.h>
#include <string.h>

#include "daemon/program.h"
#include "tests/unit/script.h"

static bool (*usual_upload)(struct slot *slot, struct tile *tile, struct error *error);

static bool upload_then_lose(struct slot *slot, struct tile *tile, struct error *error) {
    bool ok = usual_upload(slot, tile, error);
    if (!ok)
        script_lose();
    return ok;
}

int main(int argc, char **argv) {
    static struct driver driver;
    const char *fault = getenv("FAULT");
    driver = scripted_driver;
    script_begin(&(struct scripted_gpu){9, 0, 16 * GIB, 16 * GIB, false}, 1);
    if (fault && strcmp(fault, "hang") == 0) {
        script_close_gate(0, CALL_TILE);
        script_let_through(0, CALL_TILE, 0);
    } else {
        bool is_at_once = fault && strcmp(fault, "sticky self-test") == 0;
        script_fail(0, CALL_TILE, is_at_once ? 0 : 1, ERROR_DEVICE_FAILED);
    }
    if (fault && strstr(fault, "sticky")) {
        usual_upload = driver.upload;
        driver.upload = upload_then_lose;
    }
    return program_run(argc, argv, &driver);
}

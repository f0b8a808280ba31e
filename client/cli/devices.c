/* gpuchunk devices */
#include "client/cli/commands.h"
#include "client/cli/complain.h"
#include "client/cli/connect.h"
#include "client/cli/record.h"
#include "protocol/util.h"

int command_devices(const struct arguments *arguments) {
    gpuchunk_client *client = NULL;
    gpuchunk_device *devices = NULL;
    int status = connect_to_daemon(arguments, &client);
    if (status == 0 && gpuchunk_devices_get(client, &devices) < 0)
        status = complain_of_library();
    for (const gpuchunk_device *device = devices; device; device = device->next) {
        const struct cell cells[] = {
            {"device", CELL_TEXT, .text = device->device},
            {"name", CELL_TEXT, .text = device->name},
            {"valid", CELL_FLAG, .count = device->valid},
            {"reason", CELL_TEXT, .text = device->reason},
            {"capability", CELL_TEXT, .text = device->capability},
            {"uuid", CELL_TEXT, .text = device->uuid},
            {"total_memory", CELL_BYTES, .count = device->total_memory},
            {"free_memory", CELL_BYTES, .count = device->free_memory},
            {"pool_memory", CELL_BYTES, .count = device->pool_memory},
            {"threads", CELL_COUNT, .count = device->threads},
        };
        record_print(arguments->format, cells, COUNT_OF(cells), device == devices);
    }
    gpuchunk_devices_free(devices);
    gpuchunk_client_close(client);
    return status;
}

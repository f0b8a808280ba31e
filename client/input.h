/* Checks a caller's options and input, and makes the request that runs them. */
#pragma once

#include "client/client.h"

/* The recipe and the device, for input of the given type. */
bool options_to_message(const gpuchunk_options *options, const char *dtype, struct message *message,
                        struct error *error);

gpuchunk_job *input_to_request(gpuchunk_client *client, const gpuchunk_options *options,
                               const gpuchunk_input *input, struct error *error);

/* The monitor's figures in Prometheus's text format. No label holds anything that a client sent. */
#pragma once

#include <stdio.h>

#include "daemon/monitor/monitor.h"

void metrics_write(struct monitor *monitor, FILE *out);

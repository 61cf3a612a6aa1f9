/* Facts about the server, which system tables show as well. */
#pragma once

#include "sql/context.h"

/* In the data folder. */
#define SERVER_UUID_FILE "uuid"

/* Of the file system that holds the data. */
typedef struct {
    u64 total;
    u64 available;
} DiskSpace;

DiskSpace server_disk_space(const Context *context);
f64 server_uptime(const Context *context);

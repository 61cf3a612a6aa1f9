/* Counts each request that ends, and records it for system.query_log. */
#pragma once

#include "actors/gateway/dispatch.h"

/* The request has its final status, and still has its job if it ever had one. */
void query_log_add(const Request *request);

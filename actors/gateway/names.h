/* What clients are told of the server. */
#pragma once

const char *gateway_host_name(void);
/* UTC if the server's own zone is bad, which queries that need it report. */
const char *gateway_zone_name(void);

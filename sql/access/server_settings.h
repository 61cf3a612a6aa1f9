/* The settings that every session starts from: the built-in defaults, unless the server's configuration has others. */
#pragma once

#include "sql/settings.h"

/* For the supervisor, which calls it first before it forks. */
void server_settings_publish(const Settings *settings);
const Settings *server_settings(void);

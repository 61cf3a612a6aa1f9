/* Runs errands on a server, through libstoa. */
#pragma once

#include "tools/client/front.h"
#include "tools/libstoa/stoa.h"

/* Connects with the front's session, and becomes its runner until its arena ends. The options are borrowed. */
void remote_attach(Front *front, StoaOptions *options);

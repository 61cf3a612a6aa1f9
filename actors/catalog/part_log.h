/* Records the parts that each commit adds and removes, for system.part_log. */
#pragma once

#include "storage/catalog/writer.h"

PartWatcher part_log_add;

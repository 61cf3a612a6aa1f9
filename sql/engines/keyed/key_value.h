/* The definition of an EmbeddedRocksDB table. */
#pragma once

#include "sql/engines/table.h"

/* The columns of its PRIMARY KEY. Fails on any clause or argument that the engine cannot honour. */
Nodes key_value_key(const EngineClauses *storage);
TableSettings key_value_settings_resolve(SettingChanges changes);

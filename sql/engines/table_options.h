/* The parts of a table's definition that tune how it is stored. */
#pragma once

#include "runtime/column/type.h"
#include "sql/syntax/ast.h"
#include "storage/encoding/codec.h"

#define DEFAULT_INDEX_GRANULARITY "8192"

typedef struct {
    u32 index_granularity;
    u64 granule_bytes;
    u64 largest_merged_bytes;
    u64 deduplication_window;
    u64 replicated_window; /* the same, for a replicated table */
    u64 replicated_window_seconds;
    u64 merge_with_ttl_timeout;
    bool ttl_only_drop_parts;
    bool allow_nullable_key;
    bool is_transient;   /* Set and Join: persistent = 0 */
    bool takes_last_row; /* Join: join_any_take_last_row */
    bool allow_repeated_keys;
    bool allow_float_partitions;
    Str storage_policy; /* empty for the default one */
} TableSettings;

/* Fails on a setting that is unknown, or that would change results and is not honoured. */
TableSettings table_settings_resolve(SettingChanges changes);
/* The same for a table that is looked up by key, or has the engine Set. */
TableSettings keyed_settings_resolve(SettingChanges changes);
/* Whether a name in CREATE's SETTINGS is that of a query's setting, and not a MergeTree table's. */
bool table_setting_is_of_query(Str name);
/* With the arguments that ClickHouse writes where none are given. */
Nodes column_codecs_complete(Arena *arena, Nodes codecs, const Type *type);
/* A column's CODEC(...). */
Codec column_codec_resolve(Nodes codecs);
/* Those of a MergeTree table's settings that have an effect. */
SettingChanges table_settings_defaults(Arena *arena);

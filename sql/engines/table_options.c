#include "sql/engines/table_options.h"

#include <stdlib.h>

#include "runtime/base/error.h"
#include "sql/engines/words.h"

#define LARGEST_INDEX_GRANULARITY (1 << 20)
/* Looking up one key reads this many rows of each part. */
#define KEYED_GRANULARITY 1024
#define GRANULE_BYTES (10 * MIB)
#define LARGEST_MERGED_BYTES (150 * GIB)
#define TTL_TIMEOUT_SECONDS 14400
#define REPLICATED_WINDOW 10000
#define REPLICATED_WINDOW_SECONDS 3600
#define HIGHEST_ZSTD_LEVEL 22

static const char tuning_settings[] =
#define X(name) #name " "
#include "sql/engines/table_settings_ignored.def"
#undef X
    ;

/* Stoa behaves as if these were 0. */
static const char settings_kept_off[] = "assign_part_uuids table_readonly min_age_to_force_merge_seconds";

static u64 number_of(const SettingChange *change, u64 least, u64 most)
{
    if (most == 1 && word_is_among(change->value, "true false"))
        return str_is(change->value, "true");
    char *end;
    u64 value = strtoull(change->value.data, &end, 10);
    if (!change->value.size || end != change->value.data + change->value.size || value < least || value > most)
        fail(BAD_ARGUMENTS, "The table setting %.*s takes a number from %lu to %lu, not '%.*s'", STR_ARG(change->name),
             least, most, STR_ARG(change->value));
    return value;
}

static void apply_setting(TableSettings *settings, const SettingChange *change)
{
    Str name = change->name;
    if (str_is(name, "index_granularity")) {
        settings->index_granularity = number_of(change, 1, LARGEST_INDEX_GRANULARITY);
    } else if (str_is(name, "index_granularity_bytes")) {
        settings->granule_bytes = number_of(change, 0, UINT64_MAX);
    } else if (str_is(name, "max_bytes_to_merge_at_max_space_in_pool")) {
        settings->largest_merged_bytes = number_of(change, 0, UINT64_MAX);
    } else if (str_is(name, "non_replicated_deduplication_window")) {
        settings->deduplication_window = number_of(change, 0, INT64_MAX);
    } else if (str_is(name, "replicated_deduplication_window")) {
        settings->replicated_window = number_of(change, 0, INT64_MAX);
    } else if (str_is(name, "replicated_deduplication_window_seconds")) {
        settings->replicated_window_seconds = number_of(change, 0, INT64_MAX);
    } else if (str_is(name, "merge_with_ttl_timeout")) {
        settings->merge_with_ttl_timeout = number_of(change, 0, UINT32_MAX);
    } else if (str_is(name, "ttl_only_drop_parts")) {
        settings->ttl_only_drop_parts = number_of(change, 0, 1);
    } else if (str_is(name, "allow_nullable_key")) {
        settings->allow_nullable_key = number_of(change, 0, 1);
    } else if (str_is(name, "allow_floating_point_partition_key")) {
        settings->allow_float_partitions = number_of(change, 0, 1);
    } else if (str_is(name, "allow_suspicious_indices")) {
        settings->allow_repeated_keys = number_of(change, 0, 1);
    } else if (str_is(name, "disk") && str_is(change->value, "default")) {
        settings->storage_policy = STR("");
    } else if (str_is(name, "storage_policy")) {
        settings->storage_policy = change->value;
    } else if (word_is_among(name, settings_kept_off)) {
        if (!word_is_among(change->value, "0 false"))
            fail(NOT_IMPLEMENTED, "The table setting %.*s can only be 0", STR_ARG(name));
    } else if (!word_is_among(name, tuning_settings)) {
        fail(UNKNOWN_SETTING, "Unknown table setting `%.*s`", STR_ARG(name));
    }
}

bool table_setting_is_of_query(Str name)
{
    return settings_has(name) && !word_is_among(name, tuning_settings) && !str_is(name, "allow_suspicious_indices");
}

TableSettings table_settings_resolve(SettingChanges changes)
{
    TableSettings settings = { .granule_bytes = GRANULE_BYTES,
                               .largest_merged_bytes = LARGEST_MERGED_BYTES,
                               .replicated_window = REPLICATED_WINDOW,
                               .replicated_window_seconds = REPLICATED_WINDOW_SECONDS,
                               .merge_with_ttl_timeout = TTL_TIMEOUT_SECONDS };
    apply_setting(&settings, &(SettingChange){ STR("index_granularity"), STR(DEFAULT_INDEX_GRANULARITY) });
    FOR_EACH (change, changes)
        apply_setting(&settings, change);
    return settings;
}

SettingChanges table_settings_defaults(Arena *arena)
{
    TableSettings settings = table_settings_resolve((SettingChanges){ 0 });
    const SettingChange all[] = {
        { STR("index_granularity"), STR(DEFAULT_INDEX_GRANULARITY) },
        { STR("index_granularity_bytes"), str_format(arena, "%lu", (u64)settings.granule_bytes) },
        { STR("max_bytes_to_merge_at_max_space_in_pool"),
          str_format(arena, "%lu", (u64)settings.largest_merged_bytes) },
        { STR("merge_with_ttl_timeout"), str_format(arena, "%lu", (u64)settings.merge_with_ttl_timeout) },
        { STR("non_replicated_deduplication_window"), STR("0") },
        { STR("replicated_deduplication_window"), str_format(arena, "%lu", settings.replicated_window) },
        { STR("replicated_deduplication_window_seconds"),
          str_format(arena, "%lu", settings.replicated_window_seconds) },
        { STR("ttl_only_drop_parts"), STR("0") },
        { STR("allow_nullable_key"), STR("0") },
        { STR("storage_policy"), STR("default") },
    };
    return (SettingChanges){ arena_copy(arena, all, sizeof all), COUNT_OF(all) };
}

TableSettings keyed_settings_resolve(SettingChanges changes)
{
    TableSettings settings = table_settings_resolve((SettingChanges){ 0 });
    settings.index_granularity = KEYED_GRANULARITY;
    settings.allow_nullable_key = true;
    FOR_EACH (change, changes) {
        if (str_is(change->name, "persistent"))
            settings.is_transient = !number_of(change, 0, 1);
        else if (str_is(change->name, "join_any_take_last_row"))
            settings.takes_last_row = number_of(change, 0, 1);
        else if (!word_is_among(change->name,
                                "join_use_nulls max_rows_in_join max_bytes_in_join any_join_distinct_right_table_keys"))
            fail(UNKNOWN_SETTING, "Unknown table setting `%.*s`", STR_ARG(change->name));
        else if (!word_is_among(change->value, "0 false"))
            fail(NOT_IMPLEMENTED, "The table setting %.*s can only be 0", STR_ARG(change->name));
    }
    return settings;
}

static int zstd_level(const Node *codec)
{
    if (!codec->arguments.count)
        return 1;
    const Node *level = codec->arguments.items[0];
    if (!node_is_literal(level, LITERAL_NATURAL) || level->literal.natural > HIGHEST_ZSTD_LEVEL)
        fail(ILLEGAL_CODEC_PARAMETER, "The level of ZSTD must be a number up to %d", HIGHEST_ZSTD_LEVEL);
    return (int)level->literal.natural;
}

Codec column_codec_resolve(Nodes codecs)
{
    Codec resolved = { CODEC_DEFAULT };
    FOR_EACH (codec, codecs) {
        Str name = (*codec)->name;
        if (str_equal_ignoring_case(name, STR("ZSTD")))
            resolved = (Codec){ CODEC_ZSTD, zstd_level(*codec) };
        else if (str_equal_ignoring_case(name, STR("LZ4")) || str_equal_ignoring_case(name, STR("LZ4HC")))
            resolved = (Codec){ CODEC_LZ4 };
        else if (word_is_among(name, "AES_128_GCM_SIV AES_256_GCM_SIV"))
            fail(NOT_IMPLEMENTED, "Stoa does not encrypt columns");
        /* These name light encodings, which each segment chooses for itself. */
        else if (!word_is_among(name, "NONE Default Delta DoubleDelta Gorilla FPC T64 GCD ALP"))
            fail(UNKNOWN_CODEC, "Unknown codec `%.*s`", STR_ARG(name));
    }
    return resolved;
}

static u32 value_width(const Type *type)
{
    return type->id == TYPE_ARRAY ? value_width(type->children[0]) : layout_is_fixed(type->layout) ? type->width : 1;
}

Nodes column_codecs_complete(Arena *arena, Nodes codecs, const Type *type)
{
    enum { FPC_LEVEL = 12 };
    Nodes complete = { 0 };
    FOR_EACH (codec, codecs) {
        Str name = (*codec)->name;
        bool is_unsaid = !(*codec)->arguments.count && word_is_among(name, "Delta Gorilla ZSTD LZ4HC FPC");
        u64 usual = str_is(name, "ZSTD")    ? 1
                    : str_is(name, "LZ4HC") ? 0
                    : str_is(name, "FPC")   ? FPC_LEVEL
                                            : value_width(type);
        LIST_ADD(arena, &complete,
                 is_unsaid ? node_call(arena, name, (const Node *[]){ node_natural(arena, usual) }, 1) : *codec);
    }
    return complete;
}

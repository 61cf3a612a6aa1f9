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

/* They tune ClickHouse's own files and merges, and no result depends on them. */
static const char tuning_settings[] =
    "allow_experimental_reverse_key "
    "min_index_granularity_bytes enable_mixed_granularity_parts min_bytes_for_wide_part "
    "min_rows_for_wide_part min_bytes_for_full_part_storage ratio_of_defaults_for_sparse_serialization "
    "min_compress_block_size max_compress_block_size compress_marks compress_primary_key merge_max_block_size "
    "parts_to_delay_insert parts_to_throw_insert max_parts_in_total max_delay_to_insert old_parts_lifetime "
    "max_bytes_to_merge_at_min_space_in_pool enable_vertical_merge_algorithm "
    "vertical_merge_algorithm_min_rows_to_activate vertical_merge_algorithm_min_columns_to_activate "
    "fsync_after_insert fsync_part_directory max_suspicious_broken_parts "
    "use_const_adaptive_granularity add_minmax_index_for_numeric_columns "
    "auto_statistics_types enable_block_number_column enable_block_offset_column "
    "allow_experimental_replacing_merge_with_cleanup lightweight_mutation_projection_mode "
    "deduplicate_merge_projection_mode "
    "merge_with_recompression_ttl_timeout max_number_of_merges_with_ttl_in_pool min_bytes_for_compact_part "
    "min_rows_for_compact_part min_rows_for_full_part_storage write_final_mark serialization_info_version "
    "string_serialization_version remove_empty_parts cleanup_delay_period min_level_for_wide_part";

/* Stoa behaves as if these were 0. */
static const char settings_kept_off[] = "assign_part_uuids "
                                        "allow_floating_point_partition_key allow_suspicious_indices table_readonly "
                                        "min_age_to_force_merge_seconds optimize_row_order";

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
    } else if (str_is(name, "storage_policy")) {
        settings->storage_policy = change->value;
    } else if (word_is_among(name, settings_kept_off)) {
        if (!word_is_among(change->value, "0 false"))
            fail(NOT_IMPLEMENTED, "The table setting %.*s can only be 0", STR_ARG(name));
    } else if (!word_is_among(name, tuning_settings)) {
        fail(UNKNOWN_SETTING, "Unknown table setting `%.*s`", STR_ARG(name));
    }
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

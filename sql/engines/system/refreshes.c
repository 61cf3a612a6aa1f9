/* System tables that show dictionaries and refreshable views. */
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"

static const CatalogRefresh *refresh_of(Listing *rows, Arena *scratch, const Table *table)
{
    return catalog_find_refresh(rows->context->host->catalog(rows->context), scratch, table->stored.id);
}

static void add_names_and_types(Listing *rows, Arena *scratch, const Table *table, u32 first, u32 end)
{
    Names names = { 0 };
    Names types = { 0 };
    for (u32 i = first; i < end; i++) {
        LIST_ADD(scratch, &names, table->fields.items[i].name);
        LIST_ADD(scratch, &types, str_of(type_name(scratch, table->fields.items[i].type)));
    }
    add_texts(rows, names);
    add_texts(rows, types);
}

static void add_dictionary(Listing *rows, Arena *scratch, const Table *face)
{
    enum { NOT_LOADED, LOADED, FAILED };
    Context local = *rows->context;
    local.arena = local.shared = scratch;
    const CatalogRefresh *refresh = face->engine == ENGINE_DICTIONARY ? refresh_of(rows, scratch, face) : NULL;
    const Table *table = refresh ? table_reload(&local, face->stored.id, true) : NULL;
    if (!table)
        return;
    const DictionaryDefinition *definition = table->definition->create.dictionary;
    Dictionary dictionary = dictionary_of(table);
    u64 row_count = 0;
    u64 bytes = 0;
    FOR_EACH (part, table->stored.parts) {
        row_count += part->rows;
        bytes += catalog_part_bytes(part);
    }
    listing_add_str(rows, table->stored.database);
    listing_add_str(rows, table->stored.name);
    add_uuid(rows, table->stored.id);
    listing_add_integer(rows, refresh->success_time ? LOADED : refresh->error.size ? FAILED : NOT_LOADED);
    listing_add_text(rows, dictionary.type);
    add_names_and_types(rows, scratch, table, 0, definition->key.count);
    add_names_and_types(rows, scratch, table, dictionary.first_attribute, table->fields.count);
    listing_add_integer(rows, bytes);
    listing_add_integer(rows, row_count);
    listing_add_str(rows, dictionary_source_text(&local, table));
    listing_add_integer(rows, definition->lifetime_min);
    listing_add_integer(rows, definition->lifetime_max);
    listing_add_integer(rows, refresh->success_time - MIN(refresh->success_time, refresh->duration_ms / 1000));
    listing_add_integer(rows, refresh->success_time);
    listing_add_integer(rows, refresh->failures);
    *(f32 *)builder_add(listing_next_cell(rows)) = (f32)refresh->duration_ms / 1000;
    listing_add_str(rows, refresh->error);
    listing_add_str(rows, table->definition->create.comment);
}

static void fill_dictionaries(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITHOUT_PARTS, add_dictionary);
}

const SystemTable system_dictionaries = {
    "dictionaries", "SystemDictionaries", "The dictionaries, and how their last load went.",
    "database String, name String, uuid UUID, status Enum8('NOT_LOADED' = 0, 'LOADED' = 1, 'FAILED' = 2,"
    " 'LOADING' = 3, 'FAILED_AND_RELOADING' = 4, 'LOADED_AND_RELOADING' = 5, 'NOT_EXIST' = 6), type String,"
    " `key.names` Array(String), `key.types` Array(String), `attribute.names` Array(String),"
    " `attribute.types` Array(String), bytes_allocated UInt64, element_count UInt64, source String,"
    " lifetime_min UInt64, lifetime_max UInt64, loading_start_time DateTime, last_successful_update_time DateTime,"
    " error_count UInt64, loading_duration Float32, last_exception String, comment String",
    fill_dictionaries
};

static void add_view_refresh(Listing *rows, Arena *scratch, const Table *view)
{
    const CatalogRefresh *refresh = view->definition->create.refresh ? refresh_of(rows, scratch, view) : NULL;
    if (!refresh)
        return;
    Context *context = rows->context;
    bool is_stopped = view->stored.stopped & STOPPED_REFRESH;
    bool is_running = refresh->requests || context->host->rival_claim(context, view->stored.id).table_id;
    listing_add_str(rows, view->stored.database);
    listing_add_str(rows, view->stored.name);
    add_uuid(rows, view->stored.id);
    listing_add_text(rows, is_running ? "Running" : is_stopped ? "Disabled" : "Scheduled");
    listing_add_optional(rows, refresh->success_time, refresh->success_time);
    listing_add_optional(rows, refresh->success_time, refresh->duration_ms);
    listing_add_optional(rows, refresh->end_time, refresh->end_time);
    listing_add_integer(rows, MIN(refresh->due, UINT32_MAX));
    listing_add_str(rows, refresh->error);
    listing_add_integer(rows, refresh->failures);
}

static void fill_view_refreshes(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITHOUT_PARTS, add_view_refresh);
}

const SystemTable system_view_refreshes = {
    "view_refreshes", "SystemViewRefreshes", "The refreshable views, and how their last refresh went.",
    "database String, view String, uuid UUID, status String, last_success_time Nullable(DateTime),"
    " last_success_duration_ms Nullable(UInt64), last_refresh_time Nullable(DateTime),"
    " next_refresh_time Nullable(DateTime), exception String, retry UInt64",
    fill_view_refreshes
};

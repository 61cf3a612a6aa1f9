#include "sql/outside/collection.h"

#include "runtime/base/transfer.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"

static void transfer_entries(Transfer *transfer, CollectionEntries *entries)
{
    TRANSFER_EACH (transfer, entry, *entries) {
        transfer_text(transfer, &entry->key);
        transfer_text(transfer, &entry->value);
        entry->overriding = transfer_below(transfer, entry->overriding, NOT_OVERRIDABLE + 1);
    }
}

Str collection_encode(Arena *arena, CollectionEntries entries)
{
    Buffer out = { arena };
    transfer_entries(&(Transfer){ arena, &out }, &entries);
    return buffer_finish(&out);
}

CollectionEntries collection_decode(Arena *arena, Str name, const CatalogCollection *stored)
{
    if (stored->is_damaged)
        fail(CORRUPTED_DATA, "The named collection `%.*s` is damaged. Drop it, and create it again", STR_ARG(name));
    CollectionEntries entries = { 0 };
    Cursor bytes = cursor_over(stored->definition, CORRUPTED_DATA, "a named collection");
    transfer_entries(&(Transfer){ arena, .in = bytes }, &entries);
    return entries;
}

CollectionEntries collection_need(Context *context, Str name)
{
    const CatalogCollection *stored = catalog_find_collection(context->host->catalog(context), context->arena, name);
    if (!stored)
        fail(NAMED_COLLECTION_DOESNT_EXIST, "There is no named collection `%.*s`", STR_ARG(name));
    return collection_decode(context->arena, name, stored);
}

static void add_collection(Context *context, Listing *rows, Str name, CollectionEntries entries)
{
    static const char *const endings[] = { "", " OVERRIDABLE", " NOT OVERRIDABLE" };
    Buffer query = { context->arena };
    buffer_add_text(&query, "CREATE NAMED COLLECTION ");
    print_name(&query, name);
    listing_add_str(rows, name);
    Builder *map = listing_next_cell(rows);
    Builder *pairs = &map->children[0];
    FOR_EACH (entry, entries) {
        builder_add(pairs);
        builder_add_str(&pairs->children[0], entry->key);
        builder_add_str(&pairs->children[1], STR(HIDDEN_TEXT));
        buffer_add_text(&query, entry == entries.items ? " AS " : ", ");
        print_name(&query, entry->key);
        buffer_printf(&query, " = '" HIDDEN_TEXT "'%s", endings[entry->overriding]);
    }
    builder_end_array(map);
    listing_add_text(rows, "SQL");
    listing_add_str(rows, buffer_finish(&query));
}

static void fill_collections(Context *context, Listing *rows)
{
    CatalogReader *catalog = context->host->catalog(context);
    CatalogNames names = catalog_list_collections(catalog, context->arena);
    FOR_EACH (name, names) {
        const CatalogCollection *stored = catalog_find_collection(catalog, context->arena, *name);
        if (!stored)
            continue;
        CollectionEntries none = { 0 };
        add_collection(context, rows, *name,
                       stored->is_damaged ? none : collection_decode(context->arena, *name, stored));
    }
}

const SystemTable system_named_collections = {
    "named_collections", "SystemNamedCollections", "The named collections and their keys. No value is ever shown.",
    "name String, collection Map(String, String), source String, create_query String", fill_collections
};

/* CREATE, ALTER and DROP NAMED COLLECTION. */
#include "sql/outside/collection.h"

#include <stdlib.h>

#include "sql/access/access.h"
#include "sql/host.h"
#include "sql/statements/kinds.h"

#define MOST_KEYS 1000

static CollectionEntry *find_entry(CollectionEntries entries, Str key)
{
    FOR_EACH (entry, entries)
        if (str_equal(entry->key, key))
            return entry;
    return NULL;
}

static int compare_entries(const void *a, const void *b)
{
    return str_compare(((const CollectionEntry *)a)->key, ((const CollectionEntry *)b)->key);
}

static Str altered(Arena *arena, CollectionEntries entries, const CollectionStatement *statement)
{
    FOR_EACH (entry, statement->entries) {
        CollectionEntry *known = find_entry(entries, entry->key);
        if (known)
            *known = (CollectionEntry){ entry->key, entry->value, entry->overriding ?: known->overriding };
        else
            LIST_ADD(arena, &entries, *entry);
        if (entries.count > MOST_KEYS)
            fail(BAD_ARGUMENTS, "A named collection has at most %d keys", MOST_KEYS);
    }
    FOR_EACH (key, statement->deleted) {
        CollectionEntry *known = find_entry(entries, *key);
        if (!known)
            fail(BAD_ARGUMENTS, "The named collection `%s` has no key `%s`", statement->name.data, key->data);
        *known = entries.items[--entries.count];
    }
    if (!entries.count)
        fail(BAD_ARGUMENTS, "A named collection needs at least one key");
    qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
    return collection_encode(arena, entries);
}

/* False if another statement changed the collection meanwhile. */
static bool try_change(Context *context, const Statement *statement)
{
    const CollectionStatement *collection = statement->collection;
    const CatalogCollection *stored =
        catalog_find_collection(context->host->catalog(context), context->arena, collection->name);
    if (stored ? statement->if_not_exists : statement->if_exists)
        return true;
    if (stored && collection->verb == COLLECTION_CREATE)
        fail(NAMED_COLLECTION_ALREADY_EXISTS, "The named collection `%s` already exists", collection->name.data);
    if (!stored && collection->verb != COLLECTION_CREATE)
        fail(NAMED_COLLECTION_DOESNT_EXIST, "There is no named collection `%s`", collection->name.data);
    Operation operation = { CHANGE_REPLACE_COLLECTION, .name = collection->name,
                            .number = stored ? stored->checksum : 0 };
    if (collection->verb != COLLECTION_DROP) {
        CollectionEntries entries = { 0 };
        if (stored)
            entries = collection_decode(context->arena, collection->name, stored);
        operation.definition = altered(context->arena, entries, collection);
    }
    Change change = commit_begin(context);
    change_add(&change, operation);
    if (stored)
        change_add(&change, (Operation){ CHANGE_ERASE });
    return commit_try(context, &change);
}

void run_change_collection(Context *context, const Statement *statement)
{
    static const Privilege privileges[] = { PRIVILEGE_CREATE_NAMED_COLLECTION, PRIVILEGE_ALTER_NAMED_COLLECTION,
                                            PRIVILEGE_DROP_NAMED_COLLECTION };
    access_need(context, privileges[statement->collection->verb], EVERYTHING);
    check_name(statement->collection->name);
    while (!try_change(context, statement))
        context_check(context);
}

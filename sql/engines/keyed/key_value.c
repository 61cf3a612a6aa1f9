#include "sql/engines/keyed/key_value.h"

#include "sql/engines/words.h"

static bool is_zero_or_empty(const Node *node)
{
    return (node_is_literal(node, LITERAL_NATURAL) && !node->literal.natural) ||
           (node_is_literal(node, LITERAL_STRING) && !node->literal.string.size);
}

Nodes key_value_key(const EngineClauses *storage)
{
    FOR_EACH (argument, storage->engine->arguments)
        if (!is_zero_or_empty(*argument))
            fail(NOT_IMPLEMENTED, "The arguments ttl, rocksdb_dir and read_only of EmbeddedRocksDB are not supported");
    Nodes key = table_key_nodes(&storage->primary_key);
    if (!key.count)
        fail(BAD_ARGUMENTS, "EmbeddedRocksDB needs a PRIMARY KEY");
    FOR_EACH (column, key)
        if ((*column)->kind != NODE_NAME)
            fail(BAD_ARGUMENTS, "The PRIMARY KEY of EmbeddedRocksDB takes columns, and not expressions");
    return key;
}

/* Its own settings only tune how ClickHouse writes. */
TableSettings key_value_settings_resolve(SettingChanges changes)
{
    FOR_EACH (change, changes)
        if (!word_is_among(change->name, "optimize_for_bulk_insert bulk_insert_block_size"))
            fail(UNKNOWN_SETTING, "Unknown table setting `%.*s`", STR_ARG(change->name));
    return keyed_settings_resolve((SettingChanges){ 0 });
}

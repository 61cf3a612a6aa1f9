/* System tables that describe skip indexes and projections. */
#include "sql/engines/derived/projection.h"
#include "sql/engines/derived/skip_index.h"
#include "sql/engines/system/system.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"

static void add_names(Listing *rows, const Table *table, const Derived *derived)
{
    listing_add_str(rows, table->definition->target.database);
    listing_add_str(rows, table->stored.name);
    listing_add_str(rows, derived->name);
}

static void add_sizes(Listing *rows, const Table *table, const Derived *derived)
{
    u64 bytes = 0;
    u64 parts = 0;
    FOR_EACH (part, table->stored.parts) {
        const PartPiece *piece = derived_piece(part, derived);
        bytes += piece ? piece->bytes : 0;
        parts += piece != NULL;
    }
    listing_add_integer(rows, bytes);
    listing_add_integer(rows, parts);
}

static void add_indexes(Listing *rows, Arena *scratch, const Table *table)
{
    FOR_EACH (index, table->indexes) {
        const IndexDefinition *definition = (*index)->definition;
        Buffer expressions = { scratch };
        print_nodes(&expressions, table_key_nodes(&definition->expression));
        add_names(rows, table, &(*index)->derived);
        listing_add_str(rows, definition->type->name);
        listing_add_str(rows, node_sql(scratch, definition->type));
        listing_add_sql(rows, scratch, buffer_finish(&expressions));
        listing_add_integer(rows, definition->granularity);
        add_sizes(rows, table, &(*index)->derived);
    }
}

static void fill_indexes(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITH_PARTS, add_indexes);
}

const SystemTable system_data_skipping_indices = {
    "data_skipping_indices", "SystemDataSkippingIndices",
    "The skip indexes of every table, and how many parts have each.",
    "database String, table String, name String, type String, type_full String, expr String, granularity UInt64,"
    " data_compressed_bytes UInt64, parts UInt64",
    fill_indexes
};

static void add_projections(Listing *rows, Arena *scratch, const Table *table)
{
    FOR_EACH (projection, table->projections) {
        const Select *select = (*projection)->select;
        add_names(rows, table, &(*projection)->derived);
        listing_add_integer(rows, (*projection)->aggregates);
        Builder *key = listing_next_cell(rows);
        Nodes nodes = projection_key_nodes(scratch, select);
        FOR_EACH (node, nodes)
            builder_add_str(key->children, secrets_mask(scratch, node_sql(scratch, *node)));
        builder_end_array(key);
        Buffer text = { scratch };
        print_projection_select(&text, select);
        listing_add_sql(rows, scratch, buffer_finish(&text));
        add_sizes(rows, table, &(*projection)->derived);
    }
}

static void fill_projections(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITH_PARTS, add_projections);
}

const SystemTable system_projections = {
    "projections", "SystemProjections", "The projections of every table, and how many parts have each.",
    "database String, table String, name String, type Enum8('Normal' = 0, 'Aggregate' = 1), sorting_key Array(String),"
    " query String, data_compressed_bytes UInt64, parts UInt64",
    fill_projections
};

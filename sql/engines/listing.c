#include "sql/engines/listing.h"

#include "sql/analysis/analyze.h"
#include "sql/syntax/secrets.h"

Listing listing_start(Context *context, const char *structure)
{
    Listing listing = { context, structure_parse(context->shared, str_of(structure)) };
    listing.columns = ARENA_ARRAY(context->arena, Builder, listing.fields.count);
    for (u32 i = 0; i < listing.fields.count; i++)
        listing.columns[i] = builder_start(context->shared, listing.fields.items[i].type, 1);
    return listing;
}

Builder *listing_next_cell(Listing *listing)
{
    Builder *column = &listing->columns[listing->next_column];
    listing->next_column = (listing->next_column + 1) % listing->fields.count;
    return column;
}

void listing_add_str(Listing *listing, Str value)
{
    Builder *column = listing_next_cell(listing);
    ENSURE(column->type->layout == LAYOUT_STRING);
    builder_add_str(column, value);
}

void listing_add_text(Listing *listing, const char *value)
{
    listing_add_str(listing, value ? str_of(value) : STR(""));
}

void listing_add_sql(Listing *listing, Arena *scratch, Str sql)
{
    listing_add_str(listing, secrets_mask(scratch, sql));
}

void listing_add_integer(Listing *listing, u64 value)
{
    Builder *column = listing_next_cell(listing);
    ENSURE(layout_is_native_integer(column->type->layout));
    builder_add_integer(column, value);
}

void listing_add_optional(Listing *listing, bool is_known, u64 value)
{
    if (is_known)
        listing_add_integer(listing, value);
    else
        listing_skip(listing, 1);
}

void listing_add_f64(Listing *listing, f64 value)
{
    Builder *column = listing_next_cell(listing);
    ENSURE(column->type->layout == LAYOUT_F64);
    *(f64 *)builder_add(column) = value;
}

void listing_skip(Listing *listing, u32 count)
{
    for (u32 i = 0; i < count; i++)
        builder_add_default(listing_next_cell(listing));
}

const Relation *listing_finish(Listing *listing, Str name)
{
    ENSURE(listing->next_column == 0);
    Arena *shared = listing->context->shared;
    Block block = block_new(shared, listing->fields.count, listing->columns[0].rows);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = builder_finish(&listing->columns[i]);
    return relation_of_blocks(listing->context, name, listing->fields, arena_copy(shared, &block, sizeof block),
                              block.rows > 0);
}

#include "storage/catalog/change.h"

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"

#define NUMBER_FIELDS(X)     \
    X(kind)                  \
    X(optional)              \
    X(transient)             \
    X(table)                 \
    X(number)                \
    X(part.id)               \
    X(part.first_block)      \
    X(part.last_block)       \
    X(part.level)            \
    X(part.mutation)         \
    X(part.is_damaged)       \
    X(part.rows)             \
    X(mutation.number)       \
    X(mutation.state)        \
    X(mutation.changed_rows) \
    X(mutation.error_code)   \
    X(replica.id)            \
    X(replica.epoch)         \
    X(replica.leads)         \
    X(replica.runnable)      \
    X(seconds)               \
    X(refresh.due)           \
    X(refresh.requests)      \
    X(refresh.started_ns)    \
    X(refresh.duration_ms)   \
    X(refresh.stamp)

#define STR_FIELDS(X)   \
    X(database)         \
    X(name)             \
    X(new_database)     \
    X(new_name)         \
    X(definition)       \
    X(source.database)  \
    X(source.name)      \
    X(part.partition)   \
    X(part.summary)     \
    X(mutation.command) \
    X(mutation.request) \
    X(mutation.error)   \
    X(replica.path)     \
    X(replica.name)     \
    X(refresh.error)

void change_add(Change *change, Operation operation)
{
    LIST_ADD(change->arena, &change->operations, operation);
}

void change_add_about(Change *change, OperationKind kind, const CatalogTable *table, u64 number)
{
    change_add(change, (Operation){ kind, .table = table->id, .number = number });
}

void change_put_part(Change *change, const CatalogTable *table, const CatalogPart *part)
{
    change_add(change,
               (Operation){ CHANGE_ADD_PART, .table = table->id, .number = table->schema_version, .part = *part });
}

void change_add_part(Change *change, const CatalogTable *table, const CatalogPart *part)
{
    CatalogPart unnumbered = *part;
    unnumbered.first_block = unnumbered.mutation = 0;
    change_put_part(change, table, &unnumbered);
}

void change_remove_part(Change *change, const CatalogTable *table, const CatalogPart *part)
{
    change_add(change, (Operation){ CHANGE_REMOVE_PART, .table = table->id, .part.id = part->id });
}

Str part_home(const CatalogPart *part)
{
    FOR_EACH (piece, part->pieces)
        if (piece->disk.size)
            return piece->disk;
    return STR("");
}

void part_inherit_home(Arena *arena, CatalogPart *part, const CatalogPart *source)
{
    if (!part->pieces.count || part_home(part).size || !part_home(source).size)
        return;
    part->pieces = (PartPieces){ arena_copy(arena, part->pieces.items, part->pieces.count * sizeof(PartPiece)),
                                 part->pieces.count };
    part->pieces.items->disk = part_home(source);
}

void change_replace_parts(Change *change, const CatalogTable *table, const CatalogPart *sources, u32 count,
                          const CatalogPart *merged)
{
    ENSURE(count > 0);
    CatalogPart part = *merged;
    part.first_block = sources[0].first_block;
    part.last_block = sources[count - 1].last_block;
    part.level = part.mutation = 0;
    const CatalogPart *largest = sources;
    for (u32 i = 0; i < count; i++) {
        largest = sources[i].rows > largest->rows ? &sources[i] : largest;
        part.level = MAX(part.level, sources[i].level + 1);
        part.mutation = MAX(part.mutation, sources[i].mutation);
        change_remove_part(change, table, &sources[i]);
    }
    part_inherit_home(change->arena, &part, largest);
    if (part.rows)
        change_put_part(change, table, &part);
    else
        change_add_about(change, CHANGE_EXPECT_SCHEMA, table, table->schema_version);
}

bool operation_changes_contents(const Operation *operation)
{
    return operation->table != NEW_TABLE &&
           (operation->kind == CHANGE_ALTER_TABLE ||
            (operation->kind >= CHANGE_ADD_PART && operation->kind <= CHANGE_END_MUTATION));
}

Str pieces_encode(Arena *arena, PartPieces pieces)
{
    Buffer out = { arena };
    FOR_EACH (piece, pieces) {
        buffer_add_varint(&out, piece->label);
        buffer_add_varint(&out, piece->bytes);
        buffer_add_varint(&out, piece->digest.low);
        buffer_add_varint(&out, piece->digest.high);
        buffer_add_sized(&out, piece->disk);
        buffer_add_varint(&out, piece->is_remote);
        buffer_add_varint(&out, piece->file.transaction);
        if (piece->file.transaction)
            buffer_add_varint(&out, piece->file.number);
        else
            buffer_add_str(&out, piece->contents);
    }
    return buffer_finish(&out);
}

PartPieces pieces_decode(Arena *arena, Str bytes)
{
    PartPieces pieces = { 0 };
    for (Cursor in = cursor_over(bytes, CORRUPTED_DATA, "A part's list of files"); cursor_left(&in);) {
        PartPiece piece = { cursor_varint(&in) };
        piece.bytes = cursor_varint(&in);
        piece.digest.low = cursor_varint(&in);
        piece.digest.high = cursor_varint(&in);
        piece.disk = cursor_sized(&in);
        piece.is_remote = cursor_varint(&in);
        piece.file.transaction = cursor_varint(&in);
        if (piece.file.transaction)
            piece.file.number = cursor_varint(&in);
        else
            piece.contents = (Str){ cursor_take(&in, piece.bytes), piece.bytes };
        LIST_ADD(arena, &pieces, piece);
    }
    /* Parts are copied by value, so a list that grows must not do so in place. */
    pieces.capacity = 0;
    return pieces;
}

Str change_encode(Arena *arena, const Change *change)
{
    Buffer out = { arena };
    buffer_add_varint(&out, change->transaction);
    buffer_add_varint(&out, change->started_ns);
    buffer_add_varint(&out, change->operations.count);
    FOR_EACH (operation, change->operations) {
#define PUT_NUMBER(field) buffer_add_varint(&out, operation->field);
#define PUT_STR(field) buffer_add_sized(&out, operation->field);
        NUMBER_FIELDS(PUT_NUMBER)
        STR_FIELDS(PUT_STR)
        buffer_add_sized(&out, pieces_encode(arena, operation->part.pieces));
    }
    return buffer_finish(&out);
}

Change change_decode(Arena *arena, Str bytes)
{
    Cursor in = cursor_over(bytes, CORRUPTED_DATA, "A change to the catalog");
    Change change = { arena };
    change.transaction = cursor_varint(&in);
    change.started_ns = cursor_varint(&in);
    cursor_expect(&in, change.transaction != 0, "it has no transaction");
    for (u64 left = cursor_varint(&in); left > 0; left--) {
        Operation operation = { 0 };
#define GET_NUMBER(field) operation.field = cursor_varint(&in);
#define GET_STR(field) operation.field = cursor_sized(&in);
        NUMBER_FIELDS(GET_NUMBER)
        STR_FIELDS(GET_STR)
        operation.part.pieces = pieces_decode(arena, cursor_sized(&in));
        cursor_expect(&in, operation.kind < OPERATION_KINDS, "an operation is unknown");
        change_add(&change, operation);
    }
    cursor_expect(&in, cursor_left(&in) == 0, "bytes follow its end");
    return change;
}

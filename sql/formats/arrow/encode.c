#include "sql/formats/arrow/encode.h"

#include "runtime/column/selection.h"
#include "runtime/column/wide.h"
#include "sql/formats/container/values.h"

/* A batch that is being put together. */
typedef struct {
    const ArrowEncoder *encoder;
    Arena *arena;
    Buffer nodes;
    Buffer buffers;
    LIST(Str) pieces; /* of the body */
    u64 body_size;
} Body;

static void add_message(Buffer *out, const Buffer *header)
{
    u32 prefix[] = { ARROW_CONTINUATION, header->size };
    buffer_add(out, prefix, sizeof prefix);
    buffer_add(out, header->data, header->size);
}

/* Returns the link for its header. */
static size_t start_message(Buffer *header, MessageKind kind, u64 body_size)
{
    size_t root = flat_put_root(header);
    return flat_link_of(FLAT_PUT_TABLE(header, root, ARROW_VERSION_5, kind, FLAT_LINK, body_size), MESSAGE_HEADER);
}

void arrow_encode_schema(Buffer *out, ArrowSchema schema)
{
    Buffer header = { arena_child(out->arena) };
    arrow_schema_write(&header, start_message(&header, HOLDS_SCHEMA, 0), schema);
    add_message(out, &header);
    arena_destroy(header.arena);
}

static void add_buffer(Body *body, const void *data, size_t size)
{
    const ArrowEncoder *encoder = body->encoder;
    Str bytes = { data, size };
    u64 extent[] = { body->body_size, size };
    if (encoder->packing && size) {
        Str packed = packer_pack(encoder->packer, encoder->packing, bytes);
        u64 *prefix = ARENA_NEW(body->arena, u64, packed.size < size ? size : ARROW_STORED_RAW);
        if (packed.size < size)
            bytes = str_copy(body->arena, packed);
        LIST_ADD(body->arena, &body->pieces, (Str){ (const char *)prefix, sizeof *prefix });
        extent[1] = sizeof *prefix + bytes.size;
    }
    LIST_ADD(body->arena, &body->pieces, bytes);
    buffer_add(&body->buffers, extent, sizeof extent);
    body->body_size += ROUND_UP(extent[1], sizeof(u64));
}

static void add_bits(Body *body, const u8 *bytes, u32 rows, u8 flip)
{
    size_t size = CEIL_DIV((size_t)rows, 8);
    u8 *bits = ARENA_ARRAY(body->arena, u8, size);
    pack_bits(bits, bytes, rows);
    for (size_t i = 0; flip && i < size; i++)
        bits[i] ^= flip;
    add_buffer(body, bits, size);
}

static void add_node(Body *body, u64 rows, u64 null_count)
{
    buffer_add(&body->nodes, (u64[]){ rows, null_count }, 2 * sizeof(u64));
}

static void add_node_and_validity(Body *body, const Vector *vector)
{
    const u8 *nulls = vector_nulls(body->arena, vector);
    u32 null_count = nulls ? count_nonzero(nulls, vector->rows) : 0;
    add_node(body, vector->rows, null_count);
    add_bits(body, nulls, null_count ? vector->rows : 0, UINT8_MAX);
}

static void expect_offset(u64 total)
{
    if (total > INT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "A row is too large for Arrow's offsets of 32 bits");
}

static void add_strings(Body *body, const Vector *flat, bool has_offsets)
{
    const Str *strings = flat->data;
    u32 *offsets = ARENA_ARRAY(body->arena, u32, (size_t)flat->rows + 1);
    u64 total = 0;
    for (size_t row = 0, rows = flat->rows; row < rows; row++) {
        offsets[row] = total;
        total += strings[row].size;
    }
    expect_offset(total);
    offsets[flat->rows] = total;
    char *bytes = arena_alloc(body->arena, total + COPY_SLACK);
    for (size_t row = 0, rows = flat->rows; row < rows; row++)
        copy_padded(bytes + offsets[row], strings[row].data, strings[row].size);
    if (has_offsets)
        add_buffer(body, offsets, ((size_t)flat->rows + 1) * sizeof *offsets);
    add_buffer(body, bytes, total);
}

static const void *resized(Arena *arena, const Vector *flat, const i64 *values, size_t width)
{
    if (width == sizeof(i64))
        return values;
    u8 *out = arena_array(arena, flat->rows, width);
    for (u32 row = 0; row < flat->rows; row++) {
        if (width == sizeof(i32) && values[row] != (i32)values[row] && !vector_is_null(flat, row))
            fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "A time does not fit in Arrow's 32 bits");
        wide_store(out + row * width, width, wide_of_i128(values[row]));
    }
    return out;
}

static const void *fixed_values(Arena *arena, const ArrowField *field, const Vector *flat)
{
    const Type *type = flat->type;
    if (field->kind == ARROW_TIMESTAMP || field->kind == ARROW_TIME)
        return resized(arena, flat, time_ticks(arena, flat, field->scale), field->width);
    if (field->width != type->width)
        return resized(arena, flat, vector_integers(arena, flat), field->width);
    if (field->kind != ARROW_FIXED_BINARY)
        return flat->data;
    void *stored = arena_array(arena, flat->rows, field->width);
    wide_swap_bytes(type, stored, flat->data, flat->rows);
    return stored;
}

static void add_field(Body *body, const ArrowField *field, const Vector *vector);

static void add_lists(Body *body, const ArrowField *field, const Vector *flat)
{
    const Span *spans = flat->data;
    u32 *offsets = ARENA_ARRAY(body->arena, u32, (size_t)flat->rows + 1);
    u64 total = 0;
    for (u32 row = 0; row < flat->rows; row++) {
        offsets[row] = total;
        total += spans[row].size;
    }
    expect_offset(total);
    offsets[flat->rows] = total;
    add_buffer(body, offsets, ((size_t)flat->rows + 1) * sizeof *offsets);
    u32 *elements = ARENA_ARRAY(body->arena, u32, total);
    for (u32 row = 0; row < flat->rows; row++) {
        for (u32 i = 0; i < spans[row].size; i++)
            elements[offsets[row] + i] = spans[row].start + i;
    }
    add_field(body, field->children, vector_gather(body->arena, flat->children[0], elements, total));
}

static void add_union(Body *body, const ArrowField *field, const Vector *flat)
{
    const u8 *alternatives = vector_flatten(body->arena, flat->children[0])->data;
    u32 null_tag = field->child_count - 1;
    u8 *tags = ARENA_ARRAY(body->arena, u8, flat->rows);
    u32 *offsets = ARENA_ARRAY(body->arena, u32, flat->rows);
    LIST(u32) *members = arena_zeroed(body->arena, field->child_count, sizeof *members);
    for (u32 row = 0; row < flat->rows; row++) {
        tags[row] = alternatives[row] ? alternatives[row] - 1U : null_tag;
        offsets[row] = members[tags[row]].count;
        LIST_ADD(body->arena, &members[tags[row]], row);
    }
    add_node(body, flat->rows, 0);
    add_buffer(body, tags, flat->rows);
    add_buffer(body, offsets, flat->rows * sizeof *offsets);
    for (u32 i = 0; i < null_tag; i++)
        add_field(body, &field->children[i],
                  vector_gather(body->arena, flat->children[i + 1], members[i].items, members[i].count));
    add_node(body, members[null_tag].count, members[null_tag].count);
}

static Body start_body(const ArrowEncoder *encoder)
{
    return (Body){ encoder, encoder->scratch, { encoder->scratch }, { encoder->scratch } };
}

static void end_body(const Body *body, Buffer *header, size_t link, u32 rows)
{
    Packing packing = body->encoder->packing;
    size_t pair = 2 * sizeof(u64);
    size_t table = FLAT_PUT_TABLE(header, link, rows, FLAT_LINK, FLAT_LINK, packing ? FLAT_LINK : FLAT_ABSENT);
    flat_put_list(header, flat_link_of(table, BATCH_NODES), body->nodes.data, body->nodes.size / pair, pair);
    flat_put_list(header, flat_link_of(table, BATCH_BUFFERS), body->buffers.data, body->buffers.size / pair, pair);
    if (packing)
        FLAT_PUT_TABLE(header, flat_link_of(table, BATCH_COMPRESSION), packing == PACKING_ZSTD);
    Buffer *out = body->encoder->out;
    add_message(out, header);
    buffer_reserve(out, body->body_size);
    FOR_EACH (piece, body->pieces) {
        buffer_add_str(out, *piece);
        flat_pad(out);
    }
}

/* A file cannot replace a dictionary and pandas wants no repeats in one, so each batch adds only what is new. */
static const u32 *extend_dictionary(const ArrowEncoder *encoder, const ArrowField *field, const Vector *flat)
{
    Arena *arena = encoder->scratch;
    ArrowDictionary *dictionary = &encoder->dictionaries[field->dictionary];
    ChunkDictionary *known = &dictionary->known;
    known->entries.arena = encoder->context->shared;
    known->width = sizeof(Str);
    u32 *codes = ARENA_ZEROED(arena, u32, flat->rows);
    LIST(u32) fresh = { 0 };
    for (u32 row = 0; row < flat->rows; row++) {
        if (vector_is_null(flat, row))
            continue;
        Str bytes = layout_is_fixed(flat->type->layout) ? (Str){ vector_value(flat, row), flat->type->width }
                                                        : vector_str(flat, row);
        u32 count = known->count;
        chunk_dictionary_encode(known, &bytes, 1, &codes[row]);
        if (known->count > count)
            LIST_ADD(arena, &fresh, row);
    }
    if (fresh.count || !dictionary->is_begun) {
        Body body = start_body(encoder);
        add_field(&body, field->children, vector_gather(arena, flat, fresh.items, fresh.count));
        Buffer header = { arena };
        size_t link = start_message(&header, HOLDS_DICTIONARY, body.body_size);
        size_t table = FLAT_PUT_TABLE(&header, link, field->dictionary_id, FLAT_LINK, dictionary->is_begun);
        end_body(&body, &header, flat_link_of(table, DICTIONARY_BATCH), fresh.count);
        dictionary->is_begun = true;
    }
    return codes;
}

static void add_codes(Body *body, const ArrowField *field, const Vector *vector)
{
    Arena *arena = body->arena;
    const Type *code_type = type_of(TYPE_UINT32);
    bool by_entry = vector->form == VECTOR_DICTIONARY;
    vector = by_entry ? vector_prune_entries(arena, vector) : vector_flatten(arena, vector);
    const Vector *flat = by_entry ? vector->entries : vector;
    const Vector *codes =
        vector_over(arena, code_type, extend_dictionary(body->encoder, field, flat), NULL, flat->rows);
    if (by_entry)
        codes = vector_gather(arena, codes, vector->codes, vector->rows);
    add_buffer(body, field->width == sizeof(u32) ? codes->data : (const void *)vector_integers(arena, codes),
               (size_t)vector->rows * field->width);
}

static void add_field(Body *body, const ArrowField *field, const Vector *vector)
{
    if (field->kind == ARROW_NULL) {
        add_node(body, vector->rows, vector->rows);
        return;
    }
    if (field->kind == ARROW_UNION) {
        add_union(body, field, vector_flatten(body->arena, vector));
        return;
    }
    add_node_and_validity(body, vector);
    if (field->kind == ARROW_DICTIONARY) {
        add_codes(body, field, vector);
        return;
    }
    const Vector *flat = vector_flatten(body->arena, vector_retype(body->arena, vector, field->type));
    if (field->kind == ARROW_STRUCT) {
        for (u32 i = 0; i < field->child_count; i++)
            add_field(body, &field->children[i], flat->children[i]);
    } else if (field->type->layout == LAYOUT_ARRAY) {
        add_lists(body, field, flat);
    } else if (field->type->layout == LAYOUT_STRING) {
        add_strings(body, flat, field->kind != ARROW_FIXED_BINARY);
    } else if (field->kind == ARROW_BOOL) {
        add_bits(body, flat->data, flat->rows, 0);
    } else {
        add_buffer(body, fixed_values(body->arena, field, flat), (size_t)flat->rows * field->width);
    }
}

void arrow_encode_batch(const ArrowEncoder *encoder, ArrowSchema schema, const Block *block)
{
    Body body = start_body(encoder);
    for (u32 i = 0; i < schema.count; i++)
        add_field(&body, &schema.columns[i], block->columns[i]);
    Buffer header = { encoder->scratch };
    end_body(&body, &header, start_message(&header, HOLDS_BATCH, body.body_size), block->rows);
}

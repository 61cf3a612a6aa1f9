#include "runtime/column/selection.h"
#include "sql/analysis/analyze.h"
#include "sql/analysis/name_map.h"
#include "sql/formats/binary/fields.h"
#include "sql/formats/binary/native.h"
#include "sql/formats/binary/scanner.h"
#include "sql/functions/cast.h"

struct NativeReader {
    BinaryPiece *piece;
    u32 revision;
    bool may_skip_columns;
    FieldFinder *finder;
    Scanner *scanner;
    Arena *block_arena;
};

typedef struct {
    Scanner *scanner;
    size_t scanned;
} BlockCutter;

static BlockStart take_block_start(Cursor *cursor, u32 revision)
{
    BlockStart start;
    cursor_expect(cursor, block_start_take(cursor, revision, &start), "it ends too early");
    return start;
}

static ColumnStart take_column_start(Cursor *cursor, u32 revision)
{
    ColumnStart start;
    cursor_expect(cursor, column_start_take(cursor, revision, &start), "it ends too early");
    return start;
}

static void skip_column(Scanner *scanner, Cursor *cursor, Str type, u32 rows)
{
    scanner_expect_column(scanner, type, rows);
    cursor_expect(cursor, scanner_run(scanner, cursor), "it ends too early");
}

_Noreturn static void fail_twice(const BinaryPiece *piece, Str name)
{
    fail(DUPLICATE_COLUMN, "%s has two columns named `%.*s`", piece->name, STR_ARG(name));
}

Fields native_block_fields(const BinaryPiece *piece, Cursor *cursor, u32 revision)
{
    Arena *shared = piece->context->shared;
    Scanner *scanner = scanner_create(piece->arena, revision);
    BlockStart block = take_block_start(cursor, revision);
    Fields fields = { 0 };
    NameMap seen = { piece->arena };
    for (u32 i = 0; i < block.columns; i++) {
        ColumnStart column = take_column_start(cursor, revision);
        LIST_ADD(shared, &fields, (Field){ i, str_copy(shared, column.name), type_parse(shared, column.type) });
        if (name_map_add(&seen, column.name, piece))
            fail_twice(piece, column.name);
        skip_column(scanner, cursor, column.type, block.rows);
    }
    return fields;
}

NativeReader *native_reader_create(BinaryPiece *piece, u32 revision, bool may_skip_columns)
{
    Arena *arena = piece->arena;
    return ARENA_NEW(arena, NativeReader, piece, revision, may_skip_columns, field_finder_create(piece),
                     scanner_create(arena, revision), arena_child(arena));
}

typedef struct {
    Context *context;
    Arena *arena;
    const Vector *vector;
    const Type *type;
} Conversion;

static void convert(void *data)
{
    Conversion *conversion = data;
    const Vector *cast =
        vector_cast(conversion->context, conversion->arena, conversion->vector, conversion->type, CAST_EXACT);
    conversion->vector = vector_retype(conversion->arena, cast, conversion->type);
}

static void convert_column(const NativeReader *reader, const Field *field, DecodedRows *decoded)
{
    Context *context = reader->piece->context;
    Arena *arena = reader->block_arena;
    const Vector *sent = decoded->values[field->id];
    if (!context->settings->input_format_native_allow_types_conversion)
        fail(TYPE_MISMATCH, "Column `%.*s` came as %s, not as %s", STR_ARG(field->name), type_name(arena, sent->type),
             type_name(arena, field->type));
    const u8 *nulls = type_can_be_nullable(field->type) && !field->type->nullable ? vector_nulls(arena, sent) : NULL;
    if (nulls && !context->settings->input_format_null_as_default && count_nonzero(nulls, sent->rows))
        fail(CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN, "Column `%.*s` cannot be NULL", STR_ARG(field->name));
    decoded->gaps[field->id] = nulls;
    /* A key that no row uses need not suit the type. */
    Conversion conversion = { context, arena, vector_prune_entries(arena, sent), field->type };
    Error error;
    if (!guard(convert, &conversion, &error))
        fail(error.code, "%s, in column `%.*s`", error.message, STR_ARG(field->name));
    decoded->values[field->id] = conversion.vector;
}

static void read_column(const NativeReader *reader, Cursor *cursor, Str type_text, const Field *field,
                        DecodedRows *decoded)
{
    Arena *arena = reader->block_arena;
    if (decoded->values[field->id])
        fail_twice(reader->piece, field->name);
    const Type *type = str_is(type_text, type_name(arena, field->type)) ? field->type : type_parse(arena, type_text);
    if (type_equal(type, field->type))
        type = field->type;
    const Coding *coding = coding_of(arena, type, true);
    PrefixReader prefix = { arena, cursor, reader->piece->context->settings };
    cursor_expect(cursor, coding_take_prefix(coding, &prefix), "it ends too early");
    decoded->values[field->id] = coding_read(coding, arena, cursor, decoded->rows);
    if (type != field->type)
        convert_column(reader, field, decoded);
}

bool native_push_block(NativeReader *reader, Cursor *cursor, Pipe *pipe)
{
    BinaryPiece *piece = reader->piece;
    arena_reset(reader->block_arena);
    BlockStart block = take_block_start(cursor, reader->revision);
    DecodedRows decoded = decoded_rows_new(piece, reader->block_arena, block.rows);
    bool names_a_field = false;
    for (u32 i = 0; i < block.columns; i++) {
        ColumnStart column = take_column_start(cursor, reader->revision);
        const Field *field = field_finder_find(reader->finder, column.name, reader->may_skip_columns);
        names_a_field |= field != NULL;
        if (field && block.rows && field_finder_is_scanned(reader->finder, field))
            read_column(reader, cursor, column.type, field, &decoded);
        else
            skip_column(reader->scanner, cursor, column.type, block.rows);
    }
    if (block.rows && !names_a_field)
        fail_without_fields(piece);
    piece->rows += block.rows;
    return decoded_rows_push(piece, reader->block_arena, &decoded, pipe);
}

static void cut_blocks(BinaryPiece *piece)
{
    if (!piece->state) {
        Scanner *scanner = scanner_create(piece->arena, 0);
        scanner_expect_block(scanner);
        piece->state = ARENA_NEW(piece->arena, BlockCutter, scanner);
    }
    BlockCutter *cutter = piece->state;
    Cursor cursor = cursor_over(piece->bytes, CANNOT_READ_ALL_DATA, piece->name);
    cursor.at += cutter->scanned;
    while (scanner_run(cutter->scanner, &cursor)) {
        piece->whole = piece->bytes.size - cursor_left(&cursor);
        piece->rows += scanner_rows(cutter->scanner);
        scanner_expect_block(cutter->scanner);
    }
    cutter->scanned = piece->bytes.size - cursor_left(&cursor);
}

static bool push_blocks(BinaryPiece *piece, Pipe *pipe)
{
    NativeReader *reader = native_reader_create(piece, 0, piece->context->settings->input_format_skip_unknown_fields);
    piece->rows = 0;
    for (Cursor cursor = binary_piece_cursor(piece); cursor_left(&cursor);) {
        if (!native_push_block(reader, &cursor, pipe))
            return false;
    }
    return true;
}

static const Cutter block_cutter = { cut_blocks, push_blocks };

static Fields describe(const BinaryPiece *piece)
{
    Cursor cursor = binary_piece_cursor(piece);
    return native_block_fields(piece, &cursor, 0);
}

static Fields infer(Context *context, const Format *format, Input *input)
{
    return binary_infer(context, format, &block_cutter, input, describe);
}

static Source *read_native(Context *context, const Format *format, const ReadRequest *request)
{
    return binary_source(context, format, &block_cutter, request);
}

const Format native_format = { "Native",
                               "",
                               "native",
                               BINARY_CONTENT,
                               .can_append = true,
                               .tells_gaps = true,
                               .infer = infer,
                               .read = read_native,
                               .write = native_write };

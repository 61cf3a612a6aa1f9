#include "sql/formats/binary/scanner.h"

#include "sql/analysis/analyze.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/binary/revisions.h"
#include "sql/syntax/parser.h"

/* The numbered fields that go before a block. They matter only between servers. */
enum { INFO_END, INFO_IS_OVERFLOW, INFO_BUCKET, INFO_FIELDS };

struct Scanner {
    Arena *arena;
    Arena *column_arena;
    u32 revision;
    u32 rows;
    LIST(ScanStep) steps;
};

static bool skip_block_info(Cursor *cursor)
{
    u64 field;
    for (u32 taken = 0; partial_varint(cursor, &field); taken++) {
        if (field == INFO_END)
            return true;
        if (field >= INFO_FIELDS || taken == INFO_FIELDS)
            fail(INCORRECT_DATA, "%s is damaged: a block starts with the unknown field %lu", cursor->what, field);
        if (!partial_skip(cursor, field == INFO_IS_OVERFLOW ? sizeof(u8) : sizeof(i32)))
            break;
    }
    return false;
}

bool block_start_take(Cursor *cursor, u32 revision, BlockStart *start)
{
    Cursor rest = *cursor;
    u64 columns, rows;
    if ((revision && !skip_block_info(&rest)) || !partial_varint(&rest, &columns) || !partial_varint(&rest, &rows))
        return false;
    if (columns > MOST_COLUMNS)
        fail(TOO_LARGE_ARRAY_SIZE, "%s has a block of %lu columns, and the most is %d", rest.what, columns,
             MOST_COLUMNS);
    *start = (BlockStart){ columns, coding_checked_count(rows) };
    if (rows && !columns)
        fail(INCORRECT_DATA, "%s has a block with rows and no columns", rest.what);
    *cursor = rest;
    return true;
}

bool column_start_take(Cursor *cursor, u32 revision, ColumnStart *start)
{
    Cursor rest = *cursor;
    if (!partial_sized(&rest, LONGEST_COLUMN_NAME, &start->name) ||
        !partial_sized(&rest, LONGEST_COLUMN_NAME, &start->type))
        return false;
    if (revision >= SINCE_CUSTOM_LAYOUTS && !cursor_left(&rest))
        return false;
    if (revision >= SINCE_CUSTOM_LAYOUTS && cursor_u8(&rest))
        fail(NOT_IMPLEMENTED, "Column `%.*s` of a Native block has a custom layout", STR_ARG(start->name));
    *cursor = rest;
    return true;
}

/* The type's name without what has no bearing on its bytes, so that no function is bound and no zone is loaded. */
static const TypeNode *outline_of(Arena *arena, const TypeNode *node)
{
    if (str_is(node->name, "AggregateFunction"))
        return ARENA_NEW(arena, TypeNode, STR("String"));
    if (str_is(node->name, "SimpleAggregateFunction")) {
        if (node->arguments.count != 2 || !node->arguments.items[1].type)
            fail(BAD_ARGUMENTS, "SimpleAggregateFunction takes a function and a type");
        return outline_of(arena, node->arguments.items[1].type);
    }
    TypeNode *outline = ARENA_NEW(arena, TypeNode, node->name, node->has_parentheses);
    bool is_time = str_starts_with(node->name, STR("DateTime"));
    FOR_EACH (argument, node->arguments) {
        TypeArgument kept = *argument;
        if (kept.type)
            kept.type = outline_of(arena, kept.type);
        if (kept.type || !is_time || kept.value.kind != LITERAL_STRING)
            LIST_ADD(arena, &outline->arguments, kept);
    }
    return outline;
}

void scanner_push(Scanner *scanner, ScanStep step)
{
    LIST_ADD(scanner->arena, &scanner->steps, step);
}

void scanner_push_values(Scanner *scanner, const Coding *coding, u64 count)
{
    if (coding_checked_count(count))
        scanner_push(scanner, (ScanStep){ coding->layout->scan, coding, count });
}

static bool scan_bytes(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    u64 size = MIN(step->count, cursor_left(cursor));
    cursor->at += size;
    step->count -= size;
    return !step->count;
}

void scanner_push_bytes(Scanner *scanner, u64 size)
{
    scanner_push(scanner, (ScanStep){ scan_bytes, .count = size });
}

Arena *scanner_arena(Scanner *scanner)
{
    return scanner->column_arena;
}

static bool scan_prefix(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    Cursor rest = *cursor;
    Arena *arena = arena_child(scanner->column_arena);
    if (!coding_take_prefix(step->coding, &(PrefixReader){ arena, &rest })) {
        arena_destroy(arena);
        return false;
    }
    *cursor = rest;
    return true;
}

static void push_column(Scanner *scanner, Str type, u32 rows)
{
    if (!rows)
        return;
    Arena *arena = scanner->column_arena;
    arena_reset(arena);
    const Coding *coding = coding_of(arena, type_resolve(arena, outline_of(arena, parse_type(arena, type))), true);
    scanner_push_values(scanner, coding, rows);
    scanner_push(scanner, (ScanStep){ scan_prefix, coding });
}

static bool scan_columns(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    ColumnStart column;
    if (!step->count || !column_start_take(cursor, scanner->revision, &column))
        return !step->count;
    scanner_push(scanner, (ScanStep){ scan_columns, .count = step->count - 1 });
    push_column(scanner, column.type, scanner->rows);
    return true;
}

static bool scan_block(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    BlockStart start;
    if (!block_start_take(cursor, scanner->revision, &start))
        return false;
    scanner->rows = start.rows;
    scanner_push(scanner, (ScanStep){ scan_columns, .count = start.columns });
    return true;
}

Scanner *scanner_create(Arena *arena, u32 revision)
{
    return ARENA_NEW(arena, Scanner, arena, arena_child(arena), revision);
}

void scanner_expect_block(Scanner *scanner)
{
    scanner->steps.count = 0;
    scanner_push(scanner, (ScanStep){ scan_block });
}

void scanner_expect_column(Scanner *scanner, Str type, u32 rows)
{
    scanner->steps.count = 0;
    push_column(scanner, type, rows);
}

bool scanner_run(Scanner *scanner, Cursor *cursor)
{
    while (scanner->steps.count) {
        ScanStep step = scanner->steps.items[--scanner->steps.count];
        if (!step.run(scanner, &step, cursor)) {
            scanner_push(scanner, step);
            return false;
        }
    }
    return true;
}

u32 scanner_rows(const Scanner *scanner)
{
    return scanner->rows;
}

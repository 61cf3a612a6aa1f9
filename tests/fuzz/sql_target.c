/* An input is a script. Each statement is parsed, printed and parsed again, and then run. */
#include "sql/aggregates/aggregate.h"
#include "sql/functions/function.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/sql_mutator.h"
#include "tests/fuzz/target.h"

typedef struct {
    Arena *arena;
    Str text;
    PrintStyle style;
    Str printed; /* empty for a kind of statement that has no printer */
} Printing;

static void parse_and_print(void *argument)
{
    Printing *printing = argument;
    const Statement *statement = parse_statement(printing->arena, printing->text);
    StatementKind kind = statement->kind;
    Buffer out = { printing->arena };
    if (kind == STATEMENT_SELECT)
        print_select(&out, statement->select, printing->style);
    else if (kind == STATEMENT_CREATE_TABLE || kind == STATEMENT_CREATE_VIEW || kind == STATEMENT_CREATE_DICTIONARY)
        print_create(&out, statement, printing->style);
    printing->printed = buffer_finish(&out);
}

/* The catalog keeps definitions as printed text, so one that reads back differently is a damaged table. */
static void check_round_trip(Arena *arena, Str text)
{
    Printing first = { arena, text, text.size % 2 ? PRINT_ONE_LINE : PRINT_INDENTED };
    Error error;
    if (!guard(parse_and_print, &first, &error) || !first.printed.size)
        return;
    Printing second = { arena, first.printed, first.style };
    if (guard(parse_and_print, &second, &error)) {
        if (!str_equal(first.printed, second.printed))
            panic("printed first as\n%s\nand then as\n%s", first.printed.data, second.printed.data);
    } else if (error.code != TOO_DEEP_RECURSION && error.code != TOO_DEEP_AST && error.code != MEMORY_LIMIT_EXCEEDED) {
        panic("printed as\n%s\nwhich gives %s", first.printed.data, error.message);
    }
}

static bool run(Arena *arena, Str script)
{
    sandbox_reset();
    bool succeeded = false;
    Str statement;
    for (bool is_complete; script_next(&script, &statement, &is_complete);) {
        check_round_trip(arena, statement);
        succeeded = sandbox_run(statement, (Str){ 0 }, NULL);
    }
    return succeeded;
}

/* tools/fuzz adds the cases of tests/sql to these. */
static Inputs make_seeds(Arena *arena)
{
    Inputs seeds = { 0 };
    LIST_ADD(arena, &seeds,
             STR("CREATE TABLE t (k UInt8, s String) ORDER BY k; INSERT INTO t VALUES (1, 'a'), (2, 'b');"
                 " ALTER TABLE t UPDATE s = 'c' WHERE k = 1; OPTIMIZE TABLE t FINAL; SELECT * FROM t"));
    for (const Function *const *function = function_list(); *function; function++)
        LIST_ADD(arena, &seeds, str_format(arena, "SELECT %s", (*function)->example.sql));
    for (const AggregateInfo *const *info = aggregate_list(); *info; info++)
        LIST_ADD(arena, &seeds, str_format(arena, "SELECT %s", (*info)->example.sql));
    return seeds;
}

const FuzzTarget sql_target = { "sql", run, make_seeds, sql_mutate };

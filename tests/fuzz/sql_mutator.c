#include "tests/fuzz/sql_mutator.h"

#include "sql/aggregates/aggregate.h"
#include "sql/analysis/type_families.h"
#include "sql/functions/function.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"
#include "tests/fuzz/target.h"

#define LONGEST_SCRIPT (4 * KIB)
#define MOST_TRIES 6

// clang-format off
static const char *const values[] = {
    "0", "1", "-1", "2", "7", "64", "255", "256", "65537", "2147483647", "-2147483648", "4294967295",
    "9223372036854775807", "-9223372036854775808", "18446744073709551615", "0.5", "-0.0", "1e308", "-1e100", "nan",
    "inf", "-inf", "NULL", "true", "''", "'a'", "'\\0'", "'\\xff\\xf0'", "'%_\\\\'", "'é€𝄞'", "repeat('ab', 100)", "[]",
    "[[]]", "[NULL]", "[1, 2, 3]", "['a', '']", "[nan, 0]", "tuple()", "(1, 'a')", "(NULL, [])", "map()", "map('a', 1)",
    "toInt8(-128)", "toInt128('-170141183460469231731687303715884105728')", "toUInt256(-1)", "toFloat32(1.5)",
    "toDecimal32(-1.5, 8)", "toDecimal128('1e30', 2)", "toDecimal256(1, 70)", "toDate(0)", "toDate(65535)",
    "toDate32('1900-01-01')", "toDate32('2299-12-31')", "toDateTime(4294967295, 'Asia/Kolkata')",
    "toDateTime64('1900-01-01', 9, 'America/New_York')", "reinterpret(9223372036854775807, 'DateTime64(0)')",
    "reinterpret(-2147483648, 'Date32')", "toFixedString('a', 3)", "toUUID('ffffffff-0000-0000-0000-000000000001')",
    "toIPv4('1.2.3.4')", "toIPv6('::1')", "CAST('a', 'Enum8(\\'a\\' = -1)')", "CAST(NULL, 'Nullable(String)')",
    "INTERVAL 9223372036854775807 MONTH", "INTERVAL -1 SECOND", "number", "*", "(SELECT 1 WHERE 0)", "count()",
    "arrayJoin([0, -1, 9223372036854775807])", "arrayJoin(['', 'abc'])", "arrayJoin([NULL, 1])", "arrayJoin([[], [1]])",
};

/* @ stands for what was there. */
static const char *const wrappers[] = {
    "materialize(@)", "materialize(@)", "materialize(@)", "toNullable(@)", "toLowCardinality(@)",
    "materialize(toLowCardinality(toNullable(@)))", "arrayJoin([@, @, NULL])", "arrayJoin([@, @])", "[@]", "tuple(@)",
    "(@, @)", "@, @", "map(1, @)", "(SELECT @)", "-@", "NOT @", "toString(@)", "any(@)", "any(@) OVER ()", "(@ AS x)",
    "arrayMap(x -> @, [1, 2])[1]", "if(materialize(0), @, NULL)", "assumeNotNull(nullIf(materialize(@), @))",
    "@ IN (SELECT @)", "@ IN (@, NULL)", "(@ = @)", "(@ * @)", "(@ - 1)", "defaultValueOfArgumentType(@)",
    "arrayFilter(x -> 0, [@])",
};

static const char *const statement_wrappers[] = {
    "SELECT * FROM (@)", "SELECT count() FROM (@)", "SELECT DISTINCT * FROM (@) ORDER BY ALL DESC LIMIT 2",
    "SELECT *, count() FROM (@) GROUP BY ALL WITH TOTALS", "SELECT * FROM (@) AS l FULL JOIN (@) AS r ON 1",
    "(@) UNION ALL (@)", "(@) EXCEPT (@)", "WITH w AS (@) SELECT * FROM w WHERE tuple(*) IN (SELECT tuple(*) FROM w)",
    "EXPLAIN @", "EXPLAIN PIPELINE @", "EXPLAIN SYNTAX @", "DESCRIBE (@)", "@ FROM numbers(3)", "@ FROM numbers(70)",
    "@ FROM numbers(0)", "@ FINAL", "@ WHERE 0", "@ GROUP BY 1 WITH CUBE", "@ HAVING 1", "@ ORDER BY 1 WITH FILL",
    "@ LIMIT 1 BY 1", "@ LIMIT 1, 1", "@ FORMAT JSON", "@ FORMAT PrettyCompact", "@ FORMAT CSV", "@ FORMAT Parquet",
    "CREATE VIEW v AS @; SELECT * FROM v", "CREATE TABLE c ORDER BY () AS @; OPTIMIZE TABLE c FINAL; SELECT * FROM c",
    "@; @", "",
};

static const char *const types[] = {
    "UInt8", "Int8", "Int16", "UInt32", "Int32", "Int64", "UInt64", "Int128", "UInt256", "Float32", "Float64", "Bool",
    "String", "String", "FixedString(1)", "FixedString(16)", "Decimal(9, 9)", "Decimal(18, 2)", "Decimal(38, 0)",
    "Decimal(76, 40)", "Date", "Date32", "DateTime", "DateTime('Europe/Berlin')", "DateTime64(0)", "DateTime64(9)",
    "Time", "Time64(6)", "UUID", "IPv4", "IPv6", "Enum8('a' = 1, '' = -128)", "Nullable(Int64)", "Nullable(String)",
    "Nullable(Nothing)", "LowCardinality(String)", "LowCardinality(Nullable(String))", "Array(UInt8)",
    "Array(Nullable(String))", "Array(Array(Float64))", "Tuple()", "Tuple(a Int32, b String)",
    "Array(Tuple(Date, Array(String)))", "Map(String, Int64)", "Map(UInt8, Array(String))", "Point", "Dynamic", "JSON",
    "Variant(String, UInt64, Array(UInt8))", "AggregateFunction(uniq, UInt64)",
    "AggregateFunction(groupArray, String)", "SimpleAggregateFunction(max, String)",
};

static const char *const combinators[] = {
    "", "", "", "", "If", "Array", "State", "Merge", "Distinct", "OrNull", "OrDefault", "ForEach", "Map", "SimpleState",
};
// clang-format on

typedef LIST(Token) Tokens;

typedef struct {
    Arena *arena;
    Str text;
    Tokens tokens; /* the last is TOKEN_END */
} Script;

static Script script_of(Arena *arena, Str text)
{
    Script script = { arena, text };
    Token token = lex(text, 0);
    for (; token.kind != TOKEN_END; token = lex(text, token_end(text, token)))
        LIST_ADD(arena, &script.tokens, token);
    LIST_ADD(arena, &script.tokens, token);
    return script;
}

static Str text_between(const Token *first, const Token *last)
{
    return (Str){ first->text.data, last->text.data + last->text.size - first->text.data };
}

/* A token that passes the test, or the end if a few tries find none. Later ones are likelier: a script starts by
 * making its tables. */
static const Token *pick_token(const Script *script, bool test(const Token *token))
{
    u32 count = script->tokens.count - 1;
    for (u32 tries = 0; count && tries < 40; tries++) {
        u32 first = random_below(count);
        u32 second = random_below(count);
        const Token *token = &script->tokens.items[MAX(first, second)];
        if (test(token))
            return token;
    }
    return &script->tokens.items[count];
}

static bool is_anything(const Token *token)
{
    return true;
}

static bool is_string(const Token *token)
{
    return token->kind == TOKEN_STRING && token->text.size >= 2;
}

static bool is_call(const Token *token)
{
    return token->kind == TOKEN_WORD && token_is(token[1], "(");
}

static bool is_aggregate(const Token *token)
{
    for (const AggregateInfo *const *info = aggregate_list(); *info && is_call(token); info++) {
        if (str_starts_with(token->text, str_of((*info)->name)) && !function_find(token->text))
            return true;
    }
    return false;
}

static bool is_function(const Token *token)
{
    return is_call(token) && function_find(token->text);
}

static bool is_type(const Token *token)
{
    TypeFamily family;
    for (u32 i = 0; token->kind == TOKEN_WORD && type_family_describe(i, &family); i++) {
        if (str_is(token->text, family.name))
            return true;
    }
    return false;
}

static bool is_operand(const Token *token)
{
    if (token->kind == TOKEN_WORD)
        return is_function(token) || is_aggregate(token) || (token->text.size < 3 && token->text.data[0] >= 'a');
    return token->kind == TOKEN_NUMBER || token->kind == TOKEN_STRING || token_is(*token, "[");
}

/* The token, with any brackets that it opens or is followed by. */
static Str whole_term(const Token *first)
{
    const Token *last = first + is_call(first);
    for (int depth = 0; last->kind != TOKEN_END; last++) {
        depth += token_is_any(*last, "( [") - token_is_any(*last, ") ]");
        if (depth <= 0)
            break;
    }
    return text_between(first, last);
}

static Str pick_statement(const Script *script)
{
    const Token *first = pick_token(script, is_anything);
    const Token *last = first;
    while (first > script->tokens.items && !token_is(first[-1], ";"))
        first--;
    while (last->kind != TOKEN_END && !token_is(last[1], ";"))
        last++;
    return text_between(first, last);
}

static Str wrap(Arena *arena, const char *wrapper, Str inside)
{
    Buffer out = { arena };
    for (; *wrapper; wrapper++)
        buffer_add_str(&out, *wrapper == '@' ? inside : (Str){ wrapper, 1 });
    return buffer_finish(&out);
}

static const Function *random_function(void)
{
    u32 count = 1;
    while (function_list()[count])
        count++;
    return function_list()[random_below(count)];
}

static Str random_aggregate(Arena *arena)
{
    u32 count = 1;
    while (aggregate_list()[count])
        count++;
    return str_format(arena, "%s%s", aggregate_list()[random_below(count)]->name, PICK(combinators));
}

const char *random_type_name(void)
{
    return PICK(types);
}

Str random_setting(Arena *arena, const char *part)
{
    static const struct {
        const char *name;
        const char *kind;
    } honoured[] = {
#define X(kind, name, initial, description) { #name, #kind },
#include "sql/settings.def"
#undef X
    };
    static const char *const numbers[] = { "0", "1", "2", "3", "1000", "18446744073709551615" };
    static const char *const texts[] = { "''", "';'", "'\\n'", "'\"'", "'ab'", "'CSV'", "'JSON'", "'best_effort'" };
    for (;;) {
        u32 chosen = random_below(COUNT_OF(honoured));
        const char *name = honoured[chosen].name;
        const char *kind = honoured[chosen].kind;
        /* These make a statement sleep, which the limit on CPU time would not end. */
        if (!strstr(name, part) || strstr(name, "sleep") || strstr(name, "delay") || strstr(name, "timeout"))
            continue;
        u32 choices = strcmp(kind, "BOOL") == 0 ? 2 : COUNT_OF(numbers);
        return str_format(arena, "%s = %s", name, strstr(kind, "TEXT") ? PICK(texts) : numbers[random_below(choices)]);
    }
}

static Str mutate_operand(const Script *script, const Script *donor)
{
    Arena *arena = script->arena;
    Str old = whole_term(pick_token(script, is_operand));
    Str choices[] = {
        str_of(PICK(values)),
        str_of(PICK(values)),
        wrap(arena, "materialize(@)", str_of(PICK(values))),
        wrap(arena, PICK(wrappers), old),
        wrap(arena, PICK(wrappers), old),
        whole_term(pick_token(donor, is_operand)),
        str_format(arena, "CAST(%.*s AS %s)", STR_ARG(old), PICK(types)),
        str_format(arena, "%s(%.*s)", random_function()->name, STR_ARG(old)),
    };
    return str_splice(arena, script->text, old, PICK(choices));
}

static Str mutate_statement(const Script *script, const Script *donor)
{
    Arena *arena = script->arena;
    Str old = pick_statement(script);
    Str borrowed = pick_statement(donor);
    Str setting = random_setting(arena, "");
    Str choices[] = {
        wrap(arena, PICK(statement_wrappers), old),
        wrap(arena, PICK(statement_wrappers), old),
        str_format(arena, "%.*s; %.*s", STR_ARG(borrowed), STR_ARG(old)),
        str_format(arena, "SET %s; %.*s", setting.data, STR_ARG(old)),
    };
    return str_splice(arena, script->text, old, PICK(choices));
}

/* A few tokens, or none. */
static Str pick_run(const Script *script)
{
    const Token *first = pick_token(script, is_anything);
    const Token *last = first;
    for (u32 more = random_below(6); more && last->kind != TOKEN_END; more--)
        last++;
    return (Str){ first->text.data, last->text.data - first->text.data };
}

static Str mutate_string(const Script *script)
{
    const Token *token = pick_token(script, is_string);
    if (token->kind == TOKEN_END)
        return script->text;
    Str value = str_slice(token->text, 1, token->text.size - 2);
    return str_splice(script->arena, script->text, value, mutate_bytes(script->arena, value, value.size + 40));
}

/* Leaves the script alone if it has no token of the kind. */
static Str replace_token(const Script *script, bool test(const Token *token), Str new)
{
    const Token *token = pick_token(script, test);
    Str old = test == is_type ? whole_term(token) : token->text;
    return old.size ? str_splice(script->arena, script->text, old, new) : script->text;
}

static Str mutate_once(const Script *script, const Script *donor)
{
    switch (random_below(20)) {
    case 0:
    case 1:
        return mutate_string(script);
    case 2:
    case 3:
        return str_splice(script->arena, script->text, pick_run(script), pick_run(donor));
    case 4:
        return replace_token(script, is_type, str_of(PICK(types)));
    case 5:
        return replace_token(script, is_function, str_of(random_function()->name));
    case 6:
        return replace_token(script, is_aggregate, random_aggregate(script->arena));
    case 7:
    case 8:
    case 9:
        return mutate_statement(script, donor);
    default:
        return mutate_operand(script, donor);
    }
}

static void parse_all(void *argument)
{
    const Script *script = argument;
    Str rest = script->text;
    Str statement;
    for (bool is_complete; script_next(&rest, &statement, &is_complete);)
        parse_statement(script->arena, statement);
}

static bool parses(Arena *arena, Str text)
{
    Error error;
    return guard(parse_all, &(Script){ arena, text }, &error);
}

Str sql_mutate(Arena *arena, Str text, Str other)
{
    if (text.size > LONGEST_SCRIPT || random_below(10) == 0)
        return mutate_bytes(arena, text, LONGEST_SCRIPT);
    /* A script that makes tables takes ten times as long as a query, so it gets fewer turns. */
    if (memchr(text.data, ';', text.size) && other.size)
        text = other;
    if (random_below(8) == 0 || !parses(arena, text))
        text = str_format(arena, "SELECT %s", random_function()->example.sql);
    Script script = script_of(arena, text);
    Script donor = other.size ? script_of(arena, other) : script;
    Str mutant = text;
    for (u32 tries = 0; tries < MOST_TRIES && (str_equal(mutant, text) || !parses(arena, mutant)); tries++)
        mutant = mutate_once(&script, &donor);
    return mutant;
}

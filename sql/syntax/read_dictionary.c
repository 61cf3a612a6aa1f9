/* CREATE DICTIONARY. */
#include <ctype.h>

#include "sql/syntax/grammar.h"
#include "sql/syntax/read_access.h"
#include "sql/syntax/words.h"

static ColumnDefinition read_attribute(Parser *parser)
{
    ColumnDefinition column = { read_name(parser, "an attribute's name") };
    column.type = read_type(parser);
    for (;;) {
        int trait = take_one_of(parser, trait_words, COUNT_OF(trait_words));
        if (trait >= 0) {
            column.traits |= 1U << trait;
        } else if (!column.default_value && take(parser, "DEFAULT")) {
            column.default_kind = DEFAULT_PLAIN;
            column.default_value = read_expression(parser);
        } else if (!column.expression && take(parser, "EXPRESSION")) {
            column.expression = read_expression(parser);
        } else {
            return column;
        }
    }
}

static Str read_capitals(Parser *parser, const char *what)
{
    if (parser->token.kind != TOKEN_WORD)
        fail_expected(parser, what);
    Str name = str_copy(parser->arena, read_name(parser, what));
    for (size_t i = 0; i < name.size; i++)
        ((char *)name.data)[i] = (char)toupper((u8)name.data[i]);
    return name;
}

/* After SOURCE( or LAYOUT(. */
static DictionaryClause read_clause(Parser *parser, const char *what)
{
    DictionaryClause clause = { read_capitals(parser, what) };
    clause.is_bare = !take(parser, "(");
    while (!clause.is_bare && !take(parser, ")")) {
        DictionaryOption option = { read_capitals(parser, "an option's name") };
        option.value = read_expression(parser);
        LIST_ADD(parser->arena, &clause.options, option);
        take(parser, ",");
    }
    expect(parser, ")");
    return clause;
}

static Names read_key_names(Parser *parser)
{
    if (looking_at(parser, "("))
        return read_names(parser);
    Names names = { 0 };
    do
        LIST_ADD(parser->arena, &names, read_name(parser, "a key's name"));
    while (take(parser, ","));
    return names;
}

static void read_lifetime(Parser *parser, DictionaryDefinition *dictionary)
{
    dictionary->has_lifetime = true;
    do {
        bool is_least = take(parser, "MIN");
        if (!is_least)
            take(parser, "MAX");
        *(is_least ? &dictionary->lifetime_min : &dictionary->lifetime_max) =
            read_natural(parser, "LIFETIME takes whole seconds");
        take(parser, ",");
    } while (token_is_any(parser->token, "MIN MAX"));
    expect(parser, ")");
}

static void read_range(Parser *parser, DictionaryDefinition *dictionary)
{
    while (!dictionary->range_min.size || !dictionary->range_max.size) {
        bool is_least = take(parser, "MIN");
        if (!is_least)
            expect(parser, "MAX");
        *(is_least ? &dictionary->range_min : &dictionary->range_max) = read_name(parser, "an attribute's name");
        take(parser, ",");
    }
    expect(parser, ")");
}

static bool take_clause(Parser *parser, DictionaryDefinition *dictionary)
{
    if (!dictionary->key.count && take(parser, "PRIMARY KEY")) {
        dictionary->key = read_key_names(parser);
    } else if (!dictionary->source.name.size && take(parser, "SOURCE (")) {
        if (token_is_any(parser->token, "CASSANDRA EXECUTABLE EXECUTABLE_POOL HTTP JDBC LIBRARY MONGODB MYSQL ODBC "
                                        "REDIS YAMLREGEXPTREE YTSAURUS"))
            fail_unsupported(parser, "The dictionary source ");
        dictionary->source = read_clause(parser, "a source");
    } else if (!dictionary->layout.name.size && take(parser, "LAYOUT (")) {
        dictionary->layout = read_clause(parser, "a layout");
    } else if (!dictionary->has_lifetime && take(parser, "LIFETIME (")) {
        read_lifetime(parser, dictionary);
    } else if (!dictionary->range_min.size && take(parser, "RANGE (")) {
        read_range(parser, dictionary);
    } else if (!dictionary->settings.count && take(parser, "SETTINGS (")) {
        read_setting_changes(parser, &dictionary->settings);
        expect(parser, ")");
    } else {
        return false;
    }
    return true;
}

void read_dictionary(Parser *parser, Create *create)
{
    expect(parser, "(");
    do
        LIST_ADD(parser->arena, &create->columns, read_attribute(parser));
    while (take(parser, ",") && !looking_at(parser, ")"));
    expect(parser, ")");
    DictionaryDefinition *dictionary = ARENA_ZEROED(parser->arena, DictionaryDefinition, 1);
    while (take_clause(parser, dictionary))
        continue;
    create->dictionary = dictionary;
    read_security(parser, create);
    if (take(parser, "COMMENT"))
        create->comment = read_string(parser, "a comment in quotes");
}

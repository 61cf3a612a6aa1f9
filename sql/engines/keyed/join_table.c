#include "sql/engines/keyed/join_table.h"

static const char *const strictness_words[] = {
    [MATCH_ALL] = "ALL", [MATCH_ANY] = "ANY", [MATCH_SEMI] = "SEMI", [MATCH_ANTI] = "ANTI"
};
static const char *const kind_words[] = {
    [JOIN_INNER] = "INNER", [JOIN_LEFT] = "LEFT", [JOIN_RIGHT] = "RIGHT", [JOIN_FULL] = "FULL"
};

static u32 word_number(const Node *argument, const char *const *words, u32 count)
{
    for (u32 i = 0; i < count && node_is_word(argument); i++)
        if (words[i] && str_equal_ignoring_case(argument->parts.items[0], str_of(words[i])))
            return i;
    fail(BAD_ARGUMENTS, "Join takes ANY, ALL, SEMI or ANTI, and then LEFT, INNER, RIGHT or FULL, all without quotes");
}

static JoinStrictness strictness_of(const Table *table)
{
    return word_number(table->definition->create.storage.engine->arguments.items[0], strictness_words,
                       COUNT_OF(strictness_words));
}

static JoinKind kind_of(const Table *table)
{
    return word_number(table->definition->create.storage.engine->arguments.items[1], kind_words, COUNT_OF(kind_words));
}

Nodes join_table_key(const Table *table, Nodes arguments)
{
    if (arguments.count < 3)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Join takes a strictness, a kind and a key, as in Join(ANY, LEFT, k)");
    JoinKind kind = kind_of(table);
    if (strictness_of(table) == MATCH_ANY && kind == JOIN_FULL)
        fail(NOT_IMPLEMENTED, "ANY FULL joins are not supported");
    Nodes key = { arguments.items + 2, arguments.count - 2 };
    FOR_EACH (name, key) {
        if (!node_is_word(*name))
            fail(BAD_ARGUMENTS, "The key of Join is names of columns");
        if (table_find_column(table, (*name)->parts.items[0]) >= table->fields.count)
            fail(NO_SUCH_COLUMN_IN_TABLE, "Join names the column `%s`, which the table does not store",
                 (*name)->parts.items[0].data);
    }
    return key;
}

bool join_table_is_any(const Table *table)
{
    return strictness_of(table) != MATCH_ALL && kind_of(table) != JOIN_RIGHT;
}

void join_table_check_use(const Table *table, const Join *join)
{
    JoinStrictness strictness = join->strictness == MATCH_UNSAID ? MATCH_ALL : join->strictness;
    if (join->kind <= JOIN_FULL && (join->kind != kind_of(table) || strictness != strictness_of(table)))
        fail(INCOMPATIBLE_TYPE_OF_JOIN, "The table `%s` was made for %s %s JOIN", table->stored.name.data,
             strictness_words[strictness_of(table)], kind_words[kind_of(table)]);
}

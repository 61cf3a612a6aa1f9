#include "sql/notes.h"

#include <ctype.h>

#include "sql/syntax/lexer.h"

/* ClickHouse's word, where that is not the statement's first. */
static Str kind_of(const Statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_SELECT:
        return STR("Select");
    case STATEMENT_INSERT:
        return STR("Insert");
    case STATEMENT_CREATE_TABLE:
    case STATEMENT_ATTACH:
        return STR("Create");
    case STATEMENT_TRUNCATE:
    case STATEMENT_DETACH:
        return STR("Drop");
    case STATEMENT_EXCHANGE:
        return STR("Rename");
    case STATEMENT_DESCRIBE:
        return STR("Describe");
    case STATEMENT_KILL_QUERY:
    case STATEMENT_KILL_MUTATION:
        return STR("KillQuery");
    default:
        return (Str){ 0 };
    }
}

void notes_add_statement(Query *query, const Statement *statement)
{
    QueryNotes *notes = &query->notes;
    bool has_data = statement->kind == STATEMENT_INSERT && statement->insert.format.size;
    notes->text_size = has_data ? statement->insert.data_start : query->text.size;
    Str kind = kind_of(statement);
    Str word = kind.size ? kind : lex(query->text, 0).text;
    for (size_t i = 0; i < MIN(word.size, sizeof notes->kind - 1); i++)
        notes->kind[i] = (char)(kind.size ? word.data[i] : i ? tolower((u8)word.data[i]) : toupper((u8)word.data[i]));
}

static void add_name(QueryNotes *notes, Str name)
{
    memcpy(notes->tables + notes->tables_size, name.data, name.size);
    notes->tables_size += name.size + 1;
}

static bool has_zero_byte(Str name)
{
    return memchr(name.data, 0, name.size);
}

void notes_add_table(Query *query, TableName table)
{
    QueryNotes *notes = &query->notes;
    if (notes->tables_size + table.database.size + table.name.size + 2 > sizeof notes->tables ||
        has_zero_byte(table.database) || has_zero_byte(table.name))
        return;
    for (Str rest = { notes->tables, notes->tables_size }; rest.size;) {
        Str database = str_take_until(&rest, 0);
        if (table_names_equal((TableName){ database, str_take_until(&rest, 0) }, table))
            return;
    }
    add_name(notes, table.database);
    add_name(notes, table.name);
}

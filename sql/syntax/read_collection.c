/* CREATE, ALTER and DROP NAMED COLLECTION. */
#include "sql/syntax/collection_tree.h"
#include "sql/syntax/grammar.h"

static void read_entries(Parser *parser, CollectionEntries *entries)
{
    do {
        SettingChange written = { read_dotted_name(parser, "a key") };
        expect(parser, "=");
        read_setting_value(parser, &written);
        CollectionEntry entry = { written.name, written.value };
        if (take(parser, "OVERRIDABLE"))
            entry.overriding = OVERRIDABLE;
        else if (take(parser, "NOT OVERRIDABLE"))
            entry.overriding = NOT_OVERRIDABLE;
        count_tree(parser, 1, 1);
        LIST_ADD(parser->arena, entries, entry);
    } while (take(parser, ","));
}

static void read_alterations(Parser *parser, CollectionStatement *collection)
{
    if (!token_is_any(parser->token, "SET DELETE"))
        fail_expected(parser, "SET or DELETE");
    if (take(parser, "SET"))
        read_entries(parser, &collection->entries);
    for (bool more = take(parser, "DELETE"); more; more = take(parser, ",")) {
        count_tree(parser, 1, 1);
        LIST_ADD(parser->arena, &collection->deleted, read_dotted_name(parser, "a key"));
    }
}

bool take_collection_statement(Parser *parser, Statement *statement)
{
    static const char *const verbs[] = { "CREATE NAMED COLLECTION", "ALTER NAMED COLLECTION", "DROP NAMED COLLECTION" };
    int verb = take_one_of(parser, verbs, COUNT_OF(verbs));
    if (verb < 0)
        return false;
    CollectionStatement *collection = ARENA_NEW(parser->arena, CollectionStatement, verb);
    statement->kind = STATEMENT_CHANGE_COLLECTION;
    statement->collection = collection;
    statement->if_not_exists = verb == COLLECTION_CREATE && take(parser, "IF NOT EXISTS");
    statement->if_exists = verb != COLLECTION_CREATE && take(parser, "IF EXISTS");
    collection->name = read_name(parser, "a collection's name");
    read_cluster(parser, statement);
    if (verb == COLLECTION_CREATE) {
        expect(parser, "AS");
        read_entries(parser, &collection->entries);
    } else if (verb == COLLECTION_ALTER) {
        read_alterations(parser, collection);
    }
    return true;
}

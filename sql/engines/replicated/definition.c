#include "sql/engines/replicated/definition.h"

#include <ctype.h>
#include <stdlib.h>

#include "sql/access/access.h"
#include "sql/cluster/topology.h"
#include "sql/host.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

#define USUAL_FOLDER "/stoa/tables/{shard}/"
#define USUAL_PATH USUAL_FOLDER "{database}/{table}"
#define USUAL_NAME "{replica}"
#define OWN_ARGUMENTS 2
#define LONGEST_PATH 512
#define LONGEST_NAME 128

static bool has_own_arguments(const Node *engine)
{
    return engine->arguments.count && node_is_literal(engine->arguments.items[0], LITERAL_STRING);
}

Nodes replicated_other_arguments(const Node *engine)
{
    Nodes all = engine->arguments;
    if (!engine_is_replicated(engine))
        return all;
    if (all.count < OWN_ARGUMENTS || !has_own_arguments(engine) || !node_is_literal(all.items[1], LITERAL_STRING))
        fail(BAD_ARGUMENTS, "%.*s takes a path in ZooKeeper and a replica's name, as two strings or not at all",
             STR_ARG(engine->name));
    return (Nodes){ all.items + OWN_ARGUMENTS, all.count - OWN_ARGUMENTS };
}

const Node *replicated_engine_for_copy(Arena *arena, const Node *engine)
{
    if (!engine_is_replicated(engine) ||
        !str_starts_with(engine->arguments.items[0]->literal.string, STR(USUAL_FOLDER)))
        return engine;
    Nodes others = replicated_other_arguments(engine);
    return node_call(arena, engine->name, others.items, others.count);
}

static const Node *make_engine(Arena *arena, Str engine, const Node *path, const Node *name, Nodes others)
{
    Nodes all = { 0 };
    LIST_ADD(arena, &all, path);
    LIST_ADD(arena, &all, name);
    FOR_EACH (other, others)
        LIST_ADD(arena, &all, *other);
    return node_call(arena, engine, all.items, all.count);
}

static Str text_of(Arena *arena, const Statement *definition)
{
    Buffer text = { arena };
    print_create(&text, definition, PRINT_ONE_LINE);
    return buffer_finish(&text);
}

/* No name can then add a level to the path, or a macro. */
static void add_escaped(Buffer *out, Str name)
{
    for (size_t i = 0; i < name.size; i++) {
        u8 byte = name.data[i];
        buffer_printf(out, isalnum(byte) || byte == '_' ? "%c" : "%%%02X", byte);
    }
}

static bool take_prefix(Str *text, Str prefix)
{
    bool has_it = str_starts_with(*text, prefix);
    if (has_it)
        *text = str_slice(*text, prefix.size, text->size - prefix.size);
    return has_it;
}

static Str fill_in_name(Arena *arena, Str text, TableName name)
{
    Buffer out = { arena };
    while (text.size) {
        if (take_prefix(&text, STR("{database}"))) {
            add_escaped(&out, name.database);
        } else if (take_prefix(&text, STR("{table}"))) {
            add_escaped(&out, name.name);
        } else {
            buffer_add_byte(&out, text.data[0]);
            text = str_slice(text, 1, text.size - 1);
        }
    }
    return buffer_finish(&out);
}

Str replicated_complete(Context *context, Str definition, TableName name)
{
    if (!memmem(definition.data, definition.size, "Replicated", strlen("Replicated")))
        return definition;
    Arena *arena = context->shared;
    Statement *statement = (Statement *)parse_statement(arena, definition);
    const Node *engine = statement->create.storage.engine;
    if (!engine || !engine_is_replicated(engine))
        return definition;
    bool is_given = has_own_arguments(engine);
    Nodes others = is_given ? replicated_other_arguments(engine) : engine->arguments;
    Str path = is_given ? engine->arguments.items[0]->literal.string : STR(USUAL_PATH);
    Str replica = is_given ? engine->arguments.items[1]->literal.string : STR(USUAL_NAME);
    statement->create.storage.engine =
        make_engine(arena, engine->name, node_string(arena, fill_in_name(arena, path, name)),
                    node_string(arena, fill_in_name(arena, replica, name)), others);
    return text_of(arena, statement);
}

static void check_text(Str text, const char *what, size_t longest)
{
    if (!text.size || text.size > longest)
        fail(BAD_ARGUMENTS, "%s must have from 1 to %zu bytes", what, longest);
    for (size_t i = 0; i < text.size; i++)
        if (!isprint((u8)text.data[i]))
            fail(BAD_ARGUMENTS, "%s must be printable ASCII", what);
}

void replicated_declare(Context *context, Change *change, const Table *table)
{
    const Node *engine = table->definition->create.storage.engine;
    if (!engine || !engine_is_replicated(engine))
        return;
    if (table->stored.transient || table->definition->create.refresh)
        fail(NOT_IMPLEMENTED, "A temporary table or a refreshable view cannot be replicated");
    if (!context->host->ask_replicator)
        fail(NO_ZOOKEEPER, "%.*s needs a server that has `zookeeper` in its configuration", STR_ARG(engine->name));
    Arena *arena = context->arena;
    Str path = engine->arguments.items[0]->literal.string;
    /* Whoever may choose the path can join any table, and so read and change it. */
    if (!str_equal(path, fill_in_name(arena, STR(USUAL_PATH), table_name(table))))
        access_need(context, PRIVILEGE_CLUSTER, EVERYTHING);
    const Statement *statement = context->query->statement;
    Str cluster = statement && statement->cluster.size ? statement->cluster : STR("");
    CatalogReplica replica = { .path = topology_expand(arena, path, cluster),
                               .name = topology_expand(arena, engine->arguments.items[1]->literal.string, cluster) };
    while (str_ends_with(replica.path, STR("/")))
        replica.path.size--;
    check_text(replica.path, "A table's path in ZooKeeper", LONGEST_PATH);
    check_text(replica.name, "A replica's name", LONGEST_NAME);
    if (replica.path.data[0] != '/' || memchr(replica.name.data, '/', replica.name.size))
        fail(BAD_ARGUMENTS, "A table's path in ZooKeeper starts with a slash, and a replica's name has none");
    if (memmem(replica.path.data, replica.path.size, "/@", 2))
        fail(BAD_ARGUMENTS, "No level of a table's path in ZooKeeper may start with @");
    arc4random_buf(&replica.id, sizeof replica.id);
    change_add(change, (Operation){ CHANGE_PUT_REPLICA, .table = NEW_TABLE, .definition = table->stored.definition,
                                    .replica = replica });
}

static Str columns_text(Arena *arena, const Create *create)
{
    Buffer text = { arena };
    FOR_EACH (column, create->columns) {
        buffer_add_text(&text, text.size ? ", " : "");
        print_name(&text, column->name);
        buffer_add_byte(&text, ' ');
        print_type(&text, column->type);
    }
    return buffer_finish(&text);
}

static Str keys_text(Arena *arena, const EngineClauses *storage)
{
    Nodes others = replicated_other_arguments(storage->engine);
    Buffer text = { arena };
    print_engine(&text, &(EngineClauses){ node_call(arena, storage->engine->name, others.items, others.count),
                                          .partition_by = storage->partition_by, .order_by = storage->order_by });
    return buffer_finish(&text);
}

static void need_same(ErrorCode code, Str own, Str agreed)
{
    if (!str_equal(own, agreed))
        fail(code, "The table's other replicas have (%s), and not (%s)", agreed.data, own.data);
}

void replicated_check_match(Arena *arena, Str own, Str agreed)
{
    const Create *mine = &parse_statement(arena, own)->create;
    const Create *theirs = &parse_statement(arena, agreed)->create;
    need_same(METADATA_MISMATCH, keys_text(arena, &mine->storage), keys_text(arena, &theirs->storage));
    need_same(INCOMPATIBLE_COLUMNS, columns_text(arena, mine), columns_text(arena, theirs));
}

Str replicated_adopt(Arena *arena, Str own, Str agreed)
{
    Statement *adopted = (Statement *)parse_statement(arena, own);
    Create *mine = &adopted->create;
    const Create *theirs = &parse_statement(arena, agreed)->create;
    const Node *const *arguments = mine->storage.engine->arguments.items;
    const Node *engine = theirs->storage.engine;
    mine->columns = theirs->columns;
    mine->indexes = theirs->indexes;
    mine->constraints = theirs->constraints;
    mine->projections = theirs->projections;
    mine->comment = theirs->comment;
    mine->storage = theirs->storage;
    mine->storage.engine =
        make_engine(arena, engine->name, arguments[0], arguments[1], replicated_other_arguments(engine));
    return text_of(arena, adopted);
}

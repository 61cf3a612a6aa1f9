#include "sql/statements/backup/location.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/words.h"
#include "sql/syntax/print.h"

#define ONLY_DISK "backups"

typedef struct LocationKind {
    const char *name;
    const char *usage;
    u32 argument_count;
    Privilege to_write, to_read;
    Str (*path)(Names arguments);
    MediumWriter *(*create)(Context *context, Str path);
    MediumReader *(*open)(Context *context, Str path);
} LocationKind;

static Str file_path(Names arguments)
{
    return arguments.items[0];
}

static Str disk_path(Names arguments)
{
    if (!str_is(arguments.items[0], ONLY_DISK))
        fail(UNKNOWN_DISK, "The only disk for backups is '" ONLY_DISK "', not '%.*s'", STR_ARG(arguments.items[0]));
    return arguments.items[1];
}

static const LocationKind kinds[] = {
    { "File", "File('name')", 1, PRIVILEGE_WRITE_ON_FILE, PRIVILEGE_READ_ON_FILE, file_path, file_medium_create,
      file_medium_open },
    { "Disk", "Disk('" ONLY_DISK "', 'name')", 2, PRIVILEGE_WRITE_ON_FILE, PRIVILEGE_READ_ON_FILE, disk_path,
      file_medium_create, file_medium_open },
};

static const LocationKind *find_kind(Str name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_is(name, kinds[i].name))
            return &kinds[i];
    fail(word_is_among(name, "S3 AzureBlobStorage Memory Null") ? NOT_IMPLEMENTED : BACKUP_ENGINE_NOT_FOUND,
         "A backup cannot be kept in %.*s. Use File('name')", STR_ARG(name));
}

Location location_of(Context *context, const Node *call)
{
    Arena *arena = context->arena;
    Location location = { find_kind(call->kind == NODE_CALL ? call->name : STR("that place")) };
    if (call->arguments.count != location.kind->argument_count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The place of a backup is written %s", location.kind->usage);
    Nodes literals = { 0 };
    FOR_EACH (argument, call->arguments) {
        const Vector *value = analyze_constant(context, *argument);
        if (!type_is_string(value->type) || vector_is_null(value, 0))
            fail(BAD_ARGUMENTS, "The place of a backup is written %s, with strings", location.kind->usage);
        Str text = str_copy(arena, vector_str(value, 0));
        LIST_ADD(arena, &location.arguments, text);
        LIST_ADD(arena, &literals, node_string(arena, text));
    }
    location.text = node_sql(arena, node_call(arena, call->name, literals.items, literals.count));
    return location;
}

MediumWriter *location_create(Context *context, const Location *location)
{
    access_need(context, location->kind->to_write, EVERYTHING);
    return location->kind->create(context, location->kind->path(location->arguments));
}

MediumReader *location_open(Context *context, const Location *location)
{
    access_need(context, location->kind->to_read, EVERYTHING);
    return location->kind->open(context, location->kind->path(location->arguments));
}

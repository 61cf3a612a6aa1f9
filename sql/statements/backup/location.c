#include "sql/statements/backup/location.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/words.h"
#include "sql/syntax/print.h"

#define ONLY_DISK "backups"

typedef struct LocationKind {
    const char *name;
    Privilege to_write, to_read;
    void (*locate)(Context *context, Location *location, const Node *call, const Location *beside);
    MediumWriter *(*create)(Context *context, const Location *location);
    MediumReader *(*open)(Context *context, const Location *location);
} LocationKind;

/* The last is the path. */
static void take_strings(Context *context, Location *location, Nodes arguments, u32 count, const char *usage)
{
    if (arguments.count != count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The place of a backup is written %s", usage);
    FOR_EACH (argument, arguments) {
        const Vector *value = analyze_constant(context, *argument);
        if (!type_is_string(value->type) || vector_is_null(value, 0))
            fail(BAD_ARGUMENTS, "The place of a backup is written %s, with strings", usage);
        location->path = str_copy(context->arena, vector_str(value, 0));
        LIST_ADD(context->arena, &location->shown, node_string(context->arena, location->path));
    }
}

static void locate_file(Context *context, Location *location, const Node *call, const Location *beside)
{
    take_strings(context, location, call->arguments, 1, "File('name')");
}

static void locate_on_disk(Context *context, Location *location, const Node *call, const Location *beside)
{
    take_strings(context, location, call->arguments, 2, "Disk('" ONLY_DISK "', 'name')");
    Str disk = location->shown.items[0]->literal.string;
    if (!str_is(disk, ONLY_DISK))
        fail(UNKNOWN_DISK, "The only disk for backups is '" ONLY_DISK "', not '%.*s'", STR_ARG(disk));
}

static const LocationKind kinds[] = {
    { "File", PRIVILEGE_WRITE_ON_FILE, PRIVILEGE_READ_ON_FILE, locate_file, file_medium_create, file_medium_open },
    { "Disk", PRIVILEGE_WRITE_ON_FILE, PRIVILEGE_READ_ON_FILE, locate_on_disk, file_medium_create, file_medium_open },
    { "S3", PRIVILEGE_S3, PRIVILEGE_S3, s3_medium_locate, s3_medium_create, s3_medium_open },
};

static const LocationKind *find_kind(Str name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_is(name, kinds[i].name))
            return &kinds[i];
    fail(word_is_among(name, "AzureBlobStorage Memory Null") ? NOT_IMPLEMENTED : BACKUP_ENGINE_NOT_FOUND,
         "A backup cannot be kept in %.*s. Use File('name') or S3('url', ...)", STR_ARG(name));
}

Location location_of(Context *context, const Node *call, const Location *beside)
{
    Arena *arena = context->arena;
    Location location = { find_kind(call->kind == NODE_CALL ? call->name : STR("that place")) };
    location.kind->locate(context, &location, call, beside);
    location.text = node_sql(arena, node_call(arena, call->name, location.shown.items, location.shown.count));
    return location;
}

MediumWriter *location_create(Context *context, const Location *location)
{
    access_need(context, location->kind->to_write, EVERYTHING);
    return location->kind->create(context, location);
}

MediumReader *location_open(Context *context, const Location *location)
{
    access_need(context, location->kind->to_read, EVERYTHING);
    return location->kind->open(context, location);
}

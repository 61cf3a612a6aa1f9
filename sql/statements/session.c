/* USE and SET. */
#include "sql/statements/kinds.h"

void run_use(Context *context, const Statement *statement)
{
    Str name = statement->target.database;
    lookup_need_database(context, name);
    char *database = context->query->session.database;
    ENSURE(name.size <= LONGEST_DATABASE_NAME);
    memcpy(database, name.data, name.size);
    database[name.size] = 0;
    context->query->chose_database = true;
}

void run_set(Context *context, const Statement *statement)
{
    /* The request may be read-only where its session is not. */
    settings_apply(&context->query->settings, statement->changes);
    settings_apply(&context->query->session.settings, statement->changes);
}

/* What of a query goes along to another host. */
#include "sql/access/rights.h"
#include "sql/cluster/inquiry.h"

Passport passport_of_query(Context *context)
{
    const Rights *rights = context->query->rights;
    const Session *session = &context->query->session;
    Passport passport = { .is_secure = topology()->uses_tls,
                          .is_vouched = true,
                          .user = str_copy(context->shared, rights ? rights->user : context->query->user),
                          .has_roles = rights && session->roles.is_made &&
                                       rights->user_id == session->identity.user_id && !rights->database.size };
    for (u32 i = 0; passport.has_roles && i < rights->roles.count; i++)
        if (rights->roles.items[i].is_current)
            LIST_ADD(context->shared, &passport.roles, str_copy(context->shared, rights->roles.items[i].name));
    return passport;
}

void settings_keep_result_whole(Settings *settings)
{
    settings->limit = settings->offset = settings->max_result_rows = 0;
    settings->extremes = settings->aggregate_functions_null_for_empty = false;
}

SettingChanges question_settings(Context *context, const Settings *settings)
{
    Settings sent = *settings;
    settings_keep_result_whole(&sent);
    sent.readonly = 0;
    SettingChanges changes = settings_differences(context->shared, &sent);
    FOR_EACH (change, changes)
        change->value = str_copy(context->shared, change->value);
    return changes;
}

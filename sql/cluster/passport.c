/* What of a query goes along to another host. */
#include "sql/access/access.h"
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
    settings->limit = settings->offset = settings->max_result_rows = settings->max_result_bytes = 0;
    settings->extremes = settings->aggregate_functions_null_for_empty = false;
}

typedef struct {
    Settings settings;
    SettingChange change;
} Trial;

static void try_change(void *argument)
{
    Trial *trial = argument;
    settings_change(&trial->settings, trial->change.name, trial->change.value);
}

/* The other host starts from the user's profile too, so a setting that was put back to its default must be named.
 * One that the user may not change is left out, since a view's refresh or a dictionary has it so without asking. */
static void add_restored_defaults(Context *context, const Settings *settings, SettingChanges *changes)
{
    Settings initial = access_initial_settings(context);
    SettingChanges preset = settings_differences(context->arena, &initial);
    FOR_EACH (change, preset) {
        if (str_starts_with(change->name, STR("param_")))
            continue;
        SettingInfo now = settings_describe(context->shared, settings, settings_find(change->name));
        Trial trial = { initial, { str_of(now.name), now.initial } };
        if (str_equal(now.value, now.initial) && guard(try_change, &trial, &(Error){ 0 }))
            LIST_ADD(context->shared, changes, trial.change);
    }
}

void settings_drop_table_filters(Settings *settings)
{
    memcpy(settings->additional_table_filters, default_settings.additional_table_filters, sizeof(SettingLONG_TEXT));
}

SettingChanges question_settings(Context *context, const Settings *settings)
{
    Settings sent = *settings;
    settings_keep_result_whole(&sent);
    sent.readonly = 0;
    SettingChanges changes = settings_differences(context->shared, &sent);
    FOR_EACH (change, changes)
        change->value = str_copy(context->shared, change->value);
    add_restored_defaults(context, settings, &changes);
    return changes;
}

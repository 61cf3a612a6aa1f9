#include "actors/gateway/native/describe.h"

/* Looking for the name nearest to each takes a while. */
#define MOST_UNKNOWN_SETTINGS 100

typedef struct {
    Request *request;
    Session *session;
    u32 revision;
    const ClientQuery *query;
} Description;

static void find_setting(void *setting)
{
    settings_find(((const SentSetting *)setting)->name);
}

static void change_settings(Request *request, SentSettings sent)
{
    SettingChanges changes = { 0 };
    u32 unknown = 0;
    FOR_EACH (setting, sent) {
        Error ignored;
        bool may_ignore =
            !setting->is_important && !str_starts_with(setting->name, STR("param_")) && unknown < MOST_UNKNOWN_SETTINGS;
        if (may_ignore && !guard(find_setting, setting, &ignored))
            unknown++;
        else
            LIST_ADD(request_arena(request), &changes, (SettingChange){ setting->name, setting->value });
    }
    settings_apply(request_settings(request), changes);
}

static void describe(void *data)
{
    const Description *description = data;
    Request *request = description->request;
    const ClientQuery *query = description->query;
    request_use_session(request, description->session);
    request_set_id(request, query->id);
    if (!query->wants_whole_result)
        fail(NOT_IMPLEMENTED, "The steps of a distributed query are not served");
    change_settings(request, query->settings);
    FOR_EACH (parameter, query->parameters)
        request_add_parameter(request, parameter->name, parameter->value);
    *request_native_client(request) =
        (NativeClient){ description->revision, .uses_packets = true, .compresses = query->compresses };
    request_add_bare_text(request, query->text);
}

void describe_request(Request *request, Session *session, u32 revision, const ClientQuery *query)
{
    Error error;
    if (!guard(describe, &(Description){ request, session, revision, query }, &error))
        request_fail(request, &error);
}

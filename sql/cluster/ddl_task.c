#include "sql/cluster/ddl_task.h"

#include <stdlib.h>

#include "runtime/base/buffer.h"
#include "sql/cluster/seal.h"

#define TASK_VERSION 1
#define SEAL_PURPOSE "ON CLUSTER"

static void add_task(Buffer *out, const DdlTask *task)
{
    const Str texts[] = { task->passport.user, task->question.text,   task->question.database, task->id,
                          task->timezone,      task->shared.database, task->shared.name };
    const u64 numbers[] = { TASK_VERSION,
                            task->created,
                            task->is_repeatable,
                            task->passport.has_roles,
                            task->passport.roles.count,
                            task->hosts.count,
                            task->question.settings.count,
                            task->parameters.count };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_add_varint(out, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_add_sized(out, texts[i]);
    FOR_EACH (role, task->passport.roles)
        buffer_add_sized(out, *role);
    FOR_EACH (host, task->hosts)
        buffer_add_sized(out, host_address_text(out->arena, *host));
    FOR_EACH (setting, task->question.settings) {
        buffer_add_sized(out, setting->name);
        buffer_add_sized(out, setting->value);
    }
    FOR_EACH (parameter, task->parameters) {
        buffer_add_sized(out, parameter->name);
        buffer_add_sized(out, parameter->value);
    }
}

static DdlTask take_task(Arena *arena, Cursor *in)
{
    DdlTask task = { .passport.is_vouched = true };
    cursor_expect(in, cursor_varint(in) == TASK_VERSION, "it is of a later version");
    task.created = cursor_varint(in);
    task.is_repeatable = cursor_varint(in);
    task.passport.has_roles = cursor_varint(in);
    u64 counts[4];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = cursor_varint(in);
    Str *texts[] = { &task.passport.user, &task.question.text,   &task.question.database, &task.id,
                     &task.timezone,      &task.shared.database, &task.shared.name };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = cursor_sized(in);
    while (counts[0]--)
        LIST_ADD(arena, &task.passport.roles, cursor_sized(in));
    while (counts[1]--)
        LIST_ADD(arena, &task.hosts, host_address_parse(arena, cursor_sized(in)));
    while (counts[2]--) {
        Str name = cursor_sized(in);
        LIST_ADD(arena, &task.question.settings, (SettingChange){ name, cursor_sized(in) });
    }
    while (counts[3]--) {
        Str name = cursor_sized(in);
        LIST_ADD(arena, &task.parameters, (Parameter){ name, cursor_sized(in) });
    }
    return task;
}

Str ddl_task_seal(Arena *arena, const DdlTask *task)
{
    Buffer plain = { arena };
    add_task(&plain, task);
    return seal_close(arena, SEAL_PURPOSE, buffer_finish(&plain));
}

bool ddl_task_open(Arena *arena, Str sealed, DdlTask *task)
{
    Str plain;
    if (!seal_open(arena, SEAL_PURPOSE, sealed, &plain))
        return false;
    Cursor cursor = cursor_over(plain, INCORRECT_DATA, "A statement ON CLUSTER");
    *task = take_task(arena, &cursor);
    return true;
}

const char *ddl_done_path(Arena *arena, const char *task_path, u32 host)
{
    return str_format(arena, "%s/done-%u", task_path, host).data;
}

Str ddl_outcome_encode(Arena *arena, const Error *outcome)
{
    return str_format(arena, "%d %s", outcome->code, outcome->code ? outcome->message : "");
}

bool ddl_outcome_get(Zk *zk, Arena *arena, const char *task_path, u32 host, Error *outcome)
{
    Str data;
    if (!zk_get(zk, arena, ddl_done_path(arena, task_path, host), &data))
        return false;
    char *message;
    ErrorCode code = (ErrorCode)strtol(str_copy(arena, data).data, &message, 10);
    error_set(outcome, code, "%s", message + (*message == ' '));
    return true;
}

void ddl_task_delete(Zk *zk, Arena *arena, const char *task_path)
{
    ZkNames children = { 0 };
    ZkSteps steps = { 0 };
    if (!zk_children(zk, arena, task_path, NULL, &children))
        return;
    FOR_EACH (child, children)
        LIST_ADD(arena, &steps, (ZkStep){ ZK_DELETE, str_format(arena, "%s/%.*s", task_path, STR_ARG(*child)).data });
    LIST_ADD(arena, &steps, (ZkStep){ ZK_DELETE, task_path });
    zk_transact(zk, arena, steps);
}

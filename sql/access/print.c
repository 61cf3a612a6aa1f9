#include "sql/access/print.h"

#include <time.h>

#include "sql/syntax/lexer.h"
#include "sql/syntax/print.h"

static void print_part_of_scope(Buffer *out, Str name)
{
    if (name.size)
        print_name(out, name);
    else
        buffer_add_byte(out, '*');
}

/* READ ON FILE has its scope in its name. */
static Privileges take_lone_source(GrantStep *step)
{
    Privileges both = privileges_of(PRIVILEGE_FILE), held = step->privileges & both;
    held = held == both ? 0 : held;
    step->privileges &= ~held;
    return held;
}

void print_privileges(Buffer *out, GrantStep step)
{
    /* An error may name a privilege that cannot be granted on so little. */
    while (!(step.privileges & scope_privileges(step.scope)) && step.scope.database.size)
        step.scope = step.scope.name.size ? (TableName){ step.scope.database } : (TableName){ 0 };
    Privileges possible = scope_privileges(step.scope), source = take_lone_source(&step);
    size_t start = out->size;
    Privilege privilege;
    while (privileges_take(&step.privileges, possible, &privilege))
        buffer_printf(out, "%s%s", out->size > start ? ", " : "", privilege_info(privilege)->name);
    if (out->size > start) {
        buffer_add_text(out, " ON ");
        print_part_of_scope(out, step.scope.database);
        buffer_add_byte(out, '.');
        print_part_of_scope(out, step.scope.name);
    }
    if (privileges_take(&source, possible, &privilege))
        buffer_printf(out, "%s%s", out->size > start ? ", " : "", privilege_info(privilege)->name);
}

Names entity_names(Arena *arena, const Directory *directory, EntityIds ids)
{
    Names names = { 0 };
    if (!ids.count)
        return names;
    FOR_EACH (entity, directory->entities)
        if (entity_set_has((EntitySet){ .ids = ids }, entity->id))
            LIST_ADD(arena, &names, entity->name);
    return names;
}

static void print_names(Buffer *out, Names names)
{
    FOR_EACH (name, names) {
        buffer_add_text(out, name == names.items ? "" : ", ");
        print_name(out, *name);
    }
}

static void print_memberships(Arena *arena, Names *lines, const Directory *directory, const Entity *entity,
                              bool is_admin)
{
    EntityIds ids = { 0 };
    FOR_EACH (membership, entity->memberships)
        if (membership->is_admin == is_admin)
            LIST_ADD(arena, &ids, membership->role);
    Names roles = entity_names(arena, directory, ids);
    if (!roles.count)
        return;
    Buffer line = { arena };
    buffer_add_text(&line, "GRANT ");
    print_names(&line, roles);
    buffer_add_text(&line, " TO ");
    print_name(&line, entity->name);
    buffer_add_text(&line, is_admin ? " WITH ADMIN OPTION" : "");
    LIST_ADD(arena, lines, buffer_finish(&line));
}

Names print_grants(Arena *arena, const Directory *directory, const Entity *entity)
{
    Names lines = { 0 };
    GrantSteps steps = grants_steps(arena, entity->grants);
    FOR_EACH (step, steps) {
        Buffer line = { arena };
        buffer_add_text(&line, !step->is_revoke     ? "GRANT "
                               : step->is_of_option ? "REVOKE GRANT OPTION FOR "
                                                    : "REVOKE ");
        print_privileges(&line, *step);
        buffer_add_text(&line, step->is_revoke ? " FROM " : " TO ");
        print_name(&line, entity->name);
        buffer_add_text(&line, step->is_of_option && !step->is_revoke ? " WITH GRANT OPTION" : "");
        LIST_ADD(arena, &lines, buffer_finish(&line));
    }
    print_memberships(arena, &lines, directory, entity, false);
    print_memberships(arena, &lines, directory, entity, true);
    return lines;
}

/* Writes nothing if the set is the one that goes without saying: all, or none. */
static void print_set(Buffer *out, const char *keyword, const Directory *directory, EntitySet set, bool usually_all)
{
    Names names = entity_names(out->arena, directory, set.ids);
    if (!names.count && set.is_all_except == usually_all)
        return;
    buffer_add_text(out, keyword);
    if (set.is_all_except)
        buffer_add_text(out, names.count ? "ALL EXCEPT " : "ALL");
    else if (!names.count)
        buffer_add_text(out, "NONE");
    print_names(out, names);
}

static void print_value(Buffer *out, const char *keyword, Str value)
{
    buffer_add_text(out, keyword);
    Token token = lex(value, 0);
    if (token.text.size == value.size && (token.kind == TOKEN_NUMBER || token_is_any(token, "true false")))
        buffer_add_str(out, value);
    else
        buffer_add_quoted(out, value, '\'');
}

static void print_item(Buffer *out, const ProfileItem *item)
{
    static const char *const writabilities[] = { " WRITABLE", " CONST", " CHANGEABLE_IN_READONLY" };
    print_name(out, item->name);
    if (item->has_value)
        print_value(out, " = ", item->value);
    if (item->min.size)
        print_value(out, " MIN ", item->min);
    if (item->max.size)
        print_value(out, " MAX ", item->max);
    buffer_add_text(out, item->has_writability ? writabilities[item->writability] : "");
}

static void print_settings(Buffer *out, const Directory *directory, const Entity *entity)
{
    const char *before = " SETTINGS ";
    FOR_EACH (element, entity->settings) {
        const Entity *profile = element->profile ? directory_get(directory, element->profile) : NULL;
        if (element->profile && !profile)
            continue;
        buffer_add_text(out, before);
        before = ", ";
        if (profile) {
            buffer_add_text(out, entity->kind == ENTITY_PROFILE ? "INHERIT " : "PROFILE ");
            buffer_add_quoted(out, profile->name, '`');
        } else {
            print_item(out, &element->item);
        }
    }
}

static void print_hosts(Buffer *out, const Entity *user)
{
    HostRules hosts = user->hosts;
    bool is_any = hosts.count == 1 && hosts.items->kind == HOST_ANY;
    if (!user->has_hosts || (is_any && user->password.kind != PASSWORD_NONE))
        return;
    buffer_add_text(out, hosts.count ? " HOST " : " HOST NONE");
    FOR_EACH (rule, hosts) {
        buffer_printf(out, "%s%s%s", rule == hosts.items ? "" : ", ", host_kind_names[rule->kind],
                      rule->text.size ? " " : "");
        if (rule->text.size)
            buffer_add_quoted(out, rule->text, '\'');
    }
}

static void print_login(Buffer *out, const Directory *directory, const Entity *user)
{
    buffer_printf(out, " IDENTIFIED WITH %s", password_kind_name(&user->password));
    char clause[64];
    struct tm parts;
    if (user->valid_until && gmtime_r(&(time_t){ (time_t)user->valid_until }, &parts))
        buffer_add(out, clause, strftime(clause, sizeof clause, " VALID UNTIL '%F %T UTC'", &parts));
    print_hosts(out, user);
    print_set(out, " DEFAULT ROLE ", directory, user->default_roles, true);
}

Str print_entity(Arena *arena, const Directory *directory, const Entity *entity)
{
    static const char *const headings[] = { "CREATE USER ", "CREATE ROLE ", "CREATE SETTINGS PROFILE " };
    Buffer out = { arena };
    buffer_add_text(&out, headings[entity->kind]);
    if (entity->kind == ENTITY_PROFILE)
        buffer_add_quoted(&out, entity->name, '`');
    else
        print_name(&out, entity->name);
    if (entity->kind == ENTITY_USER)
        print_login(&out, directory, entity);
    print_settings(&out, directory, entity);
    print_set(&out, " TO ", directory, entity->applies_to, false);
    if (entity->database.size) {
        buffer_add_text(&out, " DEFAULT DATABASE ");
        print_name(&out, entity->database);
    }
    return buffer_finish(&out);
}

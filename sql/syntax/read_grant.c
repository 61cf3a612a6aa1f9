/* GRANT and REVOKE, and the statements that choose or show what has been granted. */
#include "runtime/base/buffer.h"
#include "sql/syntax/read_access.h"

/* Empty for a star. */
static Str read_part_of_scope(Parser *parser)
{
    if (take(parser, "*"))
        return STR("");
    Str name = read_name(parser, "a name or *");
    if (looking_at(parser, "*"))
        fail(NOT_IMPLEMENTED, "A grant cannot name tables or databases by a prefix");
    return name;
}

static PrivilegeItem read_scope(Parser *parser)
{
    Str first = read_part_of_scope(parser);
    if (!take(parser, "."))
        return (PrivilegeItem){ .scope.name = first };
    if (!first.size && !looking_at(parser, "*"))
        fail_expected(parser, "'*'");
    return (PrivilegeItem){ .scope = { first, read_part_of_scope(parser) }, .is_everything = !first.size };
}

static Str read_privilege(Parser *parser)
{
    Buffer words = { parser->arena };
    for (; parser->token.kind == TOKEN_WORD && !looking_at(parser, "ON"); advance(parser))
        buffer_printf(&words, "%s%.*s", words.size ? " " : "", STR_ARG(parser->token.text));
    if (!words.size)
        fail_expected(parser, "a privilege");
    if (looking_at(parser, "("))
        fail(NOT_IMPLEMENTED, "Grants on columns are not supported. Grant a view with SQL SECURITY DEFINER");
    return buffer_finish(&words);
}

static void read_privileges(Parser *parser, AccessStatement *access)
{
    do {
        Names names = { 0 };
        do
            LIST_ADD(parser->arena, &names, read_privilege(parser));
        while (take(parser, ","));
        expect(parser, "ON");
        PrivilegeItem item = read_scope(parser);
        FOR_EACH (name, names) {
            item.privilege = *name;
            LIST_ADD(parser->arena, &access->privileges, item);
        }
    } while (take(parser, ","));
}

/* Only a list of privileges is followed by ON before `keyword`. */
static bool at_privileges(const Parser *parser, const char *keyword)
{
    Token token = parser->token;
    while (token.kind != TOKEN_END && !token_is(token, keyword) && !token_is_any(token, "ON ("))
        token = token_after(parser, token);
    return token_is_any(token, "ON (");
}

static void read_granted(Parser *parser, Statement *statement, AccessStatement *access, const char *keyword)
{
    if (at_privileges(parser, keyword))
        read_privileges(parser, access);
    else
        access->roles = read_name_set(parser);
    expect(parser, keyword);
    access->subjects = read_name_set(parser);
    read_cluster(parser, statement);
}

void read_grant(Parser *parser, Statement *statement)
{
    AccessStatement *access = begin_access(parser, statement, ACCESS_GRANT);
    read_cluster(parser, statement);
    if (looking_at(parser, "CURRENT GRANTS"))
        fail(NOT_IMPLEMENTED, "GRANT CURRENT GRANTS is not supported");
    read_granted(parser, statement, access, "TO");
    if (access->subjects.is_all_except || access->roles.is_all_except)
        fail_syntax(parser, "a GRANT must name its roles and its users, and cannot say ALL for them");
    access->is_of_option = take(parser, access->roles.is_given ? "WITH ADMIN OPTION" : "WITH GRANT OPTION");
    access->replaces = take(parser, "WITH REPLACE OPTION");
    read_cluster(parser, statement);
}

void read_revoke(Parser *parser, Statement *statement)
{
    AccessStatement *access = begin_access(parser, statement, ACCESS_REVOKE);
    read_cluster(parser, statement);
    access->is_of_option = take(parser, at_privileges(parser, "FROM") ? "GRANT OPTION FOR" : "ADMIN OPTION FOR");
    read_granted(parser, statement, access, "FROM");
}

bool take_check_grant(Parser *parser, Statement *statement)
{
    if (!take(parser, "GRANT"))
        return false;
    read_privileges(parser, begin_access(parser, statement, ACCESS_CHECK_GRANT));
    return true;
}

bool take_set_role(Parser *parser, Statement *statement)
{
    if (take(parser, "DEFAULT ROLE")) {
        AccessStatement *access = begin_access(parser, statement, ACCESS_ALTER);
        access->default_roles = read_name_set(parser);
        expect(parser, "TO");
        do
            LIST_ADD(parser->arena, &access->subjects.names, read_user_name(parser));
        while (take(parser, ","));
        return true;
    }
    if (!take(parser, "ROLE"))
        return false;
    AccessStatement *access = begin_access(parser, statement, ACCESS_SET_ROLE);
    if (!take(parser, "DEFAULT"))
        access->roles = read_name_set(parser);
    return true;
}

static bool at_ending(const Parser *parser)
{
    return at_statement_end(parser) || token_is_any(parser->token, "FORMAT SETTINGS");
}

static NameSet current_user(Parser *parser)
{
    NameSet set = { .is_given = true };
    LIST_ADD(parser->arena, &set.names, STR(""));
    return set;
}

static bool take_plural_kind(Parser *parser, EntityKind *kind)
{
    static const char *const phrases[] = { "USERS", "ROLES", "PROFILES", "SETTINGS PROFILES" };
    int found = take_one_of(parser, phrases, COUNT_OF(phrases));
    *kind = MIN(MAX(found, 0), ENTITY_PROFILE);
    return found >= 0;
}

/* The words may also be the name of a table or of its database. */
static bool take_show_create(Parser *parser, Statement *statement)
{
    Parser ahead = *parser;
    EntityKind kind;
    if (!take(&ahead, "CREATE") || token_is(peek(&ahead, 1), "."))
        return false;
    bool is_plural = take_plural_kind(&ahead, &kind);
    if (!is_plural && (!take_entity_kind(&ahead, &kind) || (kind != ENTITY_USER && at_ending(&ahead))))
        return false;
    *parser = ahead;
    AccessStatement *access = begin_access(parser, statement, ACCESS_SHOW_CREATE);
    access->entity = kind;
    access->subjects = !at_ending(parser) ? read_name_set(parser)
                       : is_plural        ? (NameSet){ .is_given = true, .is_all_except = true }
                                          : current_user(parser);
    return true;
}

bool take_show_access(Parser *parser, Statement *statement)
{
    static const char *const phrases[] = { "GRANTS", "CURRENT ROLES", "ENABLED ROLES", "PRIVILEGES", "ACCESS" };
    refuse_policies(parser);
    EntityKind kind;
    if (take_plural_kind(parser, &kind)) {
        begin_access(parser, statement, ACCESS_SHOW_NAMES)->entity = kind;
        return true;
    }
    int found = take_one_of(parser, phrases, COUNT_OF(phrases));
    if (found < 0)
        return take_show_create(parser, statement);
    AccessStatement *access = begin_access(parser, statement, ACCESS_SHOW_GRANTS + found);
    if (access->verb != ACCESS_SHOW_GRANTS)
        return true;
    access->subjects = take(parser, "FOR") ? read_name_set(parser) : current_user(parser);
    access->is_final = take(parser, "FINAL");
    if (looking_at(parser, "WITH IMPLICIT"))
        fail(NOT_IMPLEMENTED, "SHOW GRANTS WITH IMPLICIT is not supported. Use CHECK GRANT");
    return true;
}

void read_security(Parser *parser, Create *create)
{
    static const char *const kinds[] = { NULL, "DEFINER", "INVOKER", "NONE" };
    for (;;) {
        if (take(parser, "DEFINER")) {
            take(parser, "=");
            create->definer = read_user_name(parser);
            create->security = MAX(create->security, SECURITY_DEFINER);
        } else if (take(parser, "SQL SECURITY")) {
            int kind = take_one_of(parser, kinds, COUNT_OF(kinds));
            if (kind < 0)
                fail_expected(parser, "DEFINER, INVOKER or NONE");
            create->security = kind;
        } else {
            return;
        }
    }
}

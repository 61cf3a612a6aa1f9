/* CREATE, ALTER and DROP of users, roles and settings profiles. */
#include "sql/syntax/read_access.h"

const char *const entity_kind_names[] = { "user", "role", "settings profile" };
const char *const password_kind_names[] = { "no_password",          "plaintext_password", "sha256_password",
                                            "double_sha1_password", "bcrypt_password",    "sha256_hash",
                                            "double_sha1_hash" };
const char *const host_kind_names[] = { "ANY", "LOCAL", "IP", "LIKE", "NAME", "REGEXP" };

static Str read_entity_name(Parser *parser)
{
    Str name = parser->token.kind == TOKEN_STRING ? read_string(parser, "a name") : read_name(parser, "a name");
    if (!name.size)
        fail_syntax(parser, "the name before this is empty");
    if (looking_at(parser, "@"))
        fail(NOT_IMPLEMENTED, "A name cannot hold a host after @. Use the HOST clause");
    return name;
}

Str read_user_name(Parser *parser)
{
    if (!take(parser, "CURRENT_USER") && !take(parser, "currentUser"))
        return read_entity_name(parser);
    take(parser, "( )");
    return STR("");
}

NameSet read_name_set(Parser *parser)
{
    NameSet set = { .is_given = true, .is_all_except = take(parser, "ALL") };
    if (set.is_all_except ? !take(parser, "EXCEPT") : take(parser, "NONE"))
        return set;
    do
        LIST_ADD(parser->arena, &set.names, read_user_name(parser));
    while (take(parser, ","));
    return set;
}

void refuse_policies(const Parser *parser)
{
    if (token_is_any(parser->token, "POLICY POLICIES") || looking_at(parser, "ROW POLICY") ||
        looking_at(parser, "ROW POLICIES") || looking_at(parser, "MASKING POLICY"))
        fail(NOT_IMPLEMENTED, "Row and masking policies are not supported. Grant a view with SQL SECURITY DEFINER");
    if (token_is_any(parser->token, "QUOTA QUOTAS"))
        fail(NOT_IMPLEMENTED, "Quotas are not supported. A settings profile can limit each query");
}

bool take_entity_kind(Parser *parser, EntityKind *kind)
{
    static const char *const phrases[] = { "USER", "ROLE", "PROFILE", "SETTINGS PROFILE" };
    refuse_policies(parser);
    int found = take_one_of(parser, phrases, COUNT_OF(phrases));
    *kind = MIN(MAX(found, 0), ENTITY_PROFILE);
    return found >= 0;
}

static Str read_secret(Parser *parser, const char *what)
{
    return looking_at(parser, "{") ? read_parameter_value(parser) : read_string(parser, what);
}

static void read_identification(Parser *parser, AccessStatement *access)
{
    bool has_with = take(parser, "WITH");
    int kind = has_with ? take_one_of(parser, password_kind_names, PASSWORD_KINDS) : -1;
    if (kind < 0 && token_is_any(parser->token, "bcrypt_hash scram_sha256_password scram_sha256_hash ldap kerberos "
                                                "ssl_certificate ssh_key http jwt"))
        fail_unsupported(parser, "IDENTIFIED WITH ");
    access->password_kind = kind < 0 ? PASSWORD_SHA256 : kind;
    if (kind != PASSWORD_NONE) {
        expect(parser, "BY");
        access->password = read_secret(parser, "a password in quotes");
    }
    if (kind == PASSWORD_SHA256_HASH && take(parser, "SALT"))
        access->salt = read_secret(parser, "a salt in quotes");
    if (looking_at(parser, ","))
        fail(NOT_IMPLEMENTED, "A user can have only one password");
}

static void read_hosts(Parser *parser, HostRules *rules)
{
    if (take(parser, "NONE"))
        return;
    int kind = -1;
    do {
        if (kind < HOST_IP || parser->token.kind != TOKEN_STRING)
            kind = take_one_of(parser, host_kind_names, HOST_KINDS);
        if (kind < 0)
            fail_expected(parser, "ANY, NONE, LOCAL, IP or LIKE");
        Str text = kind >= HOST_IP ? read_string(parser, "an address in quotes") : STR("");
        LIST_ADD(parser->arena, rules, (HostRule){ kind, text });
    } while (take(parser, ","));
}

static Str read_value(Parser *parser)
{
    SettingChange change = { 0 };
    take(parser, "=");
    read_setting_value(parser, &change);
    if (change.to_default)
        fail_syntax(parser, "a profile needs a value in place of the DEFAULT before this");
    return change.value;
}

static ProfileItem read_item(Parser *parser)
{
    static const char *const writabilities[] = { "WRITABLE", "CONST", "CHANGEABLE_IN_READONLY", "READONLY" };
    if (take(parser, "PROFILE") || take(parser, "INHERIT")) {
        take(parser, "=");
        return (ProfileItem){ read_entity_name(parser), .is_profile = true };
    }
    ProfileItem item = { read_name(parser, "a setting's name") };
    item.has_value = looking_at(parser, "=");
    item.value = item.has_value ? read_value(parser) : STR("");
    for (;;) {
        int writability = take_one_of(parser, writabilities, COUNT_OF(writabilities));
        if (writability >= 0) {
            item.has_writability = true;
            item.writability = writability > SETTING_CHANGEABLE_IN_READONLY ? SETTING_CONSTANT : writability;
        } else if (take(parser, "MIN")) {
            item.min = read_value(parser);
        } else if (take(parser, "MAX")) {
            item.max = read_value(parser);
        } else {
            return item;
        }
    }
}

static bool at_edit(Token token)
{
    return token_is_any(token, "ADD MODIFY DROP");
}

static void read_items(Parser *parser, ProfileItems *items, bool are_profiles)
{
    do
        LIST_ADD(parser->arena, items,
                 are_profiles ? (ProfileItem){ read_entity_name(parser), .is_profile = true } : read_item(parser));
    while (take(parser, ",") && !at_edit(parser->token));
}

static bool take_settings_clause(Parser *parser, AccessStatement *access)
{
    bool alters = access->verb == ACCESS_ALTER;
    if (alters && (looking_at(parser, "DROP ALL SETTINGS") || looking_at(parser, "DROP ALL PROFILES"))) {
        take(parser, "DROP ALL");
        *(looking_at(parser, "SETTINGS") ? &access->drops_settings : &access->drops_profiles) = true;
        advance(parser);
        take(parser, ",");
        return true;
    }
    bool edits = alters && at_edit(parser->token), drops = edits && looking_at(parser, "DROP");
    Token noun = peek(parser, edits);
    bool are_profiles = token_is_any(noun, "PROFILE PROFILES INHERIT");
    if (!are_profiles && !token_is_any(noun, "SETTINGS SETTING"))
        return false;
    if (edits)
        advance(parser);
    else
        access->drops_settings = access->drops_profiles = true;
    advance(parser);
    if (!take(parser, "NONE"))
        read_items(parser, drops ? &access->dropped_items : &access->added_items, are_profiles);
    return true;
}

static bool take_login_clause(Parser *parser, AccessStatement *access)
{
    bool alters = access->verb == ACCESS_ALTER;
    if (!access->is_identified && take(parser, "NOT IDENTIFIED")) {
        access->is_identified = true;
    } else if (!access->is_identified && take(parser, "IDENTIFIED")) {
        access->is_identified = true;
        read_identification(parser, access);
    } else if (looking_at(parser, "ADD IDENTIFIED") || looking_at(parser, "RESET AUTHENTICATION")) {
        fail(NOT_IMPLEMENTED, "A user can have only one password");
    } else if (take(parser, "VALID UNTIL")) {
        access->valid_until = read_secret(parser, "a time in quotes");
    } else if (take(parser, "HOST")) {
        access->replaces_hosts = true;
        read_hosts(parser, &access->added_hosts);
    } else if (alters && take(parser, "ADD HOST")) {
        read_hosts(parser, &access->added_hosts);
    } else if (alters && take(parser, "DROP HOST")) {
        read_hosts(parser, &access->dropped_hosts);
    } else if (take(parser, "DEFAULT ROLE")) {
        access->default_roles = read_name_set(parser);
    } else if (take(parser, "DEFAULT DATABASE")) {
        access->database = take(parser, "NONE") ? STR("") : read_name(parser, "a database's name");
    } else if (take(parser, "GRANTEES")) {
        if (!take(parser, "ANY") || looking_at(parser, "EXCEPT"))
            fail(NOT_IMPLEMENTED, "GRANTEES is supported only as ANY");
    } else {
        return false;
    }
    return true;
}

static bool take_clause(Parser *parser, Statement *statement, AccessStatement *access)
{
    if (looking_at(parser, "ON CLUSTER"))
        read_cluster(parser, statement);
    else if (access->verb == ACCESS_DROP)
        return false;
    else if (access->verb == ACCESS_ALTER && take(parser, "RENAME TO"))
        access->new_name = read_entity_name(parser);
    else if (access->entity == ENTITY_PROFILE && take(parser, "TO"))
        access->applies_to = read_name_set(parser);
    else
        return take_settings_clause(parser, access) ||
               (access->entity == ENTITY_USER && take_login_clause(parser, access));
    return true;
}

AccessStatement *begin_access(Parser *parser, Statement *statement, AccessVerb verb)
{
    AccessStatement *access = ARENA_NEW(parser->arena, AccessStatement, verb);
    statement->access = access;
    statement->kind = verb == ACCESS_SET_ROLE     ? STATEMENT_SET_ROLE
                      : verb >= ACCESS_SHOW_NAMES ? STATEMENT_SHOW_ACCESS
                                                  : STATEMENT_CHANGE_ACCESS;
    return access;
}

bool take_entity_statement(Parser *parser, Statement *statement, AccessVerb verb)
{
    EntityKind kind;
    if (!take_entity_kind(parser, &kind))
        return false;
    AccessStatement *access = begin_access(parser, statement, verb);
    access->entity = kind;
    if (verb == ACCESS_CREATE) {
        statement->if_not_exists = take(parser, "IF NOT EXISTS");
        statement->create.or_replace |= !statement->if_not_exists && take(parser, "OR REPLACE");
    } else {
        statement->if_exists = take(parser, "IF EXISTS");
    }
    do
        LIST_ADD(parser->arena, &access->subjects.names, read_entity_name(parser));
    while (take(parser, ","));
    while (take_clause(parser, statement, access))
        continue;
    return true;
}

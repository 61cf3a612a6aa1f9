#include "actors/gateway/login.h"

#include <time.h>

#include "actors/gateway/dispatch.h"
#include "actors/gateway/verifier.h"
#include "runtime/base/hash.h"
#include "sql/access/hosts.h"
#include "sql/access/rights.h"

typedef struct Login {
    Verification *verification;
    bool has_chosen_roles;
} Login;

static const char *data_folder;

void login_start(const Host *host)
{
    data_folder = host->data_folder;
}

/* It is seldom read, so the gateway does not keep the catalog open. */
static CatalogReader *open_catalog(Arena *scratch, void *unused)
{
    return catalog_reader_open(scratch, data_folder);
}

static const Directory *current_directory(void)
{
    return directory_cached(board->access_epoch, open_catalog, NULL);
}

static Login *login_of(Request *request)
{
    if (!request->login)
        request->login = ARENA_ZEROED(request->arena, Login, 1);
    return request->login;
}

static void announce(void *argument)
{
    Request *request = argument;
    if (request->events)
        request->events->changed(request->owner);
}

static bool may_come_from(const Entity *user, const struct in6_addr *address)
{
    if (!user->has_hosts)
        return user->password.kind != PASSWORD_NONE || host_rule_admits(&(HostRule){ HOST_LOCAL }, address);
    FOR_EACH (rule, user->hosts)
        if (host_rule_admits(rule, address))
            return true;
    return false;
}

/* The host that vouches for a user has seen where they come from. */
static bool may_come_now(const Entity *user, const struct in6_addr *address, bool is_vouched)
{
    return (is_vouched || may_come_from(user, address)) && (!user->valid_until || (u64)time(NULL) < user->valid_until);
}

static u64 password_stamp(const Entity *user)
{
    return load_u64(user->password.salt);
}

static u64 profile_stamp(ProfileElements elements)
{
    u64 stamp = 0;
    FOR_EACH (element, elements) {
        const ProfileItem *item = &element->item;
        const Str texts[] = { item->name, item->value, item->min, item->max };
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            stamp = hash_combine(stamp, texts[i].size ? hash_str(texts[i]) : 0);
        stamp = hash_combine(stamp, item->writability << 2 | item->has_writability << 1 | item->has_value);
    }
    return stamp;
}

/* A session keeps its own SETs, unless the user's new settings say otherwise. */
static void follow_profile(Request *request, Session *session, const Directory *directory, const Entity *user)
{
    ProfileElements elements = profile_of(request->arena, directory, user);
    u64 stamp = profile_stamp(elements);
    if (stamp == session->identity.profile_stamp)
        return;
    Settings settings = session->settings;
    settings.limit_count = 0;
    profile_apply(&settings, elements);
    session->settings = settings;
    session->identity.profile_stamp = stamp;
}

/* It does not say which, so that nobody learns who the users are. */
static _Noreturn void refuse(Str name)
{
    fail(AUTHENTICATION_FAILED,
         "%.*s: Authentication failed: there is no such user, the password is wrong or has expired, or the user may "
         "not connect from there. One without a password works only from the server's own host, unless it has a HOST "
         "clause, and never from a web page of another origin",
         (int)MIN(name.size, LONGEST_LABEL), name.data);
}

static Verdict check_password(Request *request, const Entity *user, Str given, const struct in6_addr *address)
{
    bool has_password = user && user->password.kind != PASSWORD_NONE;
    if (user && !has_password && (!given.size || user->id == DEFAULT_USER_ID))
        return given.size ? VERDICT_WRONG : VERDICT_RIGHT;
    Password password = has_password ? user->password : password_decoy();
    Verdict verdict =
        verifier_check(request->arena, &login_of(request)->verification, &password, given, address, announce, request);
    return verdict == VERDICT_RIGHT && !has_password ? VERDICT_WRONG : verdict;
}

bool request_log_in(Request *request, const Credentials *credentials)
{
    Str name = credentials->user.size ? credentials->user : STR(DEFAULT_USER);
    struct in6_addr address = host_address(credentials->peer);
    const Directory *directory = current_directory();
    const Entity *user = directory_find(directory, ENTITY_USER, name);
    if (credentials->is_vouched && !user)
        fail(UNKNOWN_USER, "There is no user `%.*s` on this host. CREATE USER ... ON CLUSTER makes one on all",
             (int)MIN(name.size, LONGEST_LABEL), name.data);
    Verdict verdict =
        credentials->is_vouched ? VERDICT_RIGHT : check_password(request, user, credentials->password, &address);
    if (verdict == VERDICT_PENDING)
        return false;
    /* This code makes a client ask for the password. */
    if (verdict == VERDICT_WRONG && str_is(name, DEFAULT_USER))
        fail(REQUIRED_PASSWORD, DEFAULT_USER ": Authentication failed: the password is wrong");
    if (!user || verdict != VERDICT_RIGHT || !may_come_now(user, &address, credentials->is_vouched) ||
        (credentials->is_foreign_page && user->password.kind == PASSWORD_NONE))
        refuse(name);

    Session *session = &request->query.session;
    follow_profile(request, session, directory, user);
    session->identity.user_id = user->id;
    session->identity.is_vouched = credentials->is_vouched;
    session->identity.password_stamp = password_stamp(user);
    memcpy(session->identity.address, &address, sizeof address);
    if (user->database.size)
        LABEL_SET(session->database, user->database);
    request->query.settings = session->settings;
    request->query.user = str_copy(request->arena, user->name);
    return true;
}

void login_enter_session(Request *request, Session *session)
{
    const Session *fresh = &request->query.session;
    Identity *identity = &session->identity;
    /* A named session may be left from a user who had this name before. */
    if (fresh->identity.user_id && fresh->identity.user_id != identity->user_id) {
        request_end_session(session);
        *session = *fresh;
    } else if (fresh->identity.user_id) {
        identity->password_stamp = fresh->identity.password_stamp;
        memcpy(identity->address, fresh->identity.address, sizeof identity->address);
    }
    struct in6_addr address;
    memcpy(&address, identity->address, sizeof address);
    const Directory *directory = current_directory();
    const Entity *user = directory_get(directory, identity->user_id);
    if (!user || password_stamp(user) != identity->password_stamp ||
        !may_come_now(user, &address, identity->is_vouched))
        fail(AUTHENTICATION_FAILED, "The session's user has been dropped, has another password, or may no longer "
                                    "connect. Log in again");
    follow_profile(request, session, directory, user);
    request->query.user = str_copy(request->arena, user->name);
}

void request_add_role(Request *request, Str name)
{
    const Directory *directory = current_directory();
    const Entity *user = directory_need(directory, ENTITY_USER, request->query.user);
    RoleChoice *choice = &request->query.session.roles;
    if (!login_of(request)->has_chosen_roles)
        *choice = (RoleChoice){ 0 };
    login_of(request)->has_chosen_roles = true;
    role_choice_add(choice, directory_need_granted(directory, user, name)->id);
}

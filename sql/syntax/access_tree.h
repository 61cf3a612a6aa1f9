/* The trees of statements about users, roles, settings profiles and grants. */
#pragma once

#include "sql/syntax/ast.h"

typedef enum { ENTITY_USER, ENTITY_ROLE, ENTITY_PROFILE, ENTITY_KINDS } EntityKind;

/* Stored by number. */
typedef enum {
    PASSWORD_NONE,
    PASSWORD_PLAINTEXT,
    PASSWORD_SHA256,
    PASSWORD_DOUBLE_SHA1,
    PASSWORD_BCRYPT,
    PASSWORD_SHA256_HASH,
    PASSWORD_DOUBLE_SHA1_HASH,
    PASSWORD_KINDS
} PasswordKind;

extern const char *const entity_kind_names[ENTITY_KINDS];
extern const char *const password_kind_names[PASSWORD_KINDS];

/* Stored by number. */
typedef enum { HOST_ANY, HOST_LOCAL, HOST_IP, HOST_LIKE, HOST_NAME, HOST_REGEXP, HOST_KINDS } HostKind;

extern const char *const host_kind_names[HOST_KINDS];

typedef struct {
    HostKind kind;
    Str text;
} HostRule;

typedef LIST(HostRule) HostRules;

/* a, b; or ALL EXCEPT a, b; or NONE. */
typedef struct {
    bool is_given;
    bool is_all_except;
    Names names; /* an empty one is CURRENT_USER */
} NameSet;

/* PROFILE name, or name = value MIN a MAX b CONST. */
typedef struct {
    Str name;
    bool is_profile;
    bool has_value;
    bool has_writability;
    Writability writability;
    Str value, min, max;
} ProfileItem;

typedef LIST(ProfileItem) ProfileItems;

/* SELECT ON db.t. The database of `*` and of a lone table is the session's. */
typedef struct {
    Str privilege; /* its words, joined by one space */
    TableName scope;
    bool is_everything;
} PrivilegeItem;

typedef enum {
    ACCESS_CREATE, /* entity, subjects, and the clauses */
    ACCESS_ALTER,  /* the same; also SET DEFAULT ROLE */
    ACCESS_DROP,   /* entity, subjects */
    ACCESS_GRANT,  /* privileges or roles, subjects, is_of_option, replaces */
    ACCESS_REVOKE, /* the same */

    ACCESS_SHOW_NAMES,  /* entity */
    ACCESS_SHOW_CREATE, /* entity, subjects */
    ACCESS_SHOW_GRANTS, /* subjects, is_final */
    ACCESS_SHOW_CURRENT_ROLES,
    ACCESS_SHOW_ENABLED_ROLES,
    ACCESS_SHOW_PRIVILEGES,
    ACCESS_SHOW_ALL,
    ACCESS_CHECK_GRANT, /* privileges */

    ACCESS_SET_ROLE, /* roles, which are not given for DEFAULT */
} AccessVerb;

struct AccessStatement {
    AccessVerb verb;
    EntityKind entity;
    NameSet subjects;

    LIST(PrivilegeItem) privileges;
    NameSet roles;
    bool is_of_option; /* GRANT OPTION or ADMIN OPTION */
    bool replaces;
    bool is_final;

    /* The clauses. */
    Str new_name;
    bool is_identified;
    PasswordKind password_kind;
    Str password, salt;
    Str valid_until; /* `data` is NULL if it is not given, as for `database` */
    bool replaces_hosts;
    HostRules added_hosts, dropped_hosts;
    NameSet default_roles;
    Str database;
    bool drops_settings, drops_profiles;
    ProfileItems added_items, dropped_items;
    NameSet applies_to;
};

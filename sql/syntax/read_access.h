/* The grammar of statements about users, roles, settings profiles and grants. Each take_*() call comes after the
 * statement's first keywords, and returns false, with nothing consumed, if the statement is about something else. */
#pragma once

#include "sql/syntax/access_tree.h"
#include "sql/syntax/grammar.h"

/* read_entity.c */
/* Empty for CURRENT_USER. */
Str read_user_name(Parser *parser);
NameSet read_name_set(Parser *parser);
/* Fails if a row policy or a quota is named next. */
void refuse_policies(const Parser *parser);
bool take_entity_kind(Parser *parser, EntityKind *kind);
AccessStatement *begin_access(Parser *parser, Statement *statement, AccessVerb verb);
/* After CREATE, ALTER or DROP. */
bool take_entity_statement(Parser *parser, Statement *statement, AccessVerb verb);

/* read_grant.c */
void read_grant(Parser *parser, Statement *statement);
void read_revoke(Parser *parser, Statement *statement);
bool take_check_grant(Parser *parser, Statement *statement);
bool take_set_role(Parser *parser, Statement *statement);
bool take_show_access(Parser *parser, Statement *statement);
/* DEFINER and SQL SECURITY, if they come next. */
void read_security(Parser *parser, Create *create);

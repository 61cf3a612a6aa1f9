/* What names mean within one SELECT, and what the files of the analyser share. */
#pragma once

#include "sql/analysis/analyze.h"
#include "sql/analysis/name_map.h"
#include "sql/plan/expr_map.h"

/* Which analysis of a query with totals a scope belongs to, if its totals are shown. */
typedef enum { TOTALS_UNSEEN, TOTALS_KEPT, TOTALS_WANTED } TotalsPass;

typedef struct {
    const Node *const *columns; /* these tell SELECTs apart, even when one is copied */
    const Relation *groups;
} KeptGroups;

/* One call of analyze.h. */
typedef struct {
    Context *context;
    Arena *scratch;
    Str database;          /* of tables that name none; empty is the session's */
    const Table *stand_in; /* is read in place of the stored table of its name */
    u32 subquery_depth;
    u32 named_subqueries;
    Names applying; /* the named lambdas whose bodies are being resolved */
    u32 lambda_parameters;
    LIST(KeptGroups) kept_groups;
    bool is_on_shards; /* a table's name means each shard's own table */

    /* The size of the tree with its aliases and WITH written out. */
    u64 elements;
    u32 depth;
    u32 deepest;
} Analysis;

typedef struct Scope Scope;

/* Joins change a column's id and type in place, when they cast it. */
typedef struct {
    Field field;
    u32 table; /* NO_TABLE for one that USING or ARRAY JOIN makes */
} ScopeColumn;

#define NO_TABLE UINT32_MAX

typedef LIST(ScopeColumn *) ScopeColumns;

typedef struct {
    Str alias;
    TableName name;
    Fields fields;
    u32 hidden_count; /* the last fields, which `*` leaves out */
    bool is_scanned;  /* a table or table function, and not a query */

    /* Set by scope_add_table(). */
    ScopeColumns columns;
    NameMap by_name;
} ScopeTable;

typedef struct {
    const Node *node;
    const Scope *owner;
    bool from_with;
    bool in_lambda;
    bool in_progress; /* within its own definition, the name means a column */
    const Expr *value;
    u64 elements;
    u32 height;
} Alias;

typedef struct {
    const WithItem *item;
    bool in_progress;
    bool recursive;       /* under WITH RECURSIVE */
    const Relation *rows; /* while its recursive step is planned: what the step before gave */
} NamedQuery;

/* The parameters of the lambdas that enclose an expression, innermost first. */
typedef struct Parameters Parameters;
struct Parameters {
    const Parameters *outer;
    Names names;
    const Expr *const *values;
    const Str *labels; /* what they are called in a result's name; NULL for their own names */
};

/* Until the plan has an AGGREGATE, a column that no operator gives stands for the result. */
typedef struct {
    const AggregateCall *call; /* NULL for grouping() */
    Exprs keys;                /* grouping()'s */
    const Expr *placeholder;
} Aggregate;

/* A value that takes an operator to compute: arrayJoin(), a window function, a correlated subquery. Expressions hold
 * its column, and the operator is put on scope->input only when a clause that needs it is planned. */
typedef struct Deferred Deferred;
struct Deferred {
    void (*plan)(Scope *scope, Deferred *deferred);
    Exprs inputs;
    const void *detail;
    const Expr *column;
    bool is_planned;
    bool changes_rows; /* so it is planned even if nothing reads it */
};

/* A subquery's uses of the enclosing query's columns. */
typedef struct {
    Exprs outer;
    Rel *domain;    /* a PROJECT with a field for each, which will give their distinct values; NULL if there are none */
    bool is_scalar; /* as in ClickHouse, its aggregates of no rows then give no row, and so NULL */
} Correlation;

struct Scope {
    Analysis *analysis;
    Context *context;
    Scope *outer;
    Correlation *correlation; /* NULL if this SELECT may not use the outer one's columns */
    Correlation of_source;    /* what the subquery in its FROM uses of them */
    const Select *select;
    TotalsPass totals;
    Rel *input;                  /* the plan so far */
    const struct Remote *remote; /* if its first table is on shards */

    LIST(ScopeTable) tables;
    ScopeColumns columns; /* all of them */
    ScopeColumns starred; /* what `*` stands for */
    NameMap made_columns; /* of ScopeColumn: those of NO_TABLE, which hide the tables' */
    bool has_tables;      /* false while a table in FROM is being resolved */

    NameMap aliases;       /* of Alias */
    NameMap borrowed;      /* of Alias: those of outer scopes, as they are understood here */
    NameMap named_queries; /* of NamedQuery */
    const Alias *innermost_alias;
    u32 cycles;    /* how often an alias in progress, other than the innermost, was passed over */
    bool in_where; /* aliases that vary are computed once, before the filter */
    const Parameters *parameters;
    bool *dead_branch_failed; /* set while a branch that no row takes is resolved */
    NameMap windows;          /* of Window */

    LIST(Deferred *) deferred;
    ExprMap deferred_by_column;
    Rel *domain_source; /* `input` before the first correlated subquery was joined to it */

    LIST(Aggregate) aggregates;
    ExprMap late_columns;  /* those that exist only after grouping, each with its function's name */
    ExprMap nullable_keys; /* under group_by_use_nulls, the column that each key means outside aggregates */
    bool in_aggregate;
    const Fields *ungrouped; /* once `input` is grouped, the fields from before */
    ExprMap grouped;         /* then, the column for each key and placeholder */
};

/* A result's columns. */
typedef struct {
    Exprs values;
    Names names;
} Outputs;

/* The clauses that work after any grouping. */
typedef struct {
    Outputs outputs;
    Exprs order_by;
    LIST(SortKey) order; /* one for each of `order_by`, whose column is not set yet */
    Exprs limit_by;
} Clauses;

/* Without any `sets`, the rows are grouped once, by all the keys. */
typedef struct {
    Exprs keys;
    LIST(Exprs) sets;
    bool needs_rows; /* even the empty set makes no group of no rows */
} GroupBy;

/* scope.c */
Scope *scope_new(Analysis *analysis, Scope *outer);
/* The aliases anywhere in `node`, which may be NULL, but not those inside its subqueries. */
void scope_declare_aliases(Scope *scope, const Node *node);
void scope_declare_with(Scope *scope, const Select *select);
/* For when the columns that aliases use have changed. */
void scope_forget_aliases(Scope *scope);
/* Count work against the limits on an expanded query. */
void analysis_expand(Analysis *analysis, u64 elements, u32 height);
void analysis_descend(Analysis *analysis);
void analysis_ascend(Analysis *analysis);
/* rel_copy(), counted against those limits. */
Rel *analysis_copy(Analysis *analysis, const Rel *rel);

/* columns.c */
const ScopeTable *scope_add_table(Scope *scope, ScopeTable table);
ScopeColumn *scope_make_column(Scope *scope, Str name, const Expr *column);
/* Whether `count` parts, perhaps none, are a way to name the table. */
bool table_is_named(const ScopeTable *table, const Str *parts, u32 count);
/* The column that the first `*used` parts name, with any table and database before it, or NULL. */
ScopeColumn *scope_find_column(const Scope *scope, Names parts, u32 *used);
/* Fails with AMBIGUOUS_IDENTIFIER if the column's bare name does not say which table's it is. */
void scope_check_unambiguous(const Scope *scope, const ScopeColumn *column);
/* Its name in a result, with its table's if another table has that name too. */
Str column_label(const Scope *scope, const ScopeColumn *column);
const Expr *column_value(const Scope *scope, const ScopeColumn *column);

/* names.c */
/* The alias that a name means, in this scope or an outer one, or NULL. */
Alias *find_alias(Scope *scope, Str name);
const Expr *resolve_alias(Scope *scope, Alias *alias);
const Expr *resolve_name(Scope *scope, const Node *name);
Str result_name(Scope *scope, const Node *node);

/* expression.c */
const Expr *resolve(Scope *scope, const Node *node);
const Expr *resolve_without_alias(Scope *scope, const Node *node);
/* One that can decide whether a row stays. */
const Expr *resolve_condition(Scope *scope, const Node *node, const char *clause);
const Expr *integer_constant(Context *context, TypeId type, u64 value);

/* lists.c */
/* Whether it stands for any number of values: a matcher or untuple(). */
bool is_expansion(const Node *node);
Exprs resolve_list(Scope *scope, Nodes nodes);
Outputs resolve_outputs(Scope *scope, Nodes nodes);

/* call.c */
const Expr *apply_to_values(Scope *scope, const Function *function, Exprs arguments);
const Expr *resolve_call(Scope *scope, const Node *call);

/* branches.c */
/* What `make` returns, or in a dead branch NULL if it fails. It must change nothing in the scope. */
const Expr *forgive_in_dead_branch(Scope *scope, const Expr *make(Scope *scope, const void *data), const void *data);
/* The arguments are an odd number, none of them an expansion. */
const Expr *resolve_branches(Scope *scope, const Function *function, Nodes nodes);

/* lambda.c */
/* The value of the parameter with this name, or NULL. `label` may be NULL. */
const Expr *find_parameter(const Scope *scope, Str name, Str *label);
/* The lambda that a name stands for, or NULL. */
const Node *find_lambda(Scope *scope, Str name);
/* The lambda's body, with the arguments in place of its parameters. */
const Expr *apply_lambda(Scope *scope, Str name, const Node *lambda, Nodes arguments);
/* NULL unless the call's first argument is a lambda or names one. */
const Expr *resolve_higher_order(Scope *scope, const Function *function, const Node *call);

/* subquery.c */
const Expr *resolve_scalar_subquery(Scope *scope, const Select *select);
const Expr *resolve_exists(Scope *scope, const Node *call);
/* A subquery of an expression. What it uses of the scope's columns is noted in `correlation`. */
Rel *plan_correlatable(Scope *scope, const Select *select, Correlation *correlation);
const Expr *as_one_value(Context *context, Exprs columns);

/* membership.c */
/* in, notIn, nullIn or notNullIn, perhaps global. */
const Expr *resolve_in(Scope *scope, const Node *call);

/* correlation.c */
/* How this scope reads a column of the enclosing one. */
const Expr *correlate(Scope *scope, const Expr *outer_column);
/* The columns that correlate() has given. They are keys of every grouping and limit, and end the result. */
Exprs correlated_columns(const Scope *scope);
/* Pairs rows with the scope's domain. Unless `part` has no domain, they are from a part of this query, a source or an
 * operand, and hold `part`'s own columns; each is then paired only with the values that it was made for. */
Rel *join_domain(Scope *scope, Rel *rows, const Correlation *part);
/* Whether `wanted`, of this scope, equals `value` in some row that `plan` has for the scope's row. */
const Expr *defer_correlated_search(Scope *scope, Rel *plan, const Correlation *correlation, const Expr *wanted,
                                    const Expr *value);
/* `value`, over the fields of `plan`, for each row of this scope; its type's default where `plan` has no row. */
const Expr *defer_correlated(Scope *scope, Rel *plan, const Correlation *correlation, const Expr *value);

/* deferred.c */
/* For what is computed once a row, and not for each element. */
void refuse_lambda_parameters(Scope *scope, const Expr *input);
/* Returns its column. */
const Expr *defer(Scope *scope, Deferred deferred, const Type *type);
/* For a `plan` call: the last field of scope->input becomes the deferred column. */
void give_last_field(Scope *scope, Deferred *deferred);
/* The expression over the fields of scope->input, which gains whatever that needs. Use it once on an expression. */
const Expr *ready(Scope *scope, const Expr *expr);
Exprs ready_all(Scope *scope, Exprs exprs);
/* A column of scope->input that holds an expression which is ready. */
const Expr *as_column(Scope *scope, const Expr *expr);
const Expr *defer_once(Scope *scope, const Expr *value);
const Expr *resolve_array_join(Scope *scope, const Node *call);

/* window.c */
void declare_windows(Scope *scope, const Select *select);
const Expr *resolve_window_call(Scope *scope, const Node *call);
/* Plans every window function that the expressions use. */
void plan_windows(Scope *scope, Exprs exprs);
/* Adds a field that numbers the rows from 1, apart for each value of the `partition` columns. */
const Expr *number_rows(Context *context, Rel **rel, Exprs partition);

/* aggregates.c */
/* Whether it is count(*). */
bool counts_all_rows(const Node *call);
const AggregateCall *bind_aggregate(Scope *scope, const Node *call);
const Expr *resolve_aggregate(Scope *scope, const Node *call);
const Expr *resolve_grouping(Scope *scope, const Node *call);
/* The name of an aggregate or window function that the expression uses, or NULL. */
const char *late_function_within(Scope *scope, const Expr *expr);
/* Fails with ILLEGAL_AGGREGATION, naming `place`, if there is one. */
void refuse_aggregates(Scope *scope, const Expr *expr, const char *place);

/* grouping.c */
bool exprs_have(Exprs exprs, const Expr *expr);
/* What ALL means in GROUP BY and LIMIT BY: the largest parts of the result that hold no aggregate. */
Exprs keys_of_outputs(Scope *scope, Exprs outputs);
GroupBy resolve_group_by(Scope *scope, const Select *select, Exprs outputs);
/* From here on, names outside aggregates see the keys as Nullable. */
void make_keys_nullable(Scope *scope, GroupBy group_by);
void plan_grouping(Scope *scope, GroupBy group_by);

/* totals.c */
/* `select` may be NULL. */
bool select_has_totals(const Select *select);
/* For the scope of a subquery. `outer` may be NULL. */
TotalsPass totals_pass_of_source(const Scope *outer, const Select *subquery);
/* Whether the scope is to give the totals of its tables, in place of their rows. */
bool passes_totals_on(const Scope *scope);
/* One row with the totals of both sides, or defaults for a side that has none. */
Rel *join_totals(Scope *scope, const Join *join, Rel *left, Rel *right);
/* Leaves one row, for all the groups that pass `having`, which may be NULL. */
void plan_totals(Scope *scope, GroupBy group_by, const Expr *having);

/* row_limits.c */
typedef struct {
    const char *setting;
    u64 most; /* 0 is no limit */
    ErrorCode code;
} RowLimit;

#define ROW_LIMIT(context, setting, code) ((RowLimit){ #setting, (context)->settings->setting, code })

/* Passes the rows on until there are too many. */
Rel *plan_row_limit(Context *context, Rel *input, RowLimit limit);

/* from.c */
/* The table's rows, and how a scope would know its columns. */
Rel *plan_source(Scope *scope, const TableSource *source, ScopeTable *table);
/* Without the columns that `*` leaves out. */
Rel *plan_visible_columns(Scope *scope, const TableSource *source);
void plan_from(Scope *scope, const Select *select);

/* prewhere.c */
/* Has the first table filtered before FINAL folds it. False if nothing is folded. */
bool plan_prewhere_under_final(Scope *scope, const Expr *condition);

/* join.c and array_join.c */
void plan_table_join(Scope *scope, const Join *join);
void plan_array_join(Scope *scope, const Join *join);
/* The columns `n.a`, `n.b`, ... of a Nested column `n` as one array of tuples, or NULL if the name is not one. */
const Expr *nested_value(Scope *scope, Names parts);
/* That each of `left` is the same as its counterpart, or NULL if there are none. NULL is the same as NULL. */
const Expr *all_identical(Context *context, Exprs left, Exprs right);

/* select.c */
/* A key of GROUP BY, ORDER BY or LIMIT BY. */
void add_key(Scope *scope, Exprs *keys, const Node *node, Exprs outputs);
Rel *plan_plain_select(Scope *scope, const Select *select);

/* result.c */
/* DISTINCT, ORDER BY, the limits and the result's columns, from clauses that are ready. */
Rel *plan_result(Scope *scope, const Select *select, const Clauses *clauses);
/* Adds a LIMIT unless it would keep every row. */
Rel *plan_limit(Context *context, Rel *input, u64 limit, u64 offset);
/* A constant number. */
const Expr *resolve_limit(Scope *scope, const Node *node);
Rel *plan_distinct(Context *context, Rel *input);

/* set_operation.c */
Rel *plan_set_operation(Scope *scope, const Select *select);
/* A UNION of inputs with the same types, under the first one's names. */
Rel *plan_union(Context *context, Rel *const *inputs, u32 count);

/* query.c */
/* In a scope that is new. */
Rel *plan_in_scope(Scope *scope, const Select *select);
/* `outer` may be NULL. */
Rel *plan_query(Analysis *analysis, Scope *outer, const Select *select);

/* Syntax trees. They live in one arena, do not change once parsed, and know nothing of types or tables.
 * Every name and string in them is followed by a zero byte. An absent part is NULL, empty or false. */
#pragma once

#include "runtime/base/list.h"
#include "sql/settings.h"

typedef struct AccessStatement AccessStatement;
typedef struct BackupStatement BackupStatement;
typedef struct CollectionStatement CollectionStatement;
typedef struct Join Join;
typedef struct Node Node;
typedef struct Select Select;
typedef struct Statement Statement;
typedef struct TypeNode TypeNode;

typedef LIST(const Node *) Nodes;
typedef LIST(Str) Names;

/* ---- Expressions ---- */

typedef enum {
    LITERAL_NULL,
    LITERAL_BOOL,     /* `natural` is 0 or 1 */
    LITERAL_NATURAL,  /* an integer from 0 up */
    LITERAL_NEGATIVE, /* an integer below 0 */
    LITERAL_FLOAT,
    LITERAL_STRING,
} LiteralKind;

typedef struct {
    LiteralKind kind;
    union {
        u64 natural;
        i64 negative;
        f64 real;
        Str string;
    };
} Literal;

typedef struct {
    const Node *expression;
    bool descending;
    bool nulls_first;
    Str collation;
    bool fill; /* WITH FILL */
    const Node *fill_from, *fill_to, *fill_step, *fill_staleness;
} OrderItem;

typedef LIST(OrderItem) OrderItems;

typedef enum { FRAME_DEFAULT, FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS } FrameUnit;

typedef struct {
    enum { BOUND_CURRENT_ROW, BOUND_PRECEDING, BOUND_FOLLOWING } side;
    const Node *offset; /* NULL: UNBOUNDED */
} FrameBound;

typedef struct {
    Str name;       /* in the WINDOW clause */
    Str base;       /* the named window that it extends */
    bool only_base; /* OVER name */
    Nodes partition_by;
    OrderItems order_by;
    FrameUnit unit;
    FrameBound start, end;
} Window;

/* APPLY, EXCEPT or REPLACE, after a matcher. */
typedef struct {
    enum { TRANSFORM_APPLY, TRANSFORM_EXCEPT, TRANSFORM_REPLACE } kind;
    bool strict;
    /* APPLY: a lambda, or a call without its arguments. EXCEPT: names, or one pattern. REPLACE: aliased values. */
    Nodes items;
} Transformer;

typedef enum {
    NODE_LITERAL,
    NODE_NAME,      /* `parts`: a.b.c */
    NODE_CALL,      /* `name`(`parameters`)(`arguments`). Operators and special forms are calls too. */
    NODE_LAMBDA,    /* `parts` -> arguments[0] */
    NODE_SUBQUERY,  /* `select` */
    NODE_PARAMETER, /* {`name`:`type`} */
    NODE_MATCHER,   /* `parts`.*, or COLUMNS(`arguments`) if it has a `name` */
} NodeKind;

struct Node {
    NodeKind kind;
    u32 depth; /* of the tree below, counting this node */
    Str alias;

    Str name;
    Names parts;
    Nodes arguments;
    bool is_operator; /* written as `a + b` or `[a]`, not as `plus(a, b)` or `array(a)` */
    bool is_literal;  /* a literal, or brackets around nothing but literals */
    bool in_parentheses;
    bool is_bare; /* an engine or codec written without parentheses */
    enum { NULLS_UNSAID, NULLS_RESPECTED, NULLS_IGNORED } nulls;
    Nodes parameters;
    const Window *window;

    union {
        Literal literal;
        const Select *select;
        const TypeNode *type;
        LIST(Transformer) transformers;
    };
};

/* ---- Types ---- */

/* `UInt8`, `name UInt8`, `3`, `'UTC'` or `'name' = 3`. */
typedef struct {
    Str name; /* a tuple element's or an Enum member's; `data` is NULL if there is none */
    const TypeNode *type;
    Literal value;                                                                     /* if there is no type */
    enum { ARGUMENT_PLAIN, ARGUMENT_LIMIT, ARGUMENT_SKIP, ARGUMENT_SKIP_REGEXP } kind; /* the others have a name */
} TypeArgument;

struct TypeNode {
    Str name; /* as written; the words of DOUBLE PRECISION and the like are joined by one space */
    bool has_parentheses;
    LIST(TypeArgument) arguments;
};

/* ---- SELECT ---- */

typedef struct {
    Str database; /* empty: the current one */
    Str name;
} TableName;

/* Exactly one of table.name, `function` and `subquery`. FROM 'a.csv' is the function file('a.csv'). */
typedef struct {
    TableName table;
    const Node *function;
    const Select *subquery;
    Str alias;
    Names column_aliases;
    bool final;
    const Node *sample, *sample_offset;

    /* How it is used. Only analysis sets these, in a copy. */
    const Join *joined; /* it is on the right of this */
    bool is_set;        /* it is on the right of IN */
} TableSource;

typedef enum {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_CROSS,
    JOIN_COMMA,
    JOIN_PASTE,
    JOIN_ARRAY,
    JOIN_LEFT_ARRAY,
} JoinKind;

typedef enum { MATCH_UNSAID, MATCH_ALL, MATCH_ANY, MATCH_ASOF, MATCH_SEMI, MATCH_ANTI } JoinStrictness;

struct Join {
    JoinKind kind;
    JoinStrictness strictness;
    bool global;
    bool natural;
    TableSource source; /* not for ARRAY JOIN */
    const Node *on;
    Nodes columns; /* USING's, or ARRAY JOIN's arrays */
};

/* WITH expression AS name, or WITH name AS (select). */
typedef struct {
    const Node *expression;
    Str name;
    Names column_aliases;
    const Select *select;
} WithItem;

typedef enum { SELECT_PLAIN, SELECT_UNION, SELECT_INTERSECT, SELECT_EXCEPT } SelectKind;
typedef enum { QUANTIFIER_UNSAID, QUANTIFIER_ALL, QUANTIFIER_DISTINCT } Quantifier;
typedef enum { GROUP_PLAIN, GROUP_ALL, GROUP_ROLLUP, GROUP_CUBE, GROUP_SETS } Grouping;

struct Select {
    SelectKind kind;
    u32 depth;

    /* A set operation has only these. */
    Quantifier quantifier;
    LIST(const Select *) operands; /* at least two */

    bool recursive;
    LIST(WithItem) with;
    bool distinct; /* DISTINCT ON (x) is LIMIT 1 BY x */
    Nodes columns;
    const TableSource *from;
    LIST(Join) joins;
    const Node *prewhere, *where;
    Grouping grouping;
    Nodes group_by;
    LIST(Nodes) grouping_sets;
    bool with_totals;
    const Node *having;
    LIST(Window) windows;
    const Node *qualify;
    bool order_by_all; /* then `order_by` has one item, without an expression */
    OrderItems order_by;
    bool interpolates;
    Nodes interpolate; /* each value's alias is its column */
    const Node *limit_by_count, *limit_by_offset;
    Nodes limit_by;
    const Node *limit, *offset;
    bool with_ties;
    SettingChanges settings;
};

/* ---- Other statements ---- */

typedef enum { DEFAULT_NONE, DEFAULT_PLAIN, DEFAULT_MATERIALIZED, DEFAULT_ALIAS, DEFAULT_EPHEMERAL } DefaultKind;

enum { TRAIT_HIERARCHICAL = 1, TRAIT_BIDIRECTIONAL = 2, TRAIT_INJECTIVE = 4, TRAIT_IS_OBJECT_ID = 8 };

typedef struct {
    Str name;
    const TypeNode *type; /* NULL if only a default is given. `T NULL` is Nullable(T). */
    DefaultKind default_kind;
    const Node *default_value;
    Str comment;
    Nodes codecs; /* calls */
    const Node *ttl;

    /* Only in the catalog's text, as STORED AS id ['missing']. */
    u64 id;
    Str missing; /* its value, in RowBinary, in parts that are older than it */

    /* Only in a dictionary. */
    const Node *expression; /* over the source's columns */
    u32 traits;
} ColumnDefinition;

typedef LIST(ColumnDefinition) ColumnDefinitions;

typedef struct {
    Str name;
    const Node *expression;
    const Node *type; /* a call */
    u64 granularity;
} IndexDefinition;

typedef struct {
    Str name;
    const Select *select; /* without FROM */
} ProjectionDefinition;

typedef struct {
    Str name;
    const Node *condition;
    bool is_assumed; /* ASSUME, which nothing checks */
} Constraint;

typedef struct {
    Str column;
    const Node *value;
} Assignment;

typedef LIST(Assignment) Assignments;

/* TO DISK 'name' or TO VOLUME 'name' */
typedef struct {
    enum { DESTINATION_NONE, DESTINATION_DISK, DESTINATION_VOLUME } kind;
    Str name;
    bool if_exists;
} Destination;

typedef struct {
    const Node *time;
    const Node *where;
    Nodes group_by; /* without this, codecs or a destination, the rows are deleted */
    Assignments assignments;
    Nodes codecs; /* RECOMPRESS */
    Destination destination;
} TtlRule;

typedef LIST(TtlRule) TtlRules;

/* A key of several columns is a call of `tuple`. */
typedef struct {
    const Node *engine; /* a call; NULL if there is no ENGINE clause */
    const Node *partition_by;
    const Node *primary_key; /* also when it is written among the columns */
    const Node *order_by;
    const Node *sample_by;
    TtlRules ttl;
    SettingChanges settings;
} EngineClauses;

typedef struct {
    Str name;
    const Node *value;
} DictionaryOption;

/* HASHED(SHARDS 2) or CLICKHOUSE(TABLE 't'). The names are in capitals. */
typedef struct {
    Str name;
    bool is_bare;
    LIST(DictionaryOption) options;
} DictionaryClause;

typedef struct {
    Names key;
    DictionaryClause source, layout;
    bool has_lifetime;
    u64 lifetime_min, lifetime_max;
    Str range_min, range_max;
    SettingChanges settings;
} DictionaryDefinition;

/* 1 DAY 2 HOUR. At most one of the two is set, except in an offset. */
typedef struct {
    u64 months;
    u64 seconds;
} Period;

typedef struct {
    bool is_after; /* AFTER, not EVERY */
    Period period, offset, spread;
    SettingChanges settings;
    bool appends;
} RefreshSchedule;

/* CREATE TABLE, VIEW, DICTIONARY, DATABASE and FUNCTION. */
typedef struct {
    bool or_replace;
    bool only_replace; /* REPLACE TABLE */
    bool clone;        /* CLONE AS other */
    bool materialized;
    bool populate;
    bool empty; /* EMPTY AS SELECT */
    ColumnDefinitions columns;
    LIST(IndexDefinition) indexes;
    LIST(Constraint) constraints;
    LIST(ProjectionDefinition) projections;
    EngineClauses storage;
    TableName to;            /* a materialized view's */
    TableName as_table;      /* AS other */
    const Node *as_function; /* AS numbers(10); for CREATE FUNCTION, the lambda */
    Str comment;
    const DictionaryDefinition *dictionary;
    const RefreshSchedule *refresh;
    enum { SECURITY_UNSAID, SECURITY_DEFINER, SECURITY_INVOKER, SECURITY_NONE } security;
    Str definer; /* empty for CURRENT_USER */
} Create;

typedef struct {
    const Node *function; /* INTO FUNCTION, in place of the target */
    const Node *partition_by;
    Nodes columns;     /* names and matchers */
    Str format;        /* of the data: "Values" after VALUES; empty for INSERT SELECT */
    size_t data_start; /* where the data starts in the text that was parsed; perhaps at its end */
} Insert;

typedef struct {
    TableName from, to; /* for databases, only `database` is set */
} Renaming;

typedef struct {
    enum { PARTITION_UNSAID, PARTITION_ALL, PARTITION_BY_VALUE, PARTITION_BY_ID, PARTITION_ONE_PART } kind;
    const Node *value;
} PartitionName;

typedef enum {
    /* These change the definition. */
    ALTER_ADD_COLUMN,       /* column, first, after */
    ALTER_DROP_COLUMN,      /* name */
    ALTER_MODIFY_COLUMN,    /* column, first, after */
    ALTER_REMOVE_PROPERTY,  /* name, property */
    ALTER_RENAME_COLUMN,    /* name, text */
    ALTER_COMMENT_COLUMN,   /* name, text */
    ALTER_ADD_CONSTRAINT,   /* constraint */
    ALTER_DROP_CONSTRAINT,  /* name */
    ALTER_ADD_INDEX,        /* index, first, after */
    ALTER_DROP_INDEX,       /* name */
    ALTER_ADD_PROJECTION,   /* projection, first, after */
    ALTER_DROP_PROJECTION,  /* name */
    ALTER_MODIFY_SAMPLE_BY, /* value; NULL for REMOVE SAMPLE BY */
    ALTER_MODIFY_ORDER_BY,  /* value */
    ALTER_MODIFY_TTL,       /* ttl; none for REMOVE TTL */
    ALTER_MODIFY_SETTING,   /* settings; they go to their defaults for RESET SETTING */
    ALTER_MODIFY_COMMENT,   /* text */
    ALTER_MODIFY_QUERY,     /* select */

    /* These change rows, perhaps only in `partition`. */
    ALTER_UPDATE, /* assignments, value (the condition) */
    ALTER_DELETE, /* value */
    ALTER_HIDE,   /* value: DELETE FROM */
    ALTER_APPLY_DELETED_MASK,
    ALTER_CLEAR_COLUMN,       /* name */
    ALTER_MATERIALIZE_COLUMN, /* name */
    ALTER_MATERIALIZE_TTL,
    ALTER_CLEAR_INDEX, /* name, as for the next three */
    ALTER_MATERIALIZE_INDEX,
    ALTER_CLEAR_PROJECTION,
    ALTER_MATERIALIZE_PROJECTION,

    /* These move `partition`. */
    ALTER_DROP_PARTITION,
    ALTER_DETACH_PARTITION,
    ALTER_ATTACH_PARTITION, /* perhaps table (FROM) */
    ALTER_DROP_DETACHED,
    ALTER_REPLACE_PARTITION, /* table */
    ALTER_MOVE_PARTITION,    /* table or destination */
} AlterKind;

#define FIRST_ROW_COMMAND ALTER_UPDATE
#define FIRST_PARTITION_COMMAND ALTER_DROP_PARTITION

typedef struct {
    AlterKind kind;
    Str written;   /* the command's text */
    bool optional; /* IF EXISTS or IF NOT EXISTS */
    Str name;
    Str text;
    ColumnDefinition column;
    bool first;
    Str after;
    /* The first three are in the order of DefaultKind. */
    enum {
        PROPERTY_DEFAULT = DEFAULT_PLAIN,
        PROPERTY_MATERIALIZED,
        PROPERTY_ALIAS,
        PROPERTY_COMMENT,
        PROPERTY_CODEC,
        PROPERTY_TTL
    } property;
    Constraint constraint;
    IndexDefinition index;
    ProjectionDefinition projection;
    const Node *value;
    Assignments assignments;
    TtlRules ttl;
    SettingChanges settings;
    const Select *select;
    PartitionName partition;
    TableName table;
    Destination destination;
} AlterCommand;

typedef LIST(AlterCommand) AlterCommands;

typedef enum {
    STATEMENT_SELECT,            /* select */
    STATEMENT_INSERT,            /* target, insert, perhaps select */
    STATEMENT_CREATE_TABLE,      /* target, create, if_not_exists, temporary, perhaps select */
    STATEMENT_CREATE_VIEW,       /* the same, always with select */
    STATEMENT_CREATE_DATABASE,   /* target.database, if_not_exists, create.storage, create.comment */
    STATEMENT_CREATE_FUNCTION,   /* target.name, if_not_exists, create.or_replace, create.as_function */
    STATEMENT_CREATE_DICTIONARY, /* target, create, if_not_exists */
    STATEMENT_DROP,              /* object, target, more_targets, if_exists, temporary */
    STATEMENT_TRUNCATE,          /* object, target, if_exists, temporary, keeps_tables */
    STATEMENT_RENAME,            /* object, renamings, if_exists */
    STATEMENT_EXCHANGE,          /* renamings */
    STATEMENT_OPTIMIZE,          /* target, optimize */
    STATEMENT_USE,               /* target.database */
    STATEMENT_SET,               /* changes */
    STATEMENT_EXPLAIN,           /* explain, select */
    STATEMENT_DESCRIBE,          /* described */
    STATEMENT_SHOW,              /* show, target */
    STATEMENT_SHOW_CREATE,       /* object, target, temporary */
    STATEMENT_EXISTS,            /* object, target, temporary */
    STATEMENT_KILL_QUERY,        /* where, kill_mode */
    STATEMENT_KILL_MUTATION,     /* the same */
    STATEMENT_STOP_MERGES,       /* target, which may be empty, only_ttl and only_moves */
    STATEMENT_START_MERGES,      /* the same */
    STATEMENT_ALTER,             /* target, commands, is_lightweight */
    STATEMENT_DETACH,            /* target, if_exists, permanently */
    STATEMENT_ATTACH,            /* target, if_not_exists */
    STATEMENT_CHECK,             /* target, optimize.partition */
    STATEMENT_SYSTEM,            /* system, and target, which may be empty */
    STATEMENT_CHANGE_ACCESS,     /* access, if_exists, if_not_exists, create.or_replace */
    STATEMENT_SHOW_ACCESS,       /* access */
    STATEMENT_SET_ROLE,          /* access */
    STATEMENT_CHANGE_COLLECTION, /* collection, if_exists, if_not_exists */
    STATEMENT_BACKUP,            /* backup */
    STATEMENT_RESTORE,           /* backup */
} StatementKind;

typedef enum {
    SYSTEM_NOTHING, /* drops a cache or flushes a log that Stoa does not have */
    SYSTEM_FLUSH_LOGS,
    SYSTEM_RELOAD_DICTIONARY,
    SYSTEM_REFRESH_VIEW,
    SYSTEM_WAIT_VIEW,
    SYSTEM_STOP_VIEW,
    SYSTEM_START_VIEW,
    SYSTEM_SYNC_REPLICA,
    SYSTEM_DROP_REPLICA,         /* replica */
    SYSTEM_DROP_REPLICA_AT_PATH, /* replica, and the path as the target's name */
    SYSTEM_RESTORE_REPLICA,
    SYSTEM_STOP_FETCHES,
    SYSTEM_START_FETCHES,
} SystemCommand;

/* A database's name is in target.database. */
typedef enum { OBJECT_TABLE, OBJECT_VIEW, OBJECT_DATABASE, OBJECT_FUNCTION, OBJECT_DICTIONARY } ObjectKind;

typedef struct {
    enum {
        SHOW_TABLES, /* FROM target.database */
        SHOW_DATABASES,
        SHOW_COLUMNS, /* FROM target */
        SHOW_PROCESSLIST,
        SHOW_SETTINGS,
        SHOW_FUNCTIONS,
        SHOW_DICTIONARIES, /* FROM target.database */
        SHOW_INDEXES,      /* FROM target */
        SHOW_CLUSTERS,
        SHOW_MERGES,
        SHOW_ENGINES,
        SHOW_SETTING, /* target.name */
    } kind;
    bool full;
    bool changed;
    const char *match; /* like, notLike, ilike or notILike, to apply to the name and `pattern`; or NULL */
    Str pattern;
    const Node *limit;
} Show;

typedef struct {
    PartitionName partition;
    bool final;
    bool deduplicate;
    Nodes deduplicate_by;
    bool cleanup;
} Optimize;

typedef enum {
    EXPLAIN_PLAN,
    EXPLAIN_PIPELINE,
    EXPLAIN_SYNTAX,
    EXPLAIN_AST,
    EXPLAIN_ESTIMATE,
    EXPLAIN_ANALYZE,
    EXPLAIN_KINDS,
} ExplainKind;

extern const char *const explain_words[EXPLAIN_KINDS];

struct Statement {
    StatementKind kind;
    Str text;                /* without an INSERT's data */
    Str format;              /* of the result */
    SettingChanges settings; /* all that hold for the whole statement, those of its outermost SELECT included */
    Str cluster;             /* ON CLUSTER */

    ObjectKind object;
    TableName target;
    bool if_exists;
    bool if_not_exists;
    bool temporary;
    bool permanently;
    bool only_ttl;
    bool only_moves;
    bool keeps_tables; /* TRUNCATE ALL TABLES, not TRUNCATE DATABASE */
    LIST(TableName) more_targets;
    SystemCommand system;
    Str replica;
    bool is_lightweight; /* written as DELETE FROM or UPDATE */
    const Select *select;
    const Node *where; /* of KILL and SHOW */

    Create create;
    Insert insert;
    LIST(Renaming) renamings;
    AlterCommands commands;
    Optimize optimize;
    SettingChanges changes;
    ExplainKind explain;
    TableSource described;
    Show show;
    const AccessStatement *access;
    const BackupStatement *backup;
    const CollectionStatement *collection;
    enum { KILL_ASYNC, KILL_SYNC, KILL_TEST } kill_mode;
};

static inline bool table_names_equal(TableName a, TableName b)
{
    return str_equal(a.database, b.database) && str_equal(a.name, b.name);
}

static inline bool node_is_call(const Node *node, const char *name)
{
    return node->kind == NODE_CALL && str_is(node->name, name);
}

static inline bool node_is_literal(const Node *node, LiteralKind kind)
{
    return node->kind == NODE_LITERAL && node->literal.kind == kind;
}

/* A name of one part. */
static inline bool node_is_word(const Node *node)
{
    return node->kind == NODE_NAME && node->parts.count == 1;
}

/* For trees that are built rather than parsed. They keep the strings that they are given. */
Node *node_literal(Arena *arena, Literal literal);
Node *node_string(Arena *arena, Str value);
Node *node_natural(Arena *arena, u64 value);
Node *node_word(Arena *arena, Str name);
Node *node_call(Arena *arena, Str name, const Node *const *arguments, u32 count);

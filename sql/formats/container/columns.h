/* The planner's view of the columns that a file stores: it infers a structure from them, or finds a scan's among
 * them by name. */
#pragma once

#include "sql/formats/container/adapt.h"
#include "sql/formats/container/origin.h"

typedef struct {
    const char *format;
    AdaptRules rules;
    bool allows_missing;
    bool skips_unsupported;

    u32 count;
    const Str *names;
    /* In the region. It fails with NOT_IMPLEMENTED if Stoa has no such type. */
    const Type *(*type)(void *state, u32 column);
    void *state;
} StoredColumns;

/* How one file gives one column of a scan. */
typedef struct {
    const Field *field;
    const Vector *constant; /* for _path and its like, or a column that the file lacks; then nothing below is set */
    u32 slot;
    Str part;    /* the field of a tuple, as in `point.x`; empty for the whole column */
    bool is_gap; /* the scan asks where the value is NULL */
} Match;

/* It lives in the region. */
typedef struct {
    const Origin *origin;
    AdaptRules rules;
    const Match *columns;
    LIST(u32) slots; /* the stored columns that are needed */
} Matches;

/* Gives the columns of one file, which may point into `scratch`. */
typedef StoredColumns ColumnLister(Context *context, Arena *scratch, const Origin *origin);

/* For a format's infer(). It looks at the first file. */
Fields stored_infer(Context *context, Input *input, ColumnLister *list);

typedef enum { NULLABLE_NEVER, NULLABLE_ALWAYS, NULLABLE_AS_STORED } Nullability;

/* What schema_inference_make_columns_nullable asks for. */
Nullability stored_asked_nullability(const Settings *settings);
/* For inferred fields. No tuple stays Nullable without enable_nullable_tuple_type. */
Fields stored_apply_nullability(Context *context, Fields fields, Nullability scalars, Nullability tuples);
const Matches *stored_match(Context *context, const StoredColumns *stored, const ReadRequest *request,
                            const Origin *origin);

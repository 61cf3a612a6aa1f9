/* What the planner needs of Dynamic and JSON. */
#pragma once

#include "sql/functions/conversion.h"
#include "sql/functions/function.h"

/* casts.c. No converter if the pair is not of these types, or is converted as text. */
Route route_with_open_types(const Context *context, const Type *from, const Type *to);

/* dispatch.c. What a call with an argument of these types stands for, or NULL if the function takes it as it is. */
const Expr *call_with_open_types(Context *context, const Function *function, const Expr *const *arguments, u32 count);
/* A copy of the context, in which a call gives NULL for a Dynamic's type that it does not take. */
Context *context_with_lenient_dynamics(Arena *arena, const Context *context);

/* order.c. A string that sorts as the value should, for a type that holds an open one. Other values stay. */
const Expr *expr_order_key(Context *context, const Expr *value);
const Vector *vector_order_keys(Arena *arena, const Vector *values);

/* dynamic_functions.c. The values that have this type, Nullable if it can be. */
const Expr *expr_dynamic_element(Context *context, const Expr *dynamic, const Type *type);
/* The same, but exactly of the type, with its default for the others. */
const Expr *expr_dynamic_extract(Context *context, const Expr *dynamic, const Type *type);
const Expr *expr_dynamic_is_null(Context *context, const Expr *dynamic);
/* A type's name, perhaps with a subcolumn of that. NULL if there is no such thing. */
const Expr *dynamic_subcolumn(Context *context, const Expr *dynamic, Str name);
/* Each value's, or None. */
Str *dynamic_type_names(Arena *arena, const Vector *dynamics);

/* json_paths.c. The name is as the parser spells it: a.b, ^`a`.b, @`a`.b or a.:`Int64`. */
const Expr *json_subcolumn(Context *context, const Expr *json, Str name);
/* The value at a path, or else the object there. */
const Expr *expr_json_element(Context *context, const Expr *json, Str path);
/* The Dynamic at a path, even a typed one. */
const Expr *expr_json_path(Context *context, const Expr *json, Str path);
/* The path of such an expression. For any other, its `data` is NULL. */
Str json_path_of(const Expr *expr);
const Vector *json_path_values(Arena *arena, const Vector *documents, Str path);

/* json_functions.c. A Map from each document's paths to the names of their types. */
const Vector *json_paths_with_types(Arena *arena, const Type *json, const Vector *documents);
/* Its text, as JSONExtract can read it. */
const Expr *expr_json_source(Context *context, const Expr *json);
/* Whether there is a value at the path, or below it. */
const Expr *expr_json_has(Context *context, const Expr *json, const Expr *path);

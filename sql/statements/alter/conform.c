#include "sql/statements/alter/conform.h"

#include "sql/functions/cast.h"
#include "sql/statements/alter/edit.h"

static bool keeps_members(const Type *from, const Type *to)
{
    u32 at = 0;
    for (u32 i = 0; i < to->length && at < from->length; i++)
        at += to->members[i].value == from->members[at].value && str_equal(to->members[i].name, from->members[at].name);
    return at == from->length;
}

static bool is_time_and_its_number(const Type *time, const Type *number)
{
    return (time->id == TYPE_DATE || time->id == TYPE_DATETIME) && type_is_integer(number);
}

bool type_change_is_free(const Type *from, const Type *to)
{
    if (from->layout != to->layout || from->nullable != to->nullable)
        return false;
    if (from->id == TYPE_ENUM)
        return to->id == TYPE_ENUM ? keeps_members(from, to) : type_is_integer(to);
    if (from->id != to->id)
        return is_time_and_its_number(from, to) || is_time_and_its_number(to, from);
    if (from->id == TYPE_ARRAY)
        return type_change_is_free(from->children[0], to->children[0]);
    Type relabelled = *from;
    relabelled.low_cardinality = to->low_cardinality;
    relabelled.zone = to->zone;
    return type_equal(&relabelled, to);
}

static bool must_rewrite(const Table *from, const Table *to, u32 position)
{
    const TableColumn *column = &to->columns[position];
    u32 old = table_find_column_id(from, column->id);
    if (old >= from->fields.count)
        return !column->missing.size;
    Str missing = from->columns[old].missing;
    return !type_change_is_free(from->fields.items[old].type, to->fields.items[position].type) ||
           (missing.size && !str_equal(missing, column->missing));
}

bool conform_rewrites(const Table *from, const Table *to)
{
    for (u32 i = 0; engine_has_parts(to->engine) && i < to->fields.count; i++)
        if (must_rewrite(from, to, i))
            return true;
    return false;
}

/* A fraction may be cut off, but no value may wrap. */
static GivenColumn convert(Context *context, const Expr *old, const Type *type)
{
    bool has_fraction = type_is_float(old->type) || old->type->id == TYPE_DECIMAL;
    const Expr *value = has_fraction && type_is_integer(type) ? EXPR_CALL_OF(context, "trunc", old) : old;
    GivenColumn given = { expr_cast(context, value, type, CAST_EXACT) };
    if (old->type->nullable && !type->nullable)
        given.missing = EXPR_CALL_OF(context, "isNull", old);
    return given;
}

CatalogParts conform_parts(Context *context, const Table *from, const Table *to)
{
    if (!conform_rewrites(from, to))
        return from->stored.parts;
    Edit edit = edit_begin(context, from, to);
    FOR_EACH (field, to->fields) {
        GivenColumn *given = &edit.given[field->id];
        Str missing = to->columns[field->id].missing;
        edit.changed[field->id] = must_rewrite(from, to, field->id);
        if (given->value)
            *given = convert(context, given->value, field->type);
        else if (missing.size)
            given->value = expr_constant(context, table_missing_value(context->arena, to, field->id));
    }
    return edit_run(context, &edit);
}

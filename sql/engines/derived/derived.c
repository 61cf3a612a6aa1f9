#include "sql/engines/derived/derived.h"

#include <xxhash.h>

#include "runtime/column/row_binary.h"
#include "sql/analysis/name_map.h"
#include "sql/engines/derived/projection.h"
#include "sql/engines/derived/skip_index.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/functions/function.h"
#include "sql/plan/expr_map.h"

void derived_resolve(Context *context, Table *table)
{
    const Create *create = &table->definition->create;
    if (!engine_is_merge_tree(table->engine) && (create->indexes.count || create->projections.count))
        fail(BAD_ARGUMENTS, "The engine %s has no skip indexes or projections", engine_name(table->engine));
    NameMap names = { context->arena };
    FOR_EACH (index, create->indexes) {
        if (name_map_add(&names, index->name, index))
            fail(ILLEGAL_INDEX, "There are two indexes named `%s`", index->name.data);
        LIST_ADD(context->shared, &table->indexes, skip_index_resolve(context, table, index));
    }
    names = (NameMap){ context->arena };
    FOR_EACH (projection, create->projections) {
        if (name_map_add(&names, projection->name, projection))
            fail(ILLEGAL_PROJECTION, "There are two projections named `%s`", projection->name.data);
        LIST_ADD(context->shared, &table->projections, projection_resolve(context, table, projection));
    }
}

typedef struct {
    const Table *table; /* NULL within a lambda, whose columns are its parameters */
    ExprMap known;
} Signer;

static u64 sign(Signer *signer, const Expr *expr);

static void put_signature(Buffer *out, Signer *signer, const Expr *expr)
{
    buffer_add_varint(out, sign(signer, expr));
}

static void put_call(Buffer *out, Signer *signer, const Call *call)
{
    buffer_add_sized(out, str_of(call->function->name));
    for (u32 i = 0; i < call->count; i++)
        put_signature(out, signer, call->arguments[i]);
    for (u32 i = 0; i < call->written_count; i++)
        if (call->written[i]->kind == EXPR_CONSTANT)
            put_signature(out, signer, call->written[i]);
    if (call->lambda)
        put_signature(out, &(Signer){ .known = { out->arena } }, call->lambda->body);
}

/* Unlike an expression's own hash, it is the same in every process and after a column is renamed or moved. */
static u64 sign(Signer *signer, const Expr *expr)
{
    const u64 *known = expr_map_get(&signer->known, expr);
    if (known)
        return *known;
    Buffer text = { signer->known.arena };
    type_write_name(&text, expr->type);
    buffer_add_byte(&text, expr->kind);
    if (expr->kind == EXPR_CALL) {
        put_call(&text, signer, expr->call);
    } else if (expr->kind == EXPR_CONSTANT) {
        value_encode(&text, expr->type, expr->value, 0);
    } else if (signer->table) {
        buffer_add_varint(&text, signer->table->columns[expr->column].id);
        buffer_add_sized(&text, signer->table->columns[expr->column].missing);
    } else {
        buffer_add_varint(&text, expr->column);
    }
    u64 signature = XXH3_64bits(text.data, text.size);
    expr_map_put(&signer->known, expr, arena_copy(text.arena, &signature, sizeof signature));
    return signature;
}

u64 derived_label(Context *context, const Table *table, Str recipe, Exprs inputs)
{
    Arena *scratch = arena_child(context->arena);
    Signer signer = { table, { scratch } };
    Buffer text = { scratch };
    buffer_add_sized(&text, recipe);
    FOR_EACH (input, inputs)
        put_signature(&text, &signer, *input);
    u64 label = XXH3_64bits(text.data, text.size);
    arena_destroy(scratch);
    return label == ROWS_LABEL ? label + 1 : label;
}

const PartPiece *derived_piece(const CatalogPart *part, const Derived *derived)
{
    FOR_EACH (piece, part->pieces)
        if (piece->label == derived->label)
            return piece;
    return NULL;
}

bool derived_are_complete(const Table *table, const CatalogPart *part)
{
    FOR_EACH (index, table->indexes)
        if (!derived_piece(part, &(*index)->derived))
            return false;
    FOR_EACH (projection, table->projections)
        if (!derived_piece(part, &(*projection)->derived))
            return false;
    return true;
}

/* The list may be shared with other records of the part, so it is never changed in place. */
static void add_piece(Context *context, CatalogPart *part, const Derived *derived, PartPiece piece)
{
    piece.label = derived->label;
    part->pieces.capacity = 0;
    LIST_ADD(context->shared, &part->pieces, piece);
    part->pieces.capacity = 0;
}

void derived_build(Context *context, const Table *table, PieceMaker *maker, CatalogPart *part)
{
    FOR_EACH (index, table->indexes)
        if (!derived_piece(part, &(*index)->derived))
            add_piece(context, part, &(*index)->derived, skip_index_build(context, table, *index, maker, part));
    FOR_EACH (projection, table->projections) {
        const Derived *derived = &(*projection)->derived;
        if (!derived_piece(part, derived))
            add_piece(context, part, derived, projection_build(context, table, *projection, maker, part));
    }
}

void derived_remove(Context *context, CatalogPart *part, const Derived *derived)
{
    PartPieces kept = { 0 };
    FOR_EACH (piece, part->pieces)
        if (piece->label != derived->label)
            LIST_ADD(context->shared, &kept, *piece);
    part->pieces = (PartPieces){ kept.items, kept.count };
}

/* An index may describe rows that are gone, since it only rules rows out. */
static bool stays_true(Context *context, const Table *table, u64 label, const bool *changed, bool deletes)
{
    FOR_EACH (index, table->indexes)
        if ((*index)->derived.label == label)
            return !(changed && reads_marked_column(context, changed, (*index)->derived.inputs));
    FOR_EACH (projection, table->projections)
        if ((*projection)->derived.label == label)
            return !deletes && !(changed && reads_marked_column(context, changed, (*projection)->derived.inputs));
    return false;
}

void derived_drop_stale(Context *context, const Table *table, CatalogPart *part, const bool *changed, bool deletes)
{
    PartPieces pieces = part->pieces;
    FOR_EACH (piece, pieces)
        if (piece->label != ROWS_LABEL && !stays_true(context, table, piece->label, changed, deletes))
            derived_remove(context, part, &(Derived){ .label = piece->label });
}

typedef struct {
    Exprs known;
    Exprs columns;
    bool reads_more;
} Terms;

static const Expr *replace_known(void *data, const Expr *expr)
{
    Terms *terms = data;
    for (u32 i = 0; i < terms->known.count; i++)
        if (terms->known.items[i] && expr_equal(terms->known.items[i], expr))
            return terms->columns.items[i];
    terms->reads_more |= expr->kind == EXPR_COLUMN;
    return terms->reads_more ? expr : NULL;
}

const Expr *expr_in_terms_of(Context *context, const Expr *expr, Exprs known, Exprs columns)
{
    Terms terms = { known, columns, expr->varies };
    const Expr *rewritten = expr_rewrite(context, expr, replace_known, &terms);
    return terms.reads_more ? NULL : rewritten;
}

Exprs exprs_as_columns(Context *context, Exprs exprs)
{
    Exprs columns = { 0 };
    FOR_EACH (expr, exprs)
        LIST_ADD(context->shared, &columns, expr_column(context, columns.count, (*expr)->type));
    return columns;
}

/* Goes through the stored tables for a system table, and passes over those that the scan's condition rules out. */
#include "sql/access/access.h"
#include "sql/engines/lookup.h"
#include "sql/engines/system/system.h"
#include "sql/engines/words.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"
#include "sql/functions/function.h"
#include "sql/host.h"

static const Vector *names_of(Arena *arena, CatalogTables tables, bool of_database)
{
    Builder names = builder_start(arena, type_of(TYPE_STRING), tables.count);
    FOR_EACH (table, tables)
        builder_add_view(&names, of_database ? table->database : table->name);
    return builder_finish(&names);
}

typedef enum { NAMES_NEITHER, NAMES_DATABASE, NAMES_TABLE, NAMINGS } Naming;

/* Where `name` follows `database`, it is the table's. */
static Naming naming_of(const Field *field)
{
    if (str_is(field->name, "database"))
        return NAMES_DATABASE;
    bool is_name = str_is(field->name, "name") && field->id == 1 && str_is(field[-1].name, "database");
    return is_name || word_is_among(field->name, "table view") ? NAMES_TABLE : NAMES_NEITHER;
}

/* Tools ask about one table after another, so a condition that names one must not cost a list of all. */
static CatalogTables list_candidates(Context *context, const Listing *rows)
{
    Exprs conjuncts = { 0 };
    if (rows->request->condition)
        expr_add_conjuncts(context->arena, &conjuncts, rows->request->condition);
    Str names[NAMINGS] = { 0 };
    FOR_EACH (test, conjuncts) {
        for (u32 side = 0; side < 2 && expr_is_call(*test, "equals"); side++) {
            const Expr *column = (*test)->call->arguments[side], *name = (*test)->call->arguments[!side];
            if (column->kind == EXPR_COLUMN && name->kind == EXPR_CONSTANT && name->type->id == TYPE_STRING &&
                !vector_is_null(name->value, 0))
                names[naming_of(&rows->fields.items[column->column])] = vector_str(name->value, 0);
        }
    }
    CatalogReader *catalog = context->host->catalog(context);
    if (!names[NAMES_DATABASE].size || !names[NAMES_TABLE].size)
        return catalog_list_tables(catalog, context->arena);
    CatalogTable *table =
        catalog_find_table(catalog, context->arena, names[NAMES_DATABASE], names[NAMES_TABLE], WITHOUT_PARTS);
    return (CatalogTables){ table, table && table->attachment == ATTACHED };
}

/* A byte for each table, or NULL if all may pass. */
static const u8 *tables_that_may_pass(Context *context, const Listing *rows, CatalogTables tables)
{
    if (!rows->request->condition || !tables.count)
        return NULL;
    Block names = block_new(context->arena, rows->fields.count, tables.count);
    Fields known = { 0 };
    FOR_EACH (field, rows->fields) {
        if (naming_of(field) == NAMES_NEITHER)
            continue;
        names.columns[field->id] = names_of(context->arena, tables, naming_of(field) == NAMES_DATABASE);
        LIST_ADD(context->arena, &known, *field);
    }
    Exprs conjuncts = { 0 };
    expr_add_conjuncts(context->arena, &conjuncts, rows->request->condition);
    const u8 *passes = NULL;
    FOR_EACH (test, conjuncts)
        if (!(*test)->varies && !(*test)->can_fail && fields_cover(context, &known, *test))
            passes =
                mask_and(context->arena, passes,
                         mask_of_true(context->arena, evaluate(context, context->arena, *test, &names)), names.rows);
    return passes;
}

bool is_shown(const Context *context, const CatalogTable *table)
{
    return !lookup_is_foreign(context, table->database) &&
           access_shows(context, (TableName){ table->database, table->name });
}

void add_each_table(Context *context, Listing *rows, PartsWanted parts,
                    void add(Listing *rows, Arena *scratch, const Table *table))
{
    CatalogReader *catalog = context->host->catalog(context);
    CatalogTables tables = list_candidates(context, rows);
    const u8 *passes = tables_that_may_pass(context, rows, tables);
    Arena *scratch = arena_child(context->arena);
    /* Only this process reads these definitions, so they need not take room in the region. */
    Context local = *context;
    local.arena = local.shared = scratch;
    for (u32 i = 0; i < tables.count; i++) {
        const CatalogTable *stored = &tables.items[i];
        /* A temporary table is shown in no database. */
        if ((passes && !passes[i] && !database_is_temporary(stored->database)) || !is_shown(context, stored))
            continue;
        context_check(context);
        if (parts == WITH_PARTS)
            stored = catalog_get_table(catalog, scratch, stored->id, parts);
        /* One whose definition is damaged must not hide the rest. */
        if (stored && stored->definition.size)
            add(rows, scratch, table_resolve(&local, stored));
        arena_reset(scratch);
    }
}

bool is_any_scanned(const Listing *rows, const char *names)
{
    for (u32 i = 0; i < rows->request->column_count; i++)
        if (word_is_among(rows->fields.items[rows->request->columns[i].position].name, names))
            return true;
    return false;
}

void add_uuid(Listing *rows, u64 id)
{
    /* Of version 4, as clients expect. */
    const u64 halves[] = { id ? 0x4000 : 0, id ? 1ULL << 63 | id : 0 };
    memcpy(builder_add(listing_next_cell(rows)), halves, sizeof halves);
}

void add_texts(Listing *rows, Names texts)
{
    Builder *array = listing_next_cell(rows);
    FOR_EACH (text, texts)
        builder_add_str(array->children, *text);
    builder_end_array(array);
}

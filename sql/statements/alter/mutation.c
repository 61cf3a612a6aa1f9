#include "sql/statements/alter/mutation.h"

#include <stdlib.h>

#include "runtime/base/cursor.h"
#include "sql/access/access.h"
#include "sql/access/rights.h"
#include "sql/cluster/seal.h"
#include "sql/engines/commit.h"
#include "sql/engines/replicated/request.h"
#include "sql/host.h"
#include "sql/statements/alter/alteration.h"
#include "sql/syntax/parser.h"
#include "storage/catalog/reader.h"

#define REQUEST_VERSION 1
#define SEAL_PURPOSE "mutation"
/* No table has this id. */
#define TURN_TO_CHOOSE UINT64_MAX

static void add_user(Buffer *out, const Query *query)
{
    const RoleChoice *roles = &query->session.roles;
    buffer_add_sized(out, query->user);
    buffer_add_varint(out, query->session.identity.user_id);
    buffer_add_byte(out, roles->is_made);
    buffer_add_byte(out, roles->is_all_except);
    buffer_add_varint(out, roles->count);
    for (u32 i = 0; i < roles->count; i++)
        buffer_add_varint(out, roles->ids[i]);
}

Str mutation_request(Context *context, const Statement *statement, const CatalogTable *table)
{
    const Query *query = context->query;
    Buffer out = { context->arena };
    buffer_add_byte(&out, REQUEST_VERSION);
    buffer_add_sized(&out, statement->text);
    buffer_add_sized(&out, str_of(query->session.database));
    buffer_add_varint(&out, query->session.temporary_id);
    add_user(&out, query);
    buffer_add_varint(&out, query->start_time);
    buffer_add_varint(&out, query->parameters.count);
    FOR_EACH (parameter, query->parameters) {
        buffer_add_sized(&out, parameter->name);
        buffer_add_sized(&out, parameter->value);
    }
    SettingChanges settings = settings_differences(context->arena, context->settings);
    FOR_EACH (setting, settings) {
        buffer_add_sized(&out, setting->name);
        buffer_add_sized(&out, setting->value);
    }
    return table->is_replicated ? seal_close(context->arena, SEAL_PURPOSE, buffer_finish(&out)) : buffer_finish(&out);
}

static Str take_text(Context *context, Cursor *in)
{
    return str_copy(context->shared, cursor_sized(in));
}

/* Its subqueries read what that user may read now. Another host's user is the one who has that name here. */
static void adopt_user(Context *context, Cursor *in, bool is_foreign)
{
    Query *query = context->query;
    query->user = take_text(context, in);
    query->session.identity.user_id = cursor_varint(in);
    RoleChoice roles = { cursor_u8(in) };
    roles.is_all_except = cursor_u8(in);
    for (u64 left = cursor_varint(in); left > 0; left--)
        role_choice_add(&roles, cursor_varint(in));
    query->session.roles = is_foreign ? (RoleChoice){ 0 } : roles;
    if (is_foreign) {
        const Directory *directory = directory_read(context->arena, context->host->catalog(context));
        query->session.identity.user_id = directory_need(directory, ENTITY_USER, query->user)->id;
    }
    access_begin(context);
}

static const Statement *adopt_request(Context *context, const CatalogMutation *mutation, const CatalogTable *table)
{
    Query *query = context->query;
    Str request = mutation->request;
    if (table->is_replicated && !seal_open(context->arena, SEAL_PURPOSE, mutation->request, &request))
        fail(AUTHENTICATION_FAILED, "The mutation was not asked for by a host that has this one's secret");
    Cursor in = cursor_over(request, CORRUPTED_DATA, "A queued mutation");
    cursor_expect(&in, cursor_u8(&in) == REQUEST_VERSION, "its version is unknown");
    query->text = take_text(context, &in);
    query->has_input = false;
    Str database = take_text(context, &in);
    cursor_expect(&in, database.size <= LONGEST_DATABASE_NAME, "its database's name is too long");
    memcpy(query->session.database, database.data, database.size + 1);
    bool is_foreign = mutation->transaction & FOREIGN_TRANSACTION;
    u64 temporary_id = cursor_varint(&in);
    query->session.temporary_id = is_foreign ? 0 : temporary_id;
    adopt_user(context, &in, is_foreign);
    query->start_time = (i64)cursor_varint(&in);
    query->parameters.count = query->parameters.capacity = 0;
    for (u64 left = cursor_varint(&in); left > 0; left--) {
        Parameter parameter = { take_text(context, &in) };
        parameter.value = take_text(context, &in);
        LIST_ADD(context->shared, &query->parameters, parameter);
    }
    Settings settings = default_settings;
    while (cursor_left(&in)) {
        Str name = cursor_sized(&in);
        settings_set(&settings, name, cursor_sized(&in));
    }
    /* The first limits only how long its statement waits. With the second, a subquery could wait for this very one. */
    settings.max_execution_time = 0;
    settings.apply_mutations_on_fly = false;
    query->settings = settings;
    return parse_query(context);
}

static bool announce_first_free(Context *context, CatalogMutations next, CatalogMutation *chosen)
{
    MergeInfos running = context->host->list_merges(context);
    FOR_EACH (mutation, next) {
        const CatalogReplica *replica = replica_record(context, mutation->table);
        bool is_taken = replica && replica->runnable != mutation->number;
        FOR_EACH (work, running)
            is_taken |= work->subject.table_id == mutation->table && work->subject.mutation == mutation->number;
        if (is_taken)
            continue;
        context->host->announce_merge(context, &(MergeSubject){ mutation->table, mutation->number });
        *chosen = *mutation;
        return true;
    }
    return false;
}

/* Mutators wake together, so they take turns: two that chose the same would leave one idle until it ended. */
bool mutation_choose(Context *context, CatalogMutation *chosen)
{
    CatalogMutations next = catalog_next_mutations(context->host->catalog(context), context->arena);
    if (!next.count)
        return false;
    context->host->claim(context, (Claim){ TURN_TO_CHOOSE });
    bool has_chosen = announce_first_free(context, next, chosen);
    context->host->claim(context, (Claim){ 0 });
    return has_chosen;
}

/* What has become of a part. */
typedef struct {
    u64 id;
    CatalogPart result;
} Outcome;

typedef struct {
    Context *context;
    const CatalogMutation *mutation;
    Alteration alteration;
    LIST(Outcome) outcomes; /* by id */
} Mutator;

static int compare_ids(const void *a, const void *b)
{
    u64 left = ((const Outcome *)a)->id;
    u64 right = ((const Outcome *)b)->id;
    return (left > right) - (left < right);
}

static const Outcome *find_outcome(const Mutator *mutator, const CatalogPart *part)
{
    if (!mutator->outcomes.count)
        return NULL;
    return bsearch(&(Outcome){ part->id }, mutator->outcomes.items, mutator->outcomes.count, sizeof(Outcome),
                   compare_ids);
}

/* Takes the parts from before the mutation, or those from after it, that it has not seen yet. */
static void work_on(Mutator *mutator, const Table *table, bool are_older)
{
    Context *context = mutator->context;
    CatalogParts parts = { 0 };
    FOR_EACH (part, table->stored.parts)
        if ((part->last_block < mutator->mutation->number) == are_older && !find_outcome(mutator, part))
            LIST_ADD(context->shared, &parts, *part);
    if (!parts.count)
        return;
    CatalogParts results = alteration_apply(context, &mutator->alteration, parts, are_older);
    for (u32 i = 0; i < parts.count; i++)
        LIST_ADD(context->arena, &mutator->outcomes, (Outcome){ parts.items[i].id, results.items[i] });
    qsort(mutator->outcomes.items, mutator->outcomes.count, sizeof(Outcome), compare_ids);
}

static Operation ending(const CatalogMutation *mutation, MutationState state)
{
    return (Operation){ CHANGE_END_MUTATION, .table = mutation->table,
                        .mutation = { .number = mutation->number, .state = state } };
}

/* Whether rows that it removes for good may lie in the catalog itself. */
static bool must_erase(const Alteration *alteration, const CatalogPart *part)
{
    bool removes = false;
    bool is_inline = false;
    FOR_EACH (step, alteration->steps)
        removes |= step->command->kind == ALTER_DELETE || step->command->kind == ALTER_APPLY_DELETED_MASK;
    FOR_EACH (piece, part->pieces)
        is_inline |= !piece->file.transaction;
    return removes && is_inline;
}

static bool try_commit(const Mutator *mutator, const Table *table)
{
    Context *context = mutator->context;
    const Alteration *alteration = &mutator->alteration;
    Change change = commit_begin(context);
    Operation done = ending(mutator->mutation, MUTATION_DONE);
    done.mutation.changed_rows = context->query->progress.written_rows;
    change_add(&change, done);
    if (alteration->rewrites_columns)
        change_add_about(&change, CHANGE_EXPECT_LAST_BLOCK, &table->stored, table->stored.last_block);
    alteration_redefine(alteration, &change);
    FOR_EACH (part, table->stored.parts) {
        const Outcome *outcome = find_outcome(mutator, part);
        if (!outcome || outcome->result.id)
            continue;
        CatalogPart result = outcome->result;
        result.mutation = mutator->mutation->number;
        part_inherit_home(context->arena, &result, part);
        change_remove_part(&change, &table->stored, part);
        if (must_erase(alteration, part))
            change_add(&change, (Operation){ CHANGE_ERASE });
        if (result.rows)
            change_put_part(&change, &alteration->last->stored, &result);
    }
    return commit_try(context, &change);
}

static const Table *claim_table(const Mutator *mutator, bool holds_inserts)
{
    Context *context = mutator->context;
    const CatalogMutation *mutation = mutator->mutation;
    context->host->claim(context, (Claim){ mutation->table, UINT64_MAX, holds_inserts });
    const Table *table = table_reload(context, mutation->table, true);
    const CatalogMutation *now =
        catalog_find_mutation(context->host->catalog(context), context->arena, mutation->transaction);
    if (!table || !now || now->state != MUTATION_PENDING)
        fail(ABORTED, "The mutation has ended already");
    context->host->claim(context, (Claim){ mutation->table, table->stored.last_block, holds_inserts });
    return table;
}

/* A change of columns must also reach the parts that are inserted while it runs. It catches up with those until its
 * commit finds no more, and from the third time on has inserts wait meanwhile. */
void mutation_run(Context *context, const CatalogMutation *mutation)
{
    Mutator mutator = { context, mutation };
    const Table *table = claim_table(&mutator, false);
    mutator.alteration = alteration_plan(context, table, adopt_request(context, mutation, &table->stored)->commands);
    bool rewrites_columns = mutator.alteration.rewrites_columns;
    for (u32 round = 1;; round++) {
        work_on(&mutator, table, true);
        if (rewrites_columns)
            work_on(&mutator, table, false);
        if (try_commit(&mutator, table))
            return;
        table = claim_table(&mutator, rewrites_columns && round >= 2);
        /* What becomes of one of its parts depends on all the others. */
        if (table->engine == ENGINE_KEY_VALUE)
            mutator.outcomes.count = 0;
        if (table->stored.schema_version != mutator.alteration.first->stored.schema_version)
            fail(ABORTED, "The table's definition changed under the mutation");
    }
}

void mutation_give_up(Context *context, const CatalogMutation *mutation, const Error *error)
{
    Operation failed = ending(mutation, MUTATION_FAILED);
    failed.optional = true;
    failed.mutation.error_code = error->code;
    failed.mutation.error = str_of(error->message);
    commit_operation(context, failed);
}

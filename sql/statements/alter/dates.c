#include "sql/statements/alter/dates.h"

#include <ctype.h>

#include "runtime/time/calendar.h"
#include "sql/syntax/walk.h"

typedef struct {
    const Table *table;
    bool reads_time;
    const Node *no_such_day;
} DateSearch;

static u32 digits_at(const char *text, u32 count)
{
    u32 value = 0;
    for (u32 i = 0; i < count; i++)
        value = 10 * value + (text[i] - '0');
    return value;
}

/* Written as a date, with a day that its month does not have. */
static bool is_no_such_day(Str text)
{
    const char *shape = "0000-00-00";
    for (u32 i = 0; shape[i]; i++)
        if (i >= text.size || (shape[i] == '-' ? text.data[i] != '-' : !isdigit((u8)text.data[i])))
            return false;
    u32 month = digits_at(text.data + 5, 2);
    return month >= 1 && month <= 12 &&
           digits_at(text.data + 8, 2) > calendar_month_days((i32)digits_at(text.data, 4), month);
}

static void note_dates(void *data, const Node *node)
{
    DateSearch *search = data;
    u32 position = node->kind == NODE_NAME ? table_find_column(search->table, node->parts.items[node->parts.count - 1])
                                           : NO_COLUMN;
    const Type *type = position == NO_COLUMN ? NULL : search->table->declared.items[position].type;
    search->reads_time |= type && (type_is_date(type) || type_is_datetime(type));
    if (node_is_literal(node, LITERAL_STRING) && is_no_such_day(node->literal.string))
        search->no_such_day = node;
}

void refuse_impossible_dates(const Table *table, const Node *condition)
{
    bool is_logic = node_is_call(condition, "and") || node_is_call(condition, "or") || node_is_call(condition, "not");
    DateSearch search = { table };
    for (u32 i = 0; is_logic && i < condition->arguments.count; i++)
        refuse_impossible_dates(table, condition->arguments.items[i]);
    walk_node(&(Visitor){ note_dates, .data = &search }, is_logic ? NULL : condition);
    if (search.reads_time && search.no_such_day)
        fail(CANNOT_PARSE_DATE, "There is no such day as '%s'", search.no_such_day->literal.string.data);
}

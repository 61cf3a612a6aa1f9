/* Names, literals, types and expressions as SQL. */
#include <ctype.h>

#include "sql/formats/value_text.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/operators.h"
#include "sql/syntax/printer.h"

void put_break(Printer *printer, const char *on_one_line)
{
    if (printer->style == PRINT_ONE_LINE)
        put(printer, on_one_line);
    else
        buffer_printf(printer->out, "\n%*s", 4 * (int)printer->indent, "");
}

/* `keywords` are the words that would be misread in this place. */
static void print_name_unless(Buffer *out, Str name, const char *keywords)
{
    bool is_bare = name.size && !isdigit((u8)name.data[0]) && !word_is_any(name, keywords) &&
                   !word_is_any(name, "all case columns cube distinct false from inf infinity interval nan not null "
                                      "recursive rollup select true where with");
    for (size_t i = 0; is_bare && i < name.size; i++)
        is_bare = isalnum((u8)name.data[i]) || name.data[i] == '_';
    if (is_bare)
        buffer_add_str(out, name);
    else
        buffer_add_quoted(out, name, '`');
}

void print_name(Buffer *out, Str name)
{
    print_name_unless(out, name, "table values unbounded");
}

void quote_if_keyword(Printer *printer, size_t start, const char *keywords)
{
    Buffer *out = printer->out;
    Token first = lex((Str){ out->data + start, out->size - start }, 0);
    if (!token_is_any(first, keywords))
        return;
    size_t word_start = first.text.data - out->data;
    Str moved = str_copy(out->arena, (Str){ first.text.data, out->size - word_start });
    out->size = word_start;
    buffer_add_quoted(out, str_slice(moved, 0, first.text.size), '`');
    buffer_add_str(out, str_slice(moved, first.text.size, moved.size - first.text.size));
}

void put_names(Printer *printer, Names names, const char *separator)
{
    for (u32 i = 0; i < names.count; i++) {
        put(printer, i ? separator : "");
        print_name(printer->out, names.items[i]);
    }
}

void put_table_name(Printer *printer, TableName table)
{
    if (table.database.size)
        print_name(printer->out, table.database);
    put(printer, table.database.size && table.name.size ? "." : "");
    if (table.name.size)
        print_name(printer->out, table.name);
}

static void put_float(Buffer *out, f64 value)
{
    char text[NUMBER_TEXT_SIZE + 1];
    *text_put_f64(text, value) = 0;
    buffer_add_text(out, text);
    if (strspn(text, "-0123456789") == strlen(text))
        buffer_add_byte(out, '.');
}

void put_literal(Buffer *out, Literal literal)
{
    switch (literal.kind) {
    case LITERAL_NULL:
        buffer_add_text(out, "NULL");
        break;
    case LITERAL_BOOL:
        buffer_add_text(out, literal.natural ? "true" : "false");
        break;
    case LITERAL_NATURAL:
        buffer_printf(out, "%lu", literal.natural);
        break;
    case LITERAL_NEGATIVE:
        buffer_printf(out, "%ld", literal.negative);
        break;
    case LITERAL_FLOAT:
        put_float(out, literal.real);
        break;
    case LITERAL_STRING:
        buffer_add_quoted(out, literal.string, '\'');
        break;
    }
}

static void put_type_argument(Printer *printer, const TypeArgument *argument)
{
    if (argument->kind == ARGUMENT_SKIP_REGEXP) {
        put(printer, "SKIP REGEXP ");
        buffer_add_quoted(printer->out, argument->name, '\'');
        return;
    }
    if (argument->kind == ARGUMENT_SKIP) {
        put(printer, "SKIP ");
        print_name(printer->out, argument->name);
        return;
    }
    if (argument->type && str_equal_ignoring_case(argument->name, STR("SKIP"))) {
        buffer_add_quoted(printer->out, argument->name, '`');
        put(printer, " ");
    } else if (argument->name.data && (argument->type || argument->kind == ARGUMENT_LIMIT)) {
        print_name(printer->out, argument->name);
        put(printer, argument->type ? " " : " = ");
    } else if (argument->name.data) {
        buffer_add_quoted(printer->out, argument->name, '\'');
        put(printer, " = ");
    }
    if (argument->type)
        put_type(printer, argument->type);
    else
        put_literal(printer->out, argument->value);
}

void put_type(Printer *printer, const TypeNode *type)
{
    buffer_add_str(printer->out, type->name);
    if (!type->has_parentheses)
        return;
    const TypeArgument *arguments = type->arguments.items;
    bool has_lines = type->arguments.count > 1 && arguments[0].name.data && arguments[0].type &&
                     !str_equal_ignoring_case(type->name, STR("JSON"));
    put(printer, "(");
    printer->indent += has_lines;
    for (u32 i = 0; i < type->arguments.count; i++) {
        put(printer, i ? "," : "");
        if (has_lines)
            put_break(printer, i ? " " : "");
        else
            put(printer, i ? " " : "");
        put_type_argument(printer, &arguments[i]);
    }
    printer->indent -= has_lines;
    put(printer, ")");
}

void put_nodes(Printer *printer, Nodes nodes)
{
    for (u32 i = 0; i < nodes.count; i++) {
        put(printer, i ? ", " : "");
        put_node(printer, nodes.items[i]);
    }
}

static void put_enclosed(Printer *printer, const char *opener, Nodes nodes, const char *closer)
{
    put(printer, opener);
    put_nodes(printer, nodes);
    put(printer, closer);
}

void put_after(Printer *printer, const char *words, const Node *node)
{
    if (node) {
        put(printer, words);
        put_node(printer, node);
    }
}

/* Whether no operator beside it could take a part of it. */
static bool is_self_contained(const Node *node)
{
    if (node->kind == NODE_LAMBDA || node->kind == NODE_MATCHER)
        return false;
    return !node->is_operator || node_is_call(node, "array") || node_is_call(node, "tuple") ||
           node_is_call(node, "arrayElement") || node_is_call(node, "tupleElement");
}

/* In parentheses if it needs them as an operand, or if `enclose`. */
static void put_operand(Printer *printer, const Node *node, bool enclose)
{
    enclose = node->alias.size || (!node->in_parentheses && (enclose || !is_self_contained(node)));
    put(printer, enclose ? "(" : "");
    put_node(printer, node);
    put(printer, enclose ? ")" : "");
}

void put_unaliased(Printer *printer, const Node *node)
{
    if (node->alias.size)
        put_operand(printer, node, true);
    else
        put_node(printer, node);
}

static void put_infix(Printer *printer, const Node *call)
{
    const Operator *op = operators;
    while (!str_is(call->name, op->function))
        op++;
    put_operand(printer, call->arguments.items[0], false);
    if (op->form == POSTFIX)
        buffer_printf(printer->out, " %s", op->spelling);
    for (u32 i = 1; i < call->arguments.count; i++) {
        const Node *operand = call->arguments.items[i];
        buffer_printf(printer->out, " %s ", op->spelling);
        size_t start = printer->out->size;
        put_operand(printer, operand, op->form == MEMBERSHIP && operand->kind == NODE_LITERAL);
        if (op->form == MEMBERSHIP)
            quote_if_keyword(printer, start, "PARTITION");
    }
}

static void put_operator(Printer *printer, const Node *call)
{
    Nodes arguments = call->arguments;
    if (node_is_call(call, "array")) {
        put_enclosed(printer, "[", arguments, "]");
    } else if (node_is_call(call, "tuple")) {
        put_enclosed(printer, "(", arguments, arguments.count == 1 ? ",)" : ")");
    } else if (node_is_call(call, "not") || node_is_call(call, "negate")) {
        bool is_sign = node_is_call(call, "negate");
        put(printer, is_sign ? "-" : "NOT ");
        put_operand(printer, arguments.items[0], is_sign && arguments.items[0]->kind == NODE_LITERAL);
    } else if (node_is_call(call, "arrayElement") || node_is_call(call, "tupleElement")) {
        bool is_subscript = node_is_call(call, "arrayElement");
        put_operand(printer, arguments.items[0], arguments.items[0]->kind == NODE_LITERAL);
        put_after(printer, is_subscript ? "[" : ".", arguments.items[1]);
        put(printer, is_subscript ? "]" : "");
    } else {
        put_infix(printer, call);
    }
}

void put_order_item(Printer *printer, const OrderItem *item)
{
    if (item->expression)
        put_node(printer, item->expression);
    else
        put(printer, "ALL");
    put(printer, item->descending ? " DESC" : printer->in_projection ? "" : " ASC");
    put(printer, item->nulls_first ? " NULLS FIRST" : "");
    if (item->collation.data) {
        put(printer, " COLLATE ");
        buffer_add_quoted(printer->out, item->collation, '\'');
    }
    put(printer, item->fill ? " WITH FILL" : "");
    put_after(printer, " FROM ", item->fill_from);
    put_after(printer, " TO ", item->fill_to);
    put_after(printer, " STEP ", item->fill_step);
    put_after(printer, " STALENESS ", item->fill_staleness);
}

static void put_bound(Printer *printer, FrameBound bound)
{
    if (bound.side == BOUND_CURRENT_ROW) {
        put(printer, "CURRENT ROW");
        return;
    }
    if (bound.offset)
        put_operand(printer, bound.offset, false);
    else
        put(printer, "UNBOUNDED");
    put(printer, bound.side == BOUND_PRECEDING ? " PRECEDING" : " FOLLOWING");
}

void put_window(Printer *printer, const Window *window)
{
    static const char *const units[] = { NULL, "ROWS", "RANGE", "GROUPS" };
    put(printer, window->only_base ? "" : "(");
    size_t start = printer->out->size;
    if (window->base.size)
        print_name_unless(printer->out, window->base, "partition order rows range groups");
    if (window->partition_by.count)
        put_enclosed(printer, printer->out->size > start ? " PARTITION BY " : "PARTITION BY ", window->partition_by,
                     "");
    for (u32 i = 0; i < window->order_by.count; i++) {
        put(printer, i ? ", " : printer->out->size > start ? " ORDER BY " : "ORDER BY ");
        put_order_item(printer, &window->order_by.items[i]);
    }
    if (window->unit != FRAME_DEFAULT) {
        buffer_printf(printer->out, "%s%s BETWEEN ", printer->out->size > start ? " " : "", units[window->unit]);
        put_bound(printer, window->start);
        put(printer, " AND ");
        put_bound(printer, window->end);
    }
    put(printer, window->only_base ? "" : ")");
}

void put_call_suffix(Printer *printer, const Node *call)
{
    static const char *const nulls[] = { "", " RESPECT NULLS", " IGNORE NULLS" };
    put(printer, nulls[call->nulls]);
    if (call->window) {
        put(printer, " OVER ");
        put_window(printer, call->window);
    }
}

static void put_call(Printer *printer, const Node *call)
{
    print_name_unless(printer->out, call->name, "top");
    if (call->parameters.count)
        put_enclosed(printer, "(", call->parameters, ")");
    if (!call->is_bare)
        put_enclosed(printer, "(", call->arguments, ")");
    put_call_suffix(printer, call);
}

static void put_matcher(Printer *printer, const Node *matcher)
{
    static const char *const keywords[] = { " APPLY", " EXCEPT", " REPLACE" };
    put_names(printer, matcher->parts, ".");
    put(printer, matcher->parts.count ? "." : "");
    if (matcher->name.size)
        put_enclosed(printer, "COLUMNS(", matcher->arguments, ")");
    else
        put(printer, "*");
    FOR_EACH (transformer, matcher->transformers) {
        put(printer, keywords[transformer->kind]);
        put_enclosed(printer, transformer->strict ? " STRICT (" : " (", transformer->items, ")");
    }
}

static void put_lambda(Printer *printer, const Node *lambda)
{
    put(printer, lambda->parts.count == 1 ? "" : "(");
    put_names(printer, lambda->parts, ", ");
    put(printer, lambda->parts.count == 1 ? " -> " : ") -> ");
    put_operand(printer, lambda->arguments.items[0], false);
}

void put_without_alias(Printer *printer, const Node *node)
{
    bool enclose = node->in_parentheses && !node->alias.size;
    put(printer, enclose ? "(" : "");
    switch (node->kind) {
    case NODE_LITERAL:
        put_literal(printer->out, node->literal);
        break;
    case NODE_NAME:
        put_names(printer, node->parts, ".");
        break;
    case NODE_CALL:
        (node->is_operator ? put_operator : put_call)(printer, node);
        break;
    case NODE_LAMBDA:
        put_lambda(printer, node);
        break;
    case NODE_SUBQUERY:
        put_subquery(printer, node->select);
        break;
    case NODE_PARAMETER:
        put(printer, "{");
        print_name(printer->out, node->name);
        put(printer, ":");
        print_type(printer->out, node->type);
        put(printer, "}");
        break;
    case NODE_MATCHER:
        put_matcher(printer, node);
        break;
    }
    put(printer, enclose ? ")" : "");
}

void put_node(Printer *printer, const Node *node)
{
    put_without_alias(printer, node);
    if (node->alias.size) {
        put(printer, " AS ");
        print_name(printer->out, node->alias);
    }
}

void print_node(Buffer *out, const Node *node)
{
    put_node(&(Printer){ out }, node);
}

void print_nodes(Buffer *out, Nodes nodes)
{
    put_nodes(&(Printer){ out }, nodes);
}

void print_type(Buffer *out, const TypeNode *type)
{
    put_type(&(Printer){ out }, type);
}

Str node_sql(Arena *arena, const Node *node)
{
    Buffer out = { arena };
    print_node(&out, node);
    return buffer_finish(&out);
}

/* What the printer's files share. */
#pragma once

#include "sql/syntax/print.h"

typedef struct {
    Buffer *out;
    PrintStyle style;
    u32 indent;
    bool in_projection; /* whose ORDER BY takes no ASC */
} Printer;

static inline void put(Printer *printer, const char *text)
{
    buffer_add_text(printer->out, text);
}

/* A new line, or `on_one_line` if there are none. */
void put_break(Printer *printer, const char *on_one_line);
void put_literal(Buffer *out, Literal literal);
/* Separated by `separator`. */
void put_names(Printer *printer, Names names, const char *separator);
/* Quotes the name that was put at `start`, if it is one of the `keywords` that would be misread there. */
void quote_if_keyword(Printer *printer, size_t start, const char *keywords);
void put_table_name(Printer *printer, TableName table);
void put_type(Printer *printer, const TypeNode *type);
void put_node(Printer *printer, const Node *node);
void put_without_alias(Printer *printer, const Node *node);
/* For places where AS would mean something else. */
void put_unaliased(Printer *printer, const Node *node);
void put_nodes(Printer *printer, Nodes nodes);
/* Nothing if `node` is NULL. */
void put_after(Printer *printer, const char *words, const Node *node);
void put_order_item(Printer *printer, const OrderItem *item);
void put_window(Printer *printer, const Window *window);
/* What follows a call's arguments: RESPECT NULLS and OVER. */
void put_call_suffix(Printer *printer, const Node *call);
void put_select(Printer *printer, const Select *select);
/* In parentheses. */
void put_subquery(Printer *printer, const Select *select);
void put_setting_list(Printer *printer, SettingChanges changes);
/* A line of SETTINGS, if there are any. */
void put_settings(Printer *printer, SettingChanges changes);
/* The clauses that follow a dictionary's columns. */
void put_dictionary(Printer *printer, const DictionaryDefinition *dictionary);
void put_traits(Printer *printer, u32 traits);
void put_refresh(Printer *printer, const RefreshSchedule *refresh);

/* Units of time, intervals, and the fields that EXTRACT takes. grammar.h has read_interval(). */
#pragma once

#include "sql/syntax/grammar.h"

/* As dateDiff spells it. */
Str read_unit_name(Parser *parser);
Node *make_interval(Parser *parser, const Node *amount, Token unit);
/* The arguments are a time, and perhaps a zone. */
Node *make_time_field(Parser *parser, Token field, Nodes arguments);

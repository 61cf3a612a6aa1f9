#include "sql/syntax/ast.h"

Node *node_literal(Arena *arena, Literal literal)
{
    return ARENA_NEW(arena, Node, .kind = NODE_LITERAL, .depth = 1, .is_literal = true, .literal = literal);
}

Node *node_string(Arena *arena, Str value)
{
    return node_literal(arena, (Literal){ LITERAL_STRING, .string = value });
}

Node *node_natural(Arena *arena, u64 value)
{
    return node_literal(arena, (Literal){ LITERAL_NATURAL, .natural = value });
}

Node *node_word(Arena *arena, Str name)
{
    return ARENA_NEW(arena, Node, .kind = NODE_NAME, .depth = 1, .parts = { arena_copy(arena, &name, sizeof name), 1 });
}

Node *node_call(Arena *arena, Str name, const Node *const *arguments, u32 count)
{
    Node *call = ARENA_NEW(arena, Node, .kind = NODE_CALL, .depth = 1, .name = name);
    for (u32 i = 0; i < count; i++) {
        LIST_ADD(arena, &call->arguments, arguments[i]);
        call->depth = MAX(call->depth, arguments[i]->depth + 1);
    }
    return call;
}

const char *const explain_words[] = { "PLAN", "PIPELINE", "SYNTAX", "AST", "ESTIMATE", "ANALYZE" };

/* Finds repeated keys within one block without hashing, so that the hash table sees each only once: by runs of equal
 * neighbours, or by indexing an array when the keys are dictionary codes or numbers in a narrow range. */
#pragma once

#include "sql/exec/mask.h"

typedef enum { REPEATS_UNKNOWN, REPEATS_IN_RUNS, REPEATS_BY_CODE } RepeatKind;

/* The values that one key column's part of a code stands for. The last stands for NULL, if the type has it. */
typedef struct {
    u64 smallest;
    u64 size;
    u64 step; /* if not 0, the range counts steps: n stands for n * step + offset */
    u64 offset;
} KeyRange;

/* Remembers the numbers of codes from block to block, while the keys stay within the same ranges. It starts as
 * { arena }, and must be forgotten when the numbers change. */
typedef struct {
    Arena *arena;
    KeyRange *ranges; /* NULL while it knows nothing */
    u32 *numbers;
} CodeMemory;

typedef struct {
    RepeatKind kind;
    Block leaders;      /* every row has the key of one of these, or one that is remembered; some may be equal */
    const u32 *rows;    /* where the leaders are, if the keys come in runs; NULL if every row is one */
    const u8 *starts;   /* IN_RUNS: which rows are leaders */
    const u32 *codes;   /* BY_CODE: for each row */
    u32 *leader_codes;  /* NULL if leader i has code i */
    u32 *numbers;       /* for each code */
    u32 *of_rows;       /* the numbers that are remembered, */
    Selection new_rows; /* and the rows that have none */
} Repeats;

/* `memory` may be NULL. With one, call repeats_spread() for every block. */
Repeats repeats_find(Arena *arena, const Block *keys, CodeMemory *memory);
/* From a number for each leader, the number for each row. */
const u32 *repeats_spread(Arena *arena, const Repeats *repeats, const u32 *of_leaders, u32 rows);

static inline void code_memory_forget(CodeMemory *memory)
{
    memory->ranges = NULL;
}

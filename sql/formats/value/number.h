/* Numbers of every width to and from text. Parsers take the flags of value_text.h. */
#pragma once

#include "sql/formats/value_text.h"

/* The most that the writers below touch. They return the end of the text. */
#define WIDE_NUMBER_TEXT_SIZE 96

char *number_put_f32(char *out, f32 value);
/* An integer of any layout. */
char *number_put_integer(char *out, const Type *type, const void *value);
char *number_put_decimal(char *out, const Type *type, const void *value, bool trailing_zeros);

TextStatus number_parse_integer(const Type *type, u32 flags, Str text, void *value);
TextStatus number_parse_float(const Type *type, u32 flags, Str text, void *value);
/* Digits past the type's scale are dropped, as in ClickHouse. */
TextStatus number_parse_decimal(const Type *type, u32 flags, Str text, void *value);

/* Rewrites 1,250.5 or, with TEXT_DECIMAL_COMMA, 1.250,5 as 1250.5, in `room`. False if it is not of that form. */
#define NUMBER_ROOM (WIDE_NUMBER_TEXT_SIZE + ARENA_PADDING)
bool number_remove_groups(Str *text, u32 flags, char room[NUMBER_ROOM]);

/* Rewrites the spellings of typesetters and accountants, such as −1 250, (12) and 12-, in `room`. */
void number_tidy(Str *text, char room[NUMBER_ROOM]);

/* Fast loops for the usual spellings. They stop at any other, and return how many values they stored. */
typedef u32 NumberRun(const Type *type, const Str *texts, u32 count, void *values);
/* NULL if the type has none. */
NumberRun *number_run(const Type *type, u32 flags);
/* text_read_or_mark() for a native integer that is not written in groups. */
void number_read_or_mark(const Type *type, u32 flags, const Str *texts, u32 count, void *values, u8 *failed);

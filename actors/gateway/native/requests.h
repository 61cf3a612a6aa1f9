/* The fields of a client's longer packets. Each call returns false if the bytes end too early. */
#pragma once

#include "actors/gateway/native/client_packets.h"
#include "runtime/base/cursor.h"

#define LONGEST_WORD (16 * KIB) /* a name, a password and the like */

bool hello_take(Cursor *cursor, ClientHello *hello);
bool table_names_take(Arena *arena, Cursor *cursor, AskedNames *names);
bool query_take(Arena *arena, Cursor *cursor, u32 revision, size_t longest, ClientQuery *query);

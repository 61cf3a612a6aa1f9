/* S3's replies, read with Expat. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"

/* An element, as it ends. One that has children comes after them. */
typedef struct {
    Str name;
    Str text; /* followed by a zero byte */
} XmlLeaf;

typedef LIST(XmlLeaf) XmlLeaves;

/* False unless it is a whole document, with that root and no DTD. */
bool xml_read(Arena *arena, Str document, const char *root, XmlLeaves *leaves);
/* The text of the first of that name, or nothing. */
Str xml_find(XmlLeaves leaves, const char *name);

#include "sql/outside/web/xml.h"

#include "runtime/base/error.h"

Str xml_find(XmlLeaves leaves, const char *name)
{
    FOR_EACH (leaf, leaves)
        if (str_is(leaf->name, name))
            return leaf->text;
    return STR("");
}

#if __has_include(<expat.h>)

#include <expat.h>

#include "runtime/base/buffer.h"
#include "runtime/base/library.h"

#define MOST_ELEMENTS 1000000

#define EXPAT_FUNCTIONS(X)            \
    X(XML_ParserCreate)               \
    X(XML_SetUserData)                \
    X(XML_SetElementHandler)          \
    X(XML_SetCharacterDataHandler)    \
    X(XML_SetStartDoctypeDeclHandler) \
    X(XML_Parse)                      \
    X(XML_StopParser)                 \
    X(XML_ParserFree)

static struct {
    EXPAT_FUNCTIONS(LIBRARY_POINTER)
} expat;

typedef struct {
    XML_Parser parser;
    XmlLeaves *leaves;
    Buffer text;
    Str given; /* to the current callback */
    Error error;
} Reading;

static void add_text(void *data)
{
    Reading *reading = data;
    buffer_add_str(&reading->text, reading->given);
}

static void add_leaf(void *data)
{
    Reading *reading = data;
    Arena *arena = reading->text.arena;
    if (reading->leaves->count == MOST_ELEMENTS)
        fail(S3_ERROR, "A reply has more than %d elements", MOST_ELEMENTS);
    LIST_ADD(arena, reading->leaves,
             (XmlLeaf){ str_copy(arena, reading->given), str_copy(arena, buffer_finish(&reading->text)) });
    reading->text.size = 0;
}

static void run_step(Reading *reading, void step(void *reading), Str given)
{
    reading->given = given;
    if (!guard(step, reading, &reading->error))
        expat.XML_StopParser(reading->parser, false);
}

static void on_start(void *reading, const char *name, const char **attributes)
{
    ((Reading *)reading)->text.size = 0;
}

static void on_text(void *reading, const char *text, int size)
{
    run_step(reading, add_text, (Str){ text, size });
}

static void on_end(void *reading, const char *name)
{
    run_step(reading, add_leaf, str_of(name));
}

static void on_doctype(void *reading, const char *name, const char *system, const char *public, int has_subset)
{
    expat.XML_StopParser(((Reading *)reading)->parser, false);
}

bool xml_read(Arena *arena, Str document, const char *root, XmlLeaves *leaves)
{
    static const char *const names[] = { EXPAT_FUNCTIONS(LIBRARY_NAME) NULL };
    library_load("S3", (const char *[]){ "libexpat.so.1", NULL }, names, &expat);
    /* A server that is slow to complete an upload sends blanks first. */
    while (document.size && (u8)document.data[0] <= ' ')
        document = str_slice(document, 1, document.size - 1);
    *leaves = (XmlLeaves){ 0 };
    Reading reading = { expat.XML_ParserCreate(NULL), leaves, { arena } };
    if (!reading.parser)
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot start Expat");
    expat.XML_SetUserData(reading.parser, &reading);
    expat.XML_SetElementHandler(reading.parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(reading.parser, on_text);
    expat.XML_SetStartDoctypeDeclHandler(reading.parser, on_doctype);
    bool is_whole = expat.XML_Parse(reading.parser, document.data, (int)document.size, true) == XML_STATUS_OK;
    expat.XML_ParserFree(reading.parser);
    if (reading.error.code)
        fail_with(&reading.error);
    return is_whole && leaves->count && str_is(leaves->items[leaves->count - 1].name, root);
}

#else

bool xml_read(Arena *arena, Str document, const char *root, XmlLeaves *leaves)
{
    fail(SUPPORT_IS_DISABLED, "This Stoa was built without Expat, so it cannot use S3");
}

#endif

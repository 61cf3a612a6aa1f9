#include "tools/client/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "sql/formats/write/utf8.h"

#define USUAL_WIDTH 80
#define LONGEST_CHARACTER 4

/* Of the bytes at the end that begin a character and do not finish it. */
static size_t unfinished_size(Str text)
{
    for (size_t size = 1; size < LONGEST_CHARACTER && size <= text.size; size++) {
        u8 byte = text.data[text.size - size];
        size_t needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        if ((byte & 0xc0) != 0x80)
            return needed > size ? size : 0;
    }
    return 0;
}

static void add_without_controls(Buffer *out, Str text)
{
    for (size_t i = 0; i < text.size; i++) {
        u8 byte = text.data[i];
        if (byte == 0xc2 && (u8)text.data[i + 1] < 0xa0) {
            buffer_add_text(out, "�");
            i++;
        } else if (byte == 0x7f || (byte < ' ' && byte != '\t' && byte != '\n')) {
            /* The pictures start at U+2400, and that of DEL is U+2421. */
            buffer_add(out, (u8[]){ 0xe2, 0x90, 0x80 + MIN(byte, 0x21) }, 3);
        } else {
            buffer_add_byte(out, (char)byte);
        }
    }
}

Str screen_filter(Screen *screen, Str bytes, bool is_last)
{
    Buffer *unfinished = &screen->unfinished;
    buffer_add_str(unfinished, bytes);
    Str text = buffer_finish(unfinished);
    size_t kept = is_last ? 0 : unfinished_size(text);
    Buffer valid = { arena_child(screen->shown.arena) };
    utf8_repair(&valid, str_slice(text, 0, text.size - kept));
    screen->shown.size = 0;
    add_without_controls(&screen->shown, buffer_finish(&valid));
    arena_destroy(valid.arena);
    memmove(unfinished->data, text.data + text.size - kept, kept);
    unfinished->size = kept;
    return buffer_finish(&screen->shown);
}

void screen_print(FILE *stream, Str text)
{
    Arena *arena = arena_create();
    if (isatty(fileno(stream)))
        text = screen_filter(&(Screen){ { arena }, { arena } }, text, true);
    fwrite(text.data, 1, text.size, stream);
    fflush(stream);
    arena_destroy(arena);
}

u32 screen_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

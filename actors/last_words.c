#include "actors/last_words.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <unistd.h>
/* It comes with gcc. */
#if __has_include(<backtrace.h>)
#include <backtrace.h>
#define HAVE_BACKTRACE 1
#endif

#include "runtime/base/log.h"

/* The handler, and the kernel's way back from it. */
#define HANDLER_FRAMES 2

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, STALL_SIGNAL };
static struct sigaction earlier_actions[NSIG];
static LastWords *own;

static void take_down(int number, siginfo_t *info, void *unused)
{
    bool is_from_kernel = info->si_code > 0;
    if (own) {
        own->is_own_fault = is_from_kernel || info->si_pid == getpid();
        if (own->is_own_fault && number == SIGABRT && strncmp(log_last_message(), "panic", strlen("panic")) == 0)
            memcpy(own->panic, log_last_message(), strnlen(log_last_message(), LONGEST_CAUSE));
        void *frames[HANDLER_FRAMES + DEEPEST_STACK];
        int depth = backtrace(frames, COUNT_OF(frames)) - HANDLER_FRAMES;
        own->depth = MAX(depth, 0);
        memcpy(own->frames, frames + HANDLER_FRAMES, own->depth * sizeof *frames);
    }
    /* A fault comes again on return, for a sanitizer or a core file to see as it was. */
    sigaction(number, &earlier_actions[number], NULL);
    if (!is_from_kernel || number == SIGTRAP || number == SIGSYS)
        raise(number == STALL_SIGNAL ? SIGKILL : number);
}

void last_words_prepare(void)
{
    /* The first call loads the unwinder, which a handler must not do. */
    void *frame;
    backtrace(&frame, 1);
    static char stack[64 * KIB];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    struct sigaction action = { .sa_sigaction = take_down, .sa_flags = SA_SIGINFO | SA_ONSTACK };
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[fatal_signals[i]]);
}

void last_words_attach(LastWords *words)
{
    own = words;
}

/* An outer frame holds where its call returns to, which may be on another line or in another function. */
static uintptr_t frame_address(const LastWords *words, u32 index)
{
    return (uintptr_t)words->frames[index] - (index > 0);
}

static void print_place(uintptr_t address, char *text, size_t capacity)
{
    Dl_info place;
    if (dladdr((void *)address, &place) && place.dli_fname) {
        /* The program's own name has become the process's title. */
        const char *library = strstr(place.dli_fname, ".so") ? basename(place.dli_fname) : "stoa";
        snprintf(text, capacity, "%s+%#lx", library, address - (uintptr_t)place.dli_fbase);
    } else {
        snprintf(text, capacity, "%#lx", address);
    }
}

void last_words_print_stack(const LastWords *words, char *text, size_t capacity)
{
    text[0] = 0;
    for (u32 i = 0; i < MIN(words->depth, DEEPEST_STACK); i++) {
        char place[128];
        print_place(frame_address(words, i), place, sizeof place);
        size_t used = strlen(text);
        snprintf(text + used, capacity - used, " %s", place);
    }
}

typedef struct {
    const char *function;
    const char *file;
    int line;
} Source;

#ifdef HAVE_BACKTRACE
static void ignore_error(void *data, const char *message, int number)
{
}

/* The first is the innermost of the functions that were inlined there. */
static int note_line(void *data, uintptr_t address, const char *file, int line, const char *function)
{
    *(Source *)data = (Source){ function, file, line };
    return 1;
}

static void note_symbol(void *data, uintptr_t address, const char *name, uintptr_t start, uintptr_t size)
{
    ((Source *)data)->function = name;
}

static Source find_source(uintptr_t address)
{
    static struct backtrace_state *state;
    if (!state)
        state = backtrace_create_state(NULL, false, ignore_error, NULL);
    Source source = { 0 };
    if (state)
        backtrace_pcinfo(state, address, note_line, ignore_error, &source);
    if (state && !source.function)
        backtrace_syminfo(state, address, note_symbol, ignore_error, &source);
    return source;
}
#else
static Source find_source(uintptr_t address)
{
    return (Source){ 0 };
}
#endif

Str last_words_name_frame(Arena *arena, const LastWords *words, u32 index)
{
    uintptr_t address = frame_address(words, index);
    Source source = find_source(address);
    char place[128];
    if (source.file)
        snprintf(place, sizeof place, "%s:%d", basename(source.file), source.line);
    else
        print_place(address, place, sizeof place);
    return str_format(arena, "%s at %s", source.function ? source.function : "?", place);
}

#include "sql/formats/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sql/formats/glob.h"
#include "sql/formats/value/bytes.h"
#include "sql/host.h"

typedef struct {
    Context *context;
    InputFiles files;
} Search;

static _Noreturn void deny(Str path)
{
    fail(DATABASE_ACCESS_DENIED, "'%.*s' is outside the server's folder for user files", STR_ARG(path));
}

/* What follows the folder in an absolute path, or NULL. */
static const char *after_folder(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    while (size && folder[size - 1] == '/')
        size--;
    if (strncmp(path, folder, size) != 0 || (path[size] && path[size] != '/'))
        return NULL;
    return path + size + strspn(path + size, "/");
}

static int open_beneath(const char *folder, Str whole, int flags)
{
    const char *path = whole.data;
    char real[PATH_MAX];
    if (*path == '/' && !(path = after_folder(whole.data, folder)) &&
        !(realpath(folder, real) && (path = after_folder(whole.data, real))))
        deny(whole);
    int root = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open the server's folder for user files");
    struct open_how how = { .flags = flags, .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS };
    int descriptor;
    do
        descriptor = (int)syscall(SYS_openat2, root, *path ? path : ".", &how, sizeof how);
    while (descriptor < 0 && errno == EAGAIN && !(flags & O_NONBLOCK));
    int cause = errno;
    close(root);
    if (descriptor < 0 && cause == EXDEV)
        deny(whole);
    errno = cause;
    return descriptor;
}

int path_open(Context *context, Arena *arena, Str path, int flags)
{
    if (path.size && memchr(path.data, 0, path.size))
        fail(BAD_ARGUMENTS, "A path cannot hold a zero byte");
    path = str_copy(arena, path.size ? path : STR("."));
    const char *folder = context->host->files_folder;
    int descriptor = folder ? open_beneath(folder, path, flags | O_CLOEXEC) : open(path.data, flags | O_CLOEXEC);
    if (descriptor >= 0)
        arena_defer_close(arena, descriptor);
    return descriptor;
}

static void sync_folder(int folder)
{
    int readable = openat(folder, ".", O_RDONLY | O_CLOEXEC);
    if (readable < 0)
        return;
    fsync(readable);
    close(readable);
}

void path_create_folders(Context *context, Arena *arena, Str folder)
{
    for (const char *start = folder.data, *end; (end = memchr(start, '/', str_end(folder) - start)); start = end + 1) {
        /* An absolute path may start above the folder that can be opened. */
        Str path = str_between(folder.data, end + 1);
        if (folder.data[0] == '/' && access(str_copy(arena, path).data, F_OK) == 0)
            continue;
        int parent = path_open(context, arena, str_between(folder.data, start), O_PATH | O_DIRECTORY);
        if (mkdirat(parent, str_copy(arena, str_between(start, end)).data, 0777) == 0)
            sync_folder(parent);
    }
}

int input_open(Context *context, Arena *arena, const InputFile *file)
{
    int descriptor = path_open(context, arena, file->path, O_RDONLY);
    if (descriptor < 0)
        fail_errno(errno == ENOENT ? FILE_DOESNT_EXIST : CANNOT_OPEN_FILE, "Cannot open file '%.*s'",
                   STR_ARG(file->path));
    return descriptor;
}

/* A mode of 0 says that nothing is there. */
static struct stat examine(Context *context, Str path)
{
    Arena *arena = arena_child(context->arena);
    struct stat status = { 0 };
    int descriptor = path_open(context, arena, path, O_PATH);
    if (descriptor < 0 ? errno != ENOENT && errno != ENOTDIR : fstat(descriptor, &status) < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open '%.*s'", STR_ARG(path));
    arena_destroy(arena);
    return status;
}

bool path_exists(Context *context, Str path)
{
    return examine(context, path).st_mode;
}

static void add_file(Search *search, Str path)
{
    Arena *shared = search->context->shared;
    struct stat status = examine(search->context, path);
    if (S_ISREG(status.st_mode))
        LIST_ADD(shared, &search->files, (InputFile){ str_copy(shared, path), status.st_size, status.st_mtime });
}

static void close_listing(void *listing)
{
    closedir(listing);
}

static bool is_folder_itself(DIR *listing, const char *name)
{
    struct stat status;
    return fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

/* NULL if there is no such folder. */
static DIR *open_listing(Context *context, Arena *arena, Str folder)
{
    int descriptor = path_open(context, arena, folder, O_RDONLY | O_DIRECTORY);
    if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR))
        return NULL;
    DIR *listing = descriptor < 0 ? NULL : fdopendir(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    if (!listing)
        fail_errno(CANNOT_OPEN_FILE, "Cannot list the folder '%.*s'", STR_ARG(folder));
    arena_defer(arena, close_listing, listing);
    return listing;
}

/* Replaces the first part of the path that has a wildcard at or after `from`. ** follows no links. */
static void match(Search *search, Str path, size_t from)
{
    const char *wildcard = strpbrk(path.data + from, "*?");
    if (!wildcard) {
        add_file(search, path);
        return;
    }
    context_check(search->context);
    const char *slash = memrchr(path.data, '/', wildcard - path.data);
    Str folder = str_between(path.data, slash ? slash + 1 : path.data);
    const char *rest = strchrnul(wildcard, '/');
    Str part = str_between(str_end(folder), rest);
    bool recurses = str_starts_with(part, STR("**"));
    bool is_folders_only = str_is(part, "**") && *rest;
    while (is_folders_only && strncmp(rest, "/**/", 4) == 0)
        rest += 3;

    Arena *arena = arena_child(search->context->arena);
    if (is_folders_only)
        match(search, str_format(arena, "%.*s%s", STR_ARG(folder), rest + 1), folder.size);
    DIR *listing = open_listing(search->context, arena, folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        Str name = str_of(entry->d_name);
        if (str_is(name, ".") || str_is(name, "..") || str_ends_with(name, STR(UNFINISHED_SUFFIX)))
            continue;
        size_t known = folder.size + name.size;
        if (!is_folders_only && glob_matches_name(part, name))
            match(search, str_format(arena, "%.*s%s%s", STR_ARG(folder), name.data, rest), known);
        if (recurses && is_folder_itself(listing, name.data))
            match(search, str_format(arena, "%.*s%s/%s", STR_ARG(folder), name.data, part.data), known);
    }
    arena_destroy(arena);
}

static void match_each(Search *search, GlobPatterns patterns)
{
    FOR_EACH (pattern, patterns)
        match(search, *pattern, 0);
}

bool path_has_glob(Str path)
{
    for (size_t i = 0; i < path.size; i++) {
        if (path.data[i] == '*' || path.data[i] == '?' ||
            (path.data[i] == '{' && memchr(path.data + i, '}', path.size - i)))
            return true;
    }
    return false;
}

static int compare_paths(const void *a, const void *b)
{
    return str_compare(((const InputFile *)a)->path, ((const InputFile *)b)->path);
}

InputFiles path_sort_files(InputFiles found)
{
    InputFiles files = found;
    if (files.count)
        qsort(files.items, files.count, sizeof(InputFile), compare_paths);
    files.count = 0;
    FOR_EACH (file, found) {
        if (!files.count || !str_equal(file->path, files.items[files.count - 1].path))
            files.items[files.count++] = *file;
    }
    return files;
}

InputFiles path_list_files(Context *context, Str pattern)
{
    Search search = { context };
    if (pattern.size >= PATH_MAX)
        fail(BAD_ARGUMENTS, "A path cannot be longer than %d bytes", PATH_MAX - 1);
    pattern = str_copy(context->arena, pattern);
    mode_t mode = path_has_glob(pattern) && pattern.size > NAME_MAX ? 0 : examine(context, pattern).st_mode;
    if (S_ISREG(mode))
        add_file(&search, pattern);
    else if (S_ISDIR(mode) && pattern.size)
        match(&search, str_format(context->arena, "%s/*", pattern.data), pattern.size);
    else if (path_has_glob(pattern))
        match_each(&search, glob_expand(context->arena, pattern, MOST_EXPANSIONS));
    else if (mode && pattern.size)
        fail(CANNOT_OPEN_FILE, "Cannot read '%s': it is not a regular file", pattern.data);
    else
        fail(FILE_DOESNT_EXIST, "File '%s' does not exist", pattern.data);
    return path_sort_files(search.files);
}

/* A backup as one file. It is written without a name, so whatever ends the process leaves nothing behind. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "runtime/base/pulse.h"
#include "runtime/io/hook.h"
#include "runtime/io/io.h"
#include "sql/formats/paths.h"
#include "sql/host.h"
#include "sql/statements/backup/location.h"

#define WRITE_BEHIND_BYTES (8 * MIB)

/* A path, and a context whose paths stay inside the backups folder. */
typedef struct {
    Context context;
    Host host;
    Str path;
    Str folder;
    const char *name;
    int opened;
} Place;

typedef struct {
    MediumWriter medium;
    const Place *place;
    IoFile file;
    char hidden_name[64]; /* only where files must have names, as on NFS */
    u64 size;
    u64 flushed_size;
} FileWriter;

typedef struct {
    MediumReader medium;
    IoFile file;
} FileReader;

/* ClickHouse's backups are folders, so a name may end in a slash. */
static Place *place_of(Context *context, Str path)
{
    while (str_ends_with(path, STR("/")))
        path.size--;
    Place *place = ARENA_NEW(context->arena, Place, *context, *context->host, str_copy(context->arena, path));
    place->host.files_folder = place->host.backups_folder;
    place->context.host = &place->host;
    const char *slash = strrchr(place->path.data, '/');
    place->name = slash ? slash + 1 : place->path.data;
    place->folder = str_slice(place->path, 0, place->name - place->path.data);
    if (!*place->name || strlen(place->path.data) != path.size || str_ends_with(path, STR(UNFINISHED_SUFFIX)))
        fail(BAD_ARGUMENTS, "'%s' cannot be the name of a backup", place->path.data);
    return place;
}

static void open_file(void *data)
{
    Place *place = data;
    place->opened = path_open(&place->context, place->context.arena, place->path, O_RDONLY | O_NONBLOCK);
    if (place->opened < 0 && errno != ENOENT)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open the backup '%s'", place->path.data);
}

static void open_folder(void *data)
{
    Place *place = data;
    path_create_folders(&place->context, place->context.arena, place->folder);
    place->opened = path_open(&place->context, place->context.arena, place->folder, O_RDONLY | O_DIRECTORY);
    if (place->opened < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot open the folder of the backup '%s'", place->path.data);
}

static void within_folder(Place *place, void step(void *place))
{
    Error error;
    if (guard(step, place, &error))
        return;
    if (error.code == DATABASE_ACCESS_DENIED)
        fail(BAD_ARGUMENTS, "'%s' is outside the server's folder for backups", place->path.data);
    fail_with(&error);
}

static _Noreturn void fail_exists(const Place *place)
{
    fail(BACKUP_ALREADY_EXISTS, "The backup '%s' already exists", place->path.data);
}

static void append(MediumWriter *medium, Str bytes)
{
    FileWriter *writer = (FileWriter *)medium;
    io_write(writer->file, bytes.data, bytes.size, writer->size);
    writer->size += bytes.size;
    if (writer->size - writer->flushed_size < WRITE_BEHIND_BYTES)
        return;
    io_write_behind(writer->file, writer->flushed_size, writer->size - writer->flushed_size);
    writer->flushed_size = writer->size;
}

/* A failure is no panic, as it is for the server's own files: this one is given up, and never synced again. */
static bool sync_descriptor(int descriptor, const Place *place)
{
    pulse_rest();
    bool is_synced = io_hook_allows(IO_SYNC, place->path.data) && fsync(descriptor) == 0;
    pulse_resume();
    return is_synced;
}

/* Unlike a rename, a link never replaces a file. */
static void publish(MediumWriter *medium)
{
    FileWriter *writer = (FileWriter *)medium;
    const Place *place = writer->place;
    if (!sync_descriptor(writer->file.descriptor, place))
        fail_errno(CANNOT_WRITE_TO_FILE_DESCRIPTOR, "Cannot write the backup '%s'", place->path.data);
    char nameless[32];
    snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", writer->file.descriptor);
    const char *source = writer->hidden_name[0] ? writer->hidden_name : nameless;
    if (linkat(place->opened, source, place->opened, place->name, AT_SYMLINK_FOLLOW) != 0) {
        if (errno == EEXIST)
            fail_exists(place);
        fail_errno(CANNOT_OPEN_FILE, "Cannot link the backup '%s' into its folder", place->path.data);
    }
    if (sync_descriptor(place->opened, place))
        return;
    int cause = errno;
    unlinkat(place->opened, place->name, 0);
    errno = cause;
    fail_errno(CANNOT_WRITE_TO_FILE_DESCRIPTOR, "Cannot write the folder of the backup '%s'", place->path.data);
}

static void remove_hidden(void *data)
{
    const FileWriter *writer = data;
    if (writer->hidden_name[0])
        unlinkat(writer->place->opened, writer->hidden_name, 0);
}

MediumWriter *file_medium_create(Context *context, const Location *location)
{
    Place *place = place_of(context, location->path);
    within_folder(place, open_folder);
    if (fstatat(place->opened, place->name, &(struct stat){ 0 }, AT_SYMLINK_NOFOLLOW) == 0)
        fail_exists(place);
    FileWriter *writer = ARENA_NEW(context->arena, FileWriter, { append, publish }, place);
    arena_defer(context->arena, remove_hidden, writer);
    int file = openat(place->opened, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 && errno == EOPNOTSUPP) {
        snprintf(writer->hidden_name, sizeof writer->hidden_name, ".%d-%lu" UNFINISHED_SUFFIX, getpid(),
                 clock_now_ns());
        file = openat(place->opened, writer->hidden_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    }
    if (file < 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot create the backup '%s'", place->path.data);
    arena_defer_close(context->arena, file);
    writer->file = (IoFile){ file, place->path.data };
    return &writer->medium;
}

static void read_range(MediumReader *medium, void *into, size_t size, u64 offset)
{
    io_read(((FileReader *)medium)->file, into, size, offset);
}

MediumReader *file_medium_open(Context *context, const Location *location)
{
    Place *place = place_of(context, location->path);
    within_folder(place, open_file);
    if (place->opened < 0)
        return NULL;
    struct stat status;
    if (fstat(place->opened, &status) != 0 || !S_ISREG(status.st_mode))
        fail(BACKUP_DAMAGED, "'%s' is not a backup that Stoa made, which is one file", place->path.data);
    /* io_uring honours O_NONBLOCK, which was there for a FIFO. */
    fcntl(place->opened, F_SETFL, 0);
    IoFile file = { place->opened, place->path.data };
    return &ARENA_NEW(context->arena, FileReader, { status.st_size, read_range }, file)->medium;
}

#include "tools/disk_options.h"

#include <unistd.h>

#include "runtime/io/io.h"
#include "sql/formats/value/bytes.h"
#include "sql/outside/web/signature.h"
#include "sql/outside/web/stores.h"

#define LARGEST_KEY_FILE (16 * KIB)

/* Takes NAME= off the front. */
static Str take_name(Str *text, const char *option)
{
    bool is_name = bytes_contain(*text, '=');
    Str name = bytes_trim(str_take_until(text, '='));
    for (size_t i = 0; i < name.size; i++)
        is_name &= byte_is_letter(name.data[i]) || byte_is_digit(name.data[i]) || strchr("_-", name.data[i]);
    if (!is_name || !name.size)
        fail(BAD_ARGUMENTS, "%s takes NAME=VALUE, with a name of letters, digits, _ and -", option);
    *text = bytes_trim(*text);
    return name;
}

static Disk *find_disk(const Disks *disks, Str name)
{
    FOR_EACH (disk, disks->disks)
        if (str_equal(disk->name, name))
            return disk;
    return NULL;
}

static void add_disk(Arena *arena, Disks *disks, Str text)
{
    Disk disk = { take_name(&text, "disks") };
    if (str_is(disk.name, DEFAULT_DISK) || find_disk(disks, disk.name))
        fail(BAD_ARGUMENTS, "There is a disk `%.*s` already", STR_ARG(disk.name));
    disk.bucket = bucket_of(arena, text, (Site){ 0 }, &disk.prefix);
    if (disk.prefix.size && !str_ends_with(disk.prefix, STR("/")))
        disk.prefix = str_format(arena, "%s/", disk.prefix.data);
    LIST_ADD(arena, &disks->disks, disk);
}

static Str read_key_file(Arena *arena, const char *path)
{
    Arena *opened = arena_child(arena);
    IoFile file = io_open(opened, path);
    char *bytes = arena_alloc(arena, LARGEST_KEY_FILE);
    /* The supervisor must have no io_uring. */
    ssize_t size = read(file.descriptor, bytes, LARGEST_KEY_FILE);
    if (size < 0)
        fail_errno(CANNOT_LOAD_CONFIG, "Cannot read %s", path);
    arena_destroy(opened);
    return (Str){ bytes, size };
}

static void add_keys(Arena *arena, Disks *disks, Str text)
{
    Str name = take_name(&text, "disk_keys");
    const Disk *disk = find_disk(disks, name);
    if (!disk)
        fail(UNKNOWN_DISK, "There is no disk `%.*s` among `disks`", STR_ARG(name));
    if (!str_starts_with(text, STR("/")))
        fail(BAD_ARGUMENTS, "disk_keys takes the absolute path of a file for each disk");
    const char *path = str_copy(arena, text).data;
    Str lines = read_key_file(arena, path);
    Site *site = &disk->bucket->site;
    site->key_id = store_header_value(bytes_trim(str_take_until(&lines, '\n')), "An access key's id");
    site->secret = bytes_trim(str_take_until(&lines, '\n'));
    lines = bytes_trim(lines);
    if (!site->key_id.size || !site->secret.size || (lines.size && !signature_set_region(site, lines)))
        fail(INVALID_CONFIG_PARAMETER, "%s must have a line each for the key's id, its secret, and perhaps the region",
             path);
}

static void add_policy(Arena *arena, Disks *disks, Str text)
{
    StoragePolicy policy = { take_name(&text, "storage_policies") };
    bool is_taken = str_is(policy.name, DEFAULT_DISK);
    FOR_EACH (other, disks->policies)
        is_taken |= str_equal(other->name, policy.name);
    if (is_taken)
        fail(BAD_ARGUMENTS, "There is a storage policy `%.*s` already", STR_ARG(policy.name));
    do {
        Str disk = bytes_trim(str_take_until(&text, ','));
        Volume volume = { .name = bytes_contain(disk, '=') ? take_name(&disk, "A volume") : disk };
        volume.disk = disk;
        if (!str_is(disk, DEFAULT_DISK) && !find_disk(disks, disk))
            fail(UNKNOWN_DISK, "There is no disk `%.*s` among `disks`", STR_ARG(disk));
        FOR_EACH (other, policy.volumes)
            if (str_equal(other->name, volume.name) || str_equal(other->disk, disk))
                fail(BAD_ARGUMENTS, "The storage policy `%.*s` has a volume or a disk twice", STR_ARG(policy.name));
        LIST_ADD(arena, &policy.volumes, volume);
    } while (text.size);
    LIST_ADD(arena, &disks->policies, policy);
}

Disks disk_options_read(Arena *arena, const DiskOptions *given, void blame(void *data, const char *name), void *data)
{
    Disks disks = { .cache_bytes = given->cache_bytes };
    blame(data, "disks");
    FOR_EACH (text, given->disks)
        add_disk(arena, &disks, str_copy(arena, str_of(*text)));
    blame(data, "disk_keys");
    FOR_EACH (text, given->key_files)
        add_keys(arena, &disks, str_copy(arena, str_of(*text)));
    blame(data, "storage_policies");
    FOR_EACH (text, given->policies)
        add_policy(arena, &disks, str_copy(arena, str_of(*text)));
    return disks;
}

/* Resolves, opens and reads a model's files, and keeps every path inside the models folders. */
#include "core/import/files.h"

#include "core/base/digest.h"
#include "core/import/mojibake.h"
#include "core/import/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

anima_status anima_fail_system(anima_error *err, int number)
{
    char words[128];
    if (number == ENOMEM)
        return anima_no_memory(err);
    if (number == ENOENT || number == ENOTDIR)
        return anima_fail(err, ANIMA_IO, "no such file");
    if (strerror_r(number, words, sizeof words) != 0)
        return anima_fail(err, ANIMA_IO, "system error %d", number);
    return anima_fail(err, ANIMA_IO, "%s", words);
}

static anima_status fail_outside(anima_error *err)
{
    return anima_fail(err, ANIMA_IO, "the path leads outside the models folders");
}

static bool in_a_root(const anima_files *files, const char *real_path)
{
    for (size_t i = 0; i < files->root_count; i++) {
        char root[PATH_MAX];
        if (!realpath(files->roots[i], root))
            continue;
        size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
        if (strncmp(real_path, root, length) == 0 &&
            (real_path[length] == '/' || real_path[length] == '\0'))
            return true;
    }
    return false;
}

bool anima_files_contain(const anima_files *files, const char *path)
{
    char real_path[PATH_MAX];
    return realpath(path, real_path) && in_a_root(files, real_path);
}

/* Returns the exact match, or else the first file in another letter case, or else NULL. */
static const anima_memory_file *find_in_memory(const anima_files *files, const char *path)
{
    char tidy[ANIMA_PATH_BYTES];
    if (snprintf(tidy, sizeof tidy, "%s", path) >= (int)sizeof tidy)
        return NULL;
    anima_path_tidy(tidy);
    const anima_memory_file *near = NULL;
    for (size_t i = 0; i < files->memory_count; i++) {
        if (strcmp(files->memory[i].path, tidy) == 0)
            return &files->memory[i];
        if (!near && anima_same_but_case(files->memory[i].path, tidy))
            near = &files->memory[i];
    }
    return near;
}

/* Gives `names`, the end of `path`, the letter case of the file that it means. */
static anima_status find_spelling_in_memory(const anima_files *files, const char *path, char *names,
                                            anima_error *err)
{
    const anima_memory_file *file = find_in_memory(files, path);
    if (!file)
        return anima_fail_system(err, ENOENT);
    size_t length = strlen(names), whole = strlen(file->path);
    if (length <= whole)
        memcpy(names, file->path + whole - length, length + 1);
    return ANIMA_OK;
}

/* `path` is ANIMA_PATH_BYTES long, and `name` is its last component. Outside the roots, what is
 * there and what is not get the same answer, so that a model cannot probe the disk. */
static anima_status find_name_spelling(const anima_files *files, const char *path, char *name,
                                       anima_error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        return ANIMA_OK;
    int cause = errno;
    char folder[ANIMA_PATH_BYTES + 1], real_folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (!realpath(folder, real_folder))
        return anima_fail_system(err, cause);
    if (!in_a_root(files, real_folder))
        return fail_outside(err);
    size_t room = ANIMA_PATH_BYTES - (size_t)(name - path);
    return anima_find_spelling(files->code_pages, folder, name, room)
               ? ANIMA_OK
               : anima_fail_system(err, cause);
}

static anima_status locate(const anima_files *files, const char *path, char real_path[PATH_MAX],
                           anima_error *err)
{
    if (!realpath(path, real_path))
        return anima_fail_system(err, errno);
    return in_a_root(files, real_path) ? ANIMA_OK : fail_outside(err);
}

/* Appends each component of `names` to `path` as the disk spells it. `path` has room for
 * ANIMA_PATH_BYTES. */
static anima_status find_spelling_on_disk(const anima_files *files, char *path, const char *names,
                                          anima_error *err)
{
    for (const char *slash = ""; *names; slash = "/") {
        size_t end = strlen(path), length = strcspn(names, "/"), room = ANIMA_PATH_BYTES - end;
        if (snprintf(path + end, room, "%s%.*s", slash, (int)length, names) >= (int)room)
            return anima_fail_system(err, ENAMETOOLONG);
        ANIMA_TRY(find_name_spelling(files, path, path + end + strlen(slash), err));
        names += length + (names[length] == '/');
    }
    char real_path[PATH_MAX];
    return locate(files, path, real_path, err);
}

static bool is_absolute(const char *reference)
{
    if (reference[0] && reference[1] == ':') /* a Windows drive */
        reference += 2;
    return reference[0] == '/' || reference[0] == '\\';
}

anima_status anima_files_resolve(const anima_files *files, const char *base, const char *reference,
                                 anima_arena *arena, const char **path, bool *inexact,
                                 anima_error *err)
{
    if (is_absolute(reference))
        return anima_fail(err, ANIMA_IO,
                          "an absolute path may lead outside the models folders; "
                          "write it relative to the model");
    char written[ANIMA_PATH_BYTES], found[ANIMA_PATH_BYTES];
    size_t folder = anima_path_folder_length(base);
    if (snprintf(written, sizeof written, "%.*s%s", (int)folder, base, reference) >=
        (int)sizeof written)
        return anima_fail_system(err, ENAMETOOLONG);
    anima_path_tidy(written + folder);
    memcpy(found, written, strlen(written) + 1);

    char *names = found + folder;
    while (strncmp(names, "../", 3) == 0)
        names += 3;
    if (files->memory) {
        ANIMA_TRY(find_spelling_in_memory(files, found, names, err));
    } else {
        *names = '\0';
        ANIMA_TRY(find_spelling_on_disk(files, found, written + (names - found), err));
    }
    *inexact = strcmp(found, written) != 0;
    *path = anima_arena_text(arena, found);
    return *path ? ANIMA_OK : anima_no_memory(err);
}

bool anima_files_have(const anima_files *files, const char *path)
{
    struct stat status;
    return files->memory ? find_in_memory(files, path) != NULL : lstat(path, &status) == 0;
}

const char *anima_files_identity(const anima_files *files, const char *path, anima_arena *arena)
{
    struct stat status;
    if (files->memory) {
        const anima_memory_file *file = find_in_memory(files, path);
        return anima_arena_text(arena, file ? file->path : path);
    }
    if (stat(path, &status) != 0)
        return anima_arena_text(arena, path);
    /* The name keeps apart two copies that a tool has turned into links to one file. */
    char *identity = anima_arena_format(arena, "%jx:%jx:%s", (uintmax_t)status.st_dev,
                                        (uintmax_t)status.st_ino, anima_path_base(path));
    if (identity)
        anima_path_lower(identity);
    return identity;
}

static anima_status require_regular(int outcome, const struct stat *status, anima_error *err)
{
    if (outcome != 0)
        return anima_fail_system(err, errno);
    if (S_ISDIR(status->st_mode))
        return anima_fail(err, ANIMA_IO, "it is a folder, not a file");
    if (!S_ISREG(status->st_mode))
        return anima_fail(err, ANIMA_IO, "it is not a regular file");
    return ANIMA_OK;
}

static anima_status open_on_disk(const anima_files *files, const char *path, anima_file *file,
                                 anima_error *err)
{
    char real_path[PATH_MAX];
    struct stat status;
    ANIMA_TRY(locate(files, path, real_path, err));
    ANIMA_TRY(require_regular(stat(real_path, &status), &status, err));

    /* The flags and the second look cover a link or a pipe that has just taken the file's place. */
    file->descriptor = open(real_path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0)
        return anima_fail_system(err, errno);
    anima_status outcome = require_regular(fstat(file->descriptor, &status), &status, err);
    if (outcome == ANIMA_OK)
        file->size = (uint64_t)status.st_size;
    else
        anima_file_close(file);
    return outcome;
}

anima_status anima_file_open(const anima_files *files, const char *path, anima_file *file,
                             anima_error *err)
{
    *file = (anima_file){.descriptor = -1, .digest = files->digest};
    if (!files->memory)
        return open_on_disk(files, path, file, err);
    const anima_memory_file *found = find_in_memory(files, path);
    if (!found)
        return anima_fail_system(err, ENOENT);
    file->bytes = found->bytes;
    file->size = found->size;
    return ANIMA_OK;
}

anima_status anima_file_read(const anima_file *file, uint64_t offset, size_t size, void *into,
                             anima_error *err)
{
    if (offset > file->size || size > file->size - offset)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "the file is truncated: it has %llu bytes, and %zu are needed at %llu",
                          (unsigned long long)file->size, size, (unsigned long long)offset);
    if (file->bytes && size > 0)
        memcpy(into, file->bytes + offset, size);
    for (size_t done = 0; !file->bytes && done < size;) {
        ssize_t got =
            pread(file->descriptor, (char *)into + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return anima_fail(err, ANIMA_IO, "the file shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return anima_fail_system(err, errno);
        done += got > 0 ? (size_t)got : 0;
    }
    if (file->digest)
        *file->digest += anima_digest(offset, into, size);
    return ANIMA_OK;
}

void anima_file_close(anima_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = (anima_file){.descriptor = -1};
}

/* A breadth-first walk through folders, which follows links only inside the models folders. */
#include "core/import/search.h"

#include "core/base/names.h"
#include "core/base/utf8.h"
#include "core/import/path.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const anima_files *files;
    const char *top;
    anima_search *search;
    anima_texts folders, links; /* queues, which start at next_folder and next_link */
    uint32_t next_folder, next_link;
    anima_names entered; /* by device and inode */
    size_t entries;
    anima_error *err;
} folder_walk;

/* A NULL text means that memory ran out in making it. */
static anima_status append(anima_texts *list, const char *text, anima_error *err)
{
    return text && ANIMA_APPEND(list, text) ? ANIMA_OK : anima_no_memory(err);
}

static anima_status warn(folder_walk *walk, const char *path, const char *cause)
{
    anima_arena *arena = &walk->search->arena;
    const char *text = anima_arena_format(arena, "%s: not searched: %s", *path ? path : ".", cause);
    return append(&walk->search->warnings, text ? anima_utf8_copy(arena, text) : NULL, walk->err);
}

static anima_status warn_of_errno(folder_walk *walk, const char *path)
{
    if (anima_fail_system(walk->err, errno) == ANIMA_NO_MEMORY)
        return ANIMA_NO_MEMORY;
    return warn(walk, path, walk->err->message);
}

/* A path that does not fit comes out empty, which names no file. */
static void place_on_disk(const folder_walk *walk, const char *path, char whole[ANIMA_PATH_BYTES])
{
    if (snprintf(whole, ANIMA_PATH_BYTES, "%s%s", walk->top, *path ? path : ".") >=
        ANIMA_PATH_BYTES)
        whole[0] = '\0';
}

static bool is_visible(const char *name)
{
    return name[0] != '.' && strcmp(name, "__MACOSX") != 0;
}

static anima_status meet(folder_walk *walk, const char *folder, const char *name)
{
    char path[ANIMA_PATH_BYTES], whole[ANIMA_PATH_BYTES];
    struct stat status;
    if (++walk->entries > ANIMA_MAX_SEARCH_ENTRIES)
        return ANIMA_OK;
    if (snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", name) >= (int)sizeof path)
        return warn(walk, folder, "a path in it is too long");
    place_on_disk(walk, path, whole);
    if (lstat(whole, &status) != 0)
        return warn_of_errno(walk, path);
    anima_texts *list = S_ISDIR(status.st_mode)     ? &walk->folders
                        : S_ISLNK(status.st_mode)   ? &walk->links
                        : walk->search->wants(name) ? &walk->search->found
                                                    : NULL;
    return list ? append(list, anima_arena_text(&walk->search->arena, path), walk->err) : ANIMA_OK;
}

static anima_status meet_in_order(folder_walk *walk, const char *folder, DIR *listing)
{
    anima_arena arena = {0};
    anima_texts names = {0};
    anima_status status = ANIMA_OK;
    for (const struct dirent *entry; status == ANIMA_OK && (errno = 0, entry = readdir(listing));)
        if (is_visible(entry->d_name))
            status = append(&names, anima_arena_text(&arena, entry->d_name), walk->err);
    if (status == ANIMA_OK && errno != 0)
        status = warn_of_errno(walk, folder);
    if (names.count > 0)
        qsort(names.items, names.count, sizeof *names.items, anima_compare_texts);
    for (uint32_t i = 0; status == ANIMA_OK && i < names.count; i++)
        status = meet(walk, folder, names.items[i]);
    free(names.items);
    anima_arena_free(&arena);
    return status;
}

static size_t depth_of(const char *path)
{
    size_t depth = *path != '\0';
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static anima_status enter(folder_walk *walk, const char *folder)
{
    char whole[ANIMA_PATH_BYTES];
    struct stat status;
    place_on_disk(walk, folder, whole);
    if (stat(whole, &status) != 0)
        return warn_of_errno(walk, folder);
    const char *identity = anima_arena_format(&walk->search->arena, "%jx:%jx",
                                              (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (identity && anima_names_find(&walk->entered, identity))
        return ANIMA_OK;
    if (!identity || !anima_names_put(&walk->entered, identity, folder))
        return anima_no_memory(walk->err);
    if (depth_of(folder) > ANIMA_MAX_SEARCH_DEPTH)
        return warn(walk, folder, "it lies deeper than the limit");

    DIR *listing = opendir(whole);
    if (!listing)
        return warn_of_errno(walk, folder);
    anima_status outcome = meet_in_order(walk, folder, listing);
    closedir(listing);
    return outcome;
}

/* A wanted link that leads nowhere, or outside, counts as found: opening it will say why not. */
static anima_status follow(folder_walk *walk, const char *link)
{
    char whole[ANIMA_PATH_BYTES];
    struct stat status;
    place_on_disk(walk, link, whole);
    if (stat(whole, &status) != 0 || !S_ISDIR(status.st_mode))
        return walk->search->wants(anima_path_base(link))
                   ? append(&walk->search->found, link, walk->err)
                   : ANIMA_OK;
    if (!anima_files_contain(walk->files, whole))
        return warn(walk, link,
                    "the link leads outside the models folders; add its target to them");
    return enter(walk, link);
}

/* Links wait until no real folder is left, so that a file is found under its own path. */
static anima_status walk_disk(folder_walk *walk)
{
    ANIMA_TRY(enter(walk, ""));
    while (walk->entries <= ANIMA_MAX_SEARCH_ENTRIES) {
        if (walk->next_folder < walk->folders.count)
            ANIMA_TRY(enter(walk, walk->folders.items[walk->next_folder++]));
        else if (walk->next_link < walk->links.count)
            ANIMA_TRY(follow(walk, walk->links.items[walk->next_link++]));
        else
            return ANIMA_OK;
    }
    return warn(walk, "the rest of the folder", "it holds more files than the limit");
}

static anima_status search_memory(const anima_files *files, const char *folder,
                                  anima_search *search, anima_error *err)
{
    size_t length = strlen(folder);
    for (size_t i = 0; i < files->memory_count; i++) {
        const char *path = files->memory[i].path;
        if (strncmp(path, folder, length) == 0 && search->wants(anima_path_base(path)))
            ANIMA_TRY(append(&search->found, anima_arena_text(&search->arena, path + length), err));
    }
    return ANIMA_OK;
}

anima_status anima_search_folder(const anima_files *files, const char *folder, anima_search *search,
                                 anima_error *err)
{
    if (files->memory)
        return search_memory(files, folder, search, err);
    folder_walk walk = {.files = files, .top = folder, .search = search, .err = err};
    anima_status status = walk_disk(&walk);
    free(walk.folders.items);
    free(walk.links.items);
    anima_names_free(&walk.entered);
    return status;
}

void anima_search_free(anima_search *search)
{
    free(search->found.items);
    free(search->warnings.items);
    anima_arena_free(&search->arena);
    *search = (anima_search){0};
}

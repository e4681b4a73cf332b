/* String operations on paths. None of them touches the disk. */
#include "core/import/path.h"

#include <string.h>

const char *anima_path_base(const char *path)
{
    return path + anima_path_folder_length(path);
}

size_t anima_path_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
}

void anima_path_lower(char *path)
{
    for (; *path; path++)
        *path = (char)lower(*path);
}

bool anima_same_but_case(const char *a, const char *b)
{
    for (; lower(*a) == lower(*b); a++, b++)
        if (!*a)
            return true;
    return false;
}

bool anima_path_ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path), ending_length = strlen(ending);
    return length >= ending_length && anima_same_but_case(path + length - ending_length, ending);
}

void anima_path_tidy(char *path)
{
    size_t end = 0, depth = 0; /* of the result; depth leaves out its leading ".."s */
    for (const char *name = path + strspn(path, "/\\"); *name;) {
        size_t length = strcspn(name, "/\\");
        const char *next = name + length + strspn(name + length, "/\\");
        bool goes_up = length == 2 && name[0] == '.' && name[1] == '.';
        if (goes_up && depth > 0) {
            while (end > 0 && path[--end] != '/')
                continue;
            depth--;
        } else if (length != 1 || name[0] != '.') {
            if (end > 0)
                path[end++] = '/';
            memmove(path + end, name, length);
            end += length;
            depth += !goes_up;
        }
        name = next;
    }
    path[end] = '\0';
}

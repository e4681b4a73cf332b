/* A note is four numbers in hex and then the model, with a dot after each number. */
#include "daemon/cluster/storage/note.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STORED = 1, HANDED = 2, EXPECTED = 4 };

bool anima_note_write(const anima_note *note, anima_note_text *text)
{
    anima_kv_key model;
    if (!anima_kv_key_make(&model, "", note->model.text))
        return false;
    snprintf(text->text, sizeof text->text, "%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%x.%s",
             note->owner, note->since, note->born,
             (note->stored ? STORED : 0U) | (note->handed ? HANDED : 0U) |
                 (note->expected ? EXPECTED : 0U),
             model.text);
    return true;
}

bool anima_note_read(const char *text, uint64_t revision, anima_note *note)
{
    uint64_t flags, *const numbers[] = {&note->owner, &note->since, &note->born, &flags};
    for (size_t i = 0; i < ANIMA_COUNT(numbers); i++) {
        char *end;
        if (!text)
            return false;
        *numbers[i] = strtoull(text, &end, 16);
        if (end == text || *end != '.')
            return false;
        text = end + 1;
    }
    note->since = note->since ? note->since : revision;
    note->born = note->born ? note->born : revision;
    note->stored = flags & STORED;
    note->handed = flags & HANDED;
    note->expected = flags & EXPECTED;
    return anima_kv_key_read(text, "", &note->model);
}

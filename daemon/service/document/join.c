/* Puts together a stored document that refers to parts. */
#include "daemon/service/document/internal.h"

/* In a document, any string but these is a reference to a part that holds a section. */
static bool refers_to_section(const cJSON *member)
{
    static const char *const texts[] = {"format", "avatar", "model", "seed"};
    return cJSON_IsString(member) &&
           anima_text_index(texts, ANIMA_COUNT(texts), member->string) == ANIMA_COUNT(texts);
}

static void join_kept(cJSON *document)
{
    cJSON *kept = cJSON_GetObjectItemCaseSensitive(document, "kept");
    cJSON *timed = cJSON_GetObjectItemCaseSensitive(document, ANIMA_TIMED_KEPT_MEMBER);
    if (!timed)
        return;
    if (!kept) {
        timed->string = "kept";
        return;
    }
    cJSON **link = &kept->child;
    while (*link)
        link = &(*link)->next;
    *link = timed->child;
    for (link = &document->child; *link && *link != timed;)
        link = &(*link)->next;
    *link = timed->next;
}

anima_status anima_join_sections(anima_part_reader *parts, cJSON *document, anima_arena *arena,
                                 anima_error *err)
{
    for (cJSON *member = document->child; member; member = member->next) {
        if (!refers_to_section(member))
            continue;
        const cJSON *section;
        ANIMA_TRY(anima_parse_part(parts, member, arena, &section, err));
        member->type = section->type;
        member->child = section->child;
        member->valuestring = NULL;
    }
    join_kept(document);
    return ANIMA_OK;
}

static anima_status write_joined_list(anima_part_reader *parts, const cJSON *list, anima_out *out,
                                      anima_error *err)
{
    anima_out_array(out, list->string);
    for (const cJSON *item = list->child; item; item = item->next) {
        if (cJSON_IsString(item))
            ANIMA_TRY(anima_copy_part(parts, item, out, err));
        else
            anima_out_value(out, NULL, item);
    }
    anima_out_end_array(out);
    return ANIMA_OK;
}

anima_status anima_write_joined(anima_part_reader *parts, const cJSON *document, const char *key,
                                anima_out *out, anima_error *err)
{
    anima_out_object(out, key);
    for (const cJSON *member = document->child; member; member = member->next) {
        if (cJSON_IsArray(member))
            ANIMA_TRY(write_joined_list(parts, member, out, err));
        else
            anima_out_value(out, member->string, member);
    }
    anima_out_end_object(out);
    return out->failed ? anima_no_memory(err) : ANIMA_OK;
}

/* Writes the header and the rows of `animad simulate --format csv`. */
#include "daemon/offline/csv.h"

#include <string.h>

static void add_text(anima_out *out, const char *text)
{
    anima_out_raw(out, text, strlen(text));
}

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static void add_heading(anima_out *out, const char *prefix, const char *id)
{
    const char *quote = strpbrk(id, ",;\"\t\r\n") ? "\"" : "";
    char first = id[strspn(id, " ")];
    add_text(out, ",");
    add_text(out, quote);
    add_text(out, !*prefix && first && strchr("=+-@\t\r\n", first) ? "'" : prefix);
    for (; *id; id++) {
        anima_out_raw(out, id, 1);
        if (*id == '"')
            add_text(out, "\"");
    }
    add_text(out, quote);
}

static void add_header(anima_out *out, const anima_model *model)
{
    add_text(out, "tick");
    for (uint32_t i = 0; i < model->param_count; i++)
        add_heading(out, "", model->params[i].id);
    for (uint32_t i = 0; i < model->part_count; i++)
        add_heading(out, "part:", model->parts[i].id);
    add_text(out, ",model:opacity\n");
}

static anima_status settle_header(anima_csv *csv, const anima_model *model, anima_out *out,
                                  anima_error *err)
{
    if (csv->header.size == 0) {
        add_header(&csv->header, model);
        add_header(out, model);
        return csv->header.failed ? anima_no_memory(err) : ANIMA_OK;
    }
    anima_out needed = {0};
    add_header(&needed, model);
    bool failed = needed.failed, same = !failed && strcmp(needed.bytes, csv->header.bytes) == 0;
    anima_out_free(&needed);
    if (failed)
        return anima_no_memory(err);
    if (!same)
        return anima_fail(
            err, ANIMA_BAD_VALUE,
            "the model \"%s\" needs other CSV columns than the first; use --format jsonl",
            model->name);
    return ANIMA_OK;
}

anima_status anima_csv_add_row(anima_csv *csv, const anima_world *world, anima_out *out,
                               anima_error *err)
{
    const anima_avatar *avatar = anima_world_first_avatar(world);
    if (!avatar)
        return ANIMA_OK;
    if (avatar->next)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "CSV is for one avatar, but \"%s\" has joined \"%s\"; use --format jsonl",
                          avatar->next->name, avatar->name);
    if (csv->header.size == 0 || csv->revision != anima_world_revision(world))
        ANIMA_TRY(settle_header(csv, avatar->model, out, err));
    csv->revision = anima_world_revision(world);

    /* A row is a JSON array's items without the brackets. */
    out->needs_comma = false;
    anima_out_integer(out, NULL, anima_world_tick(world) - 1);
    for (uint32_t slot = 0; slot <= anima_opacity_slot(avatar->model); slot++)
        anima_out_float(out, NULL, avatar->values[slot]);
    add_text(out, "\n");
    return ANIMA_OK;
}

void anima_csv_free(anima_csv *csv)
{
    anima_out_free(&csv->header);
}

/* `animactl export` and `animactl import`. */
#include "clients/cli/actions.h"

#include "clients/cli/results.h"
#include "clients/cli/text.h"
#include "core/base/list.h"
#include "core/base/names.h"
#include "core/import/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INPUT_BYTES = 64 << 20 };

static const char BLANKS[] = " \t\r\n";

/* Free `input` whatever the outcome. */
static anima_status read_input(const char *path, anima_out *input, anima_error *err)
{
    bool piped = strcmp(path, "-") == 0;
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (!file)
        return anima_fail_system(err, errno);
    char piece[BUFSIZ];
    anima_out_raw(input, "", 0);
    for (size_t size; input->size <= MAX_INPUT_BYTES && (size = fread(piece, 1, BUFSIZ, file));)
        anima_out_raw(input, piece, size);
    anima_status status = ANIMA_OK;
    if (ferror(file))
        status = anima_fail_system(err, errno);
    else if (input->failed)
        status = anima_no_memory(err);
    else if (input->size > MAX_INPUT_BYTES)
        status = anima_fail(err, ANIMA_LIMIT, "more than %d MiB", MAX_INPUT_BYTES >> 20);
    if (!piped)
        fclose(file);
    return status;
}

anima_status read_json_input(const char *path, cJSON **document, anima_error *err)
{
    anima_out input = {0};
    anima_status status = read_input(path, &input, err);
    if (status == ANIMA_OK)
        status = anima_json_parse(input.bytes, input.size, document, err);
    anima_out_free(&input);
    return status;
}

/* Export -------------------------------------------------------------------------------------- */

void print_document(const cJSON *result)
{
    anima_out text = {0};
    anima_out_value(&text, NULL, anima_json_get(result, "document"));
    TEXT_LINE(stdout, text.failed ? "out of memory" : text.bytes);
    anima_out_free(&text);
}

/* Exports one entry of `avatar.list`. An avatar that has gone since it was listed is no failure. */
static bool export_listed(anima_client *client, const cli_line *line, const cJSON *entry,
                          anima_client_error *err)
{
    anima_out params = {0};
    anima_out_object(&params, NULL);
    anima_out_text(&params, "avatar", anima_json_text(entry, "name", ""));
    anima_out_end_object(&params);
    bool worked = !params.failed || anima_failure_no_memory(err), lasts = true;
    if (worked && !cJSON_HasObjectItem(entry, "reason")) { /* a dormant avatar always lasts */
        cJSON *state = fetch_result(client, AT_ONCE, "avatar.get", &params, err);
        worked = state != NULL;
        lasts = cJSON_IsTrue(anima_json_get(state, "lasting"));
        cJSON_Delete(state);
    }
    worked = worked && (!lasts || call_method(client, line, params.bytes, err));
    anima_out_free(&params);
    return worked || strcmp(err->code, "unknown_avatar") == 0;
}

/* *after is below 0 for the first page, and is left so after the last. */
static bool export_page(anima_client *client, const cli_line *line, double *after,
                        anima_client_error *err)
{
    anima_out params = {0};
    anima_out_object(&params, NULL);
    anima_out_text(&params, "pattern", anima_json_text(line->params, "avatar", ""));
    if (*after >= 0)
        anima_out_double(&params, "after", *after);
    anima_out_end_object(&params);
    cJSON *page = fetch_result(client, AT_ONCE, "avatar.list", &params, err);
    anima_out_free(&params);
    bool worked = page != NULL;
    for (const cJSON *entry = first_of(page, "avatars"); worked && entry; entry = entry->next)
        worked = export_listed(client, line, entry, err);
    for (const cJSON *entry = first_of(page, "dormant"); worked && entry; entry = entry->next)
        worked = export_listed(client, line, entry, err);
    *after = anima_rpc_number(page, "next", -1);
    cJSON_Delete(page);
    return worked;
}

bool run_export(anima_client *client, const cli_line *line, const char *params,
                anima_client_error *err)
{
    if (!strchr(anima_json_text(line->params, "avatar", ""), '*'))
        return call_method(client, line, params, err);
    double after = -1;
    do {
        if (!export_page(client, line, &after, err))
            return false;
    } while (after >= 0 && !ferror(stdout));
    return true;
}

/* Import -------------------------------------------------------------------------------------- */

void print_imported(const cJSON *result)
{
    for (const cJSON *name = first_of(result, "missing"); name; name = name->next)
        TEXT_LINE(stdout, anima_json_text(result, "avatar", "?"), ": the model lacks ",
                  cJSON_IsString(name) ? name->valuestring : "?");
}

static anima_status write_document(const char *text, size_t size, const char *avatar,
                                   anima_out *out, anima_error *err)
{
    cJSON *json;
    ANIMA_TRY(anima_json_parse(text, size, &json, err));
    /* `export --json` prints the whole result, with the document inside. */
    const cJSON *document = anima_json_get(json, "document");
    anima_out_rewind(out, out->size, false);
    if (out->size > 0)
        anima_out_raw(out, "\n", 1);
    anima_out_object(out, NULL);
    anima_out_value(out, "document", document ? document : json);
    if (avatar)
        anima_out_text(out, "avatar", avatar);
    anima_out_end_object(out);
    cJSON_Delete(json);
    return out->failed ? anima_no_memory(err) : ANIMA_OK;
}

/* Whether the text has one document on each line, as opposed to one document on many lines. */
static bool has_a_document_a_line(const char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strcspn(text, "\n");
    cJSON *first = NULL;
    anima_error err;
    bool has = text[length + strspn(text + length, BLANKS)] &&
               anima_json_parse(text, length, &first, &err) == ANIMA_OK;
    cJSON_Delete(first);
    return has;
}

static anima_status write_documents(const anima_out *input, const char *avatar, anima_out *out,
                                    anima_error *err)
{
    if (input->size == 0 || strlen(input->bytes) != input->size ||
        !has_a_document_a_line(input->bytes))
        return write_document(input->bytes, input->size, avatar, out, err);
    if (avatar)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "it holds several avatars, so they keep their names");
    size_t count = 0;
    for (const char *text = input->bytes + strspn(input->bytes, BLANKS); *text;) {
        size_t length = strcspn(text, "\n");
        count++;
        if (write_document(text, length, NULL, out, err) != ANIMA_OK)
            return anima_error_within(err, "document %zu", count);
        text += length + strspn(text + length, BLANKS);
    }
    return ANIMA_OK;
}

anima_status write_import_params(const cli_line *line, anima_out *out, anima_error *err)
{
    const char *path = anima_json_text(line->params, "file", "-");
    anima_out input = {0};
    anima_status status = read_input(path, &input, err);
    if (status == ANIMA_OK)
        status = write_documents(&input, anima_json_text(line->params, "avatar", NULL), out, err);
    anima_out_free(&input);
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(err, "%s", path);
}

/* Whether the error is not about this document, so that the next would fail too. */
static bool concerns_all(const anima_client_error *err)
{
    static const char *const CODES[] = {"unauthorized", "unreachable", "untrusted",
                                        "timeout",      "not_durable", "no_memory"};
    return anima_text_index(CODES, ANIMA_COUNT(CODES), err->code) < ANIMA_COUNT(CODES);
}

static void report_refusal(const cli_line *line, const char *params, const anima_client_error *err)
{
    cJSON *json = cJSON_Parse(params);
    const cJSON *document = anima_json_get(json, "document");
    anima_client_error named;
    anima_failure_set(&named, err->code, "%s: %s", anima_json_text(document, "avatar", "?"),
                      err->message);
    complain(line, named.code, named.message);
    cJSON_Delete(json);
}

bool run_import(anima_client *client, const cli_line *line, const char *params,
                anima_client_error *err)
{
    if (!strchr(params, '\n'))
        return call_method(client, line, params, err);
    char *all = strdup(params), *rest = NULL;
    if (!all)
        return anima_failure_no_memory(err);
    size_t imported = 0, refused = 0;
    char *one = strtok_r(all, "\n", &rest);
    for (; one; one = strtok_r(NULL, "\n", &rest)) {
        if (call_method(client, line, one, err)) {
            imported++;
        } else if (concerns_all(err)) {
            break;
        } else {
            report_refusal(line, one, err);
            refused++;
        }
    }
    bool finished = !one;
    free(all);
    if (!cli_switch(line, "json") && imported > 0)
        printf("imported %zu avatar%s\n", imported, imported == 1 ? "" : "s");
    if (finished && refused > 0)
        return anima_failure(err, "refused", "%zu of %zu avatars were not imported", refused,
                             imported + refused);
    return finished;
}

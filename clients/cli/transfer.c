#include "clients/cli/transfer.h"

#include "clients/c/rpc.h"
#include "clients/cli/text.h"
#include "core/import/json.h"

#include <errno.h>
#include <string.h>

enum { MAX_INPUT_BYTES = 64 << 20 };

anima_status read_json_input(const char *path, cJSON **document, anima_error *err)
{
    bool piped = strcmp(path, "-") == 0;
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (!file)
        return anima_fail_system(err, errno);
    anima_out input = {0};
    char piece[BUFSIZ];
    for (size_t size; input.size <= MAX_INPUT_BYTES && (size = fread(piece, 1, BUFSIZ, file));)
        anima_out_raw(&input, piece, size);
    anima_status status;
    if (ferror(file))
        status = anima_fail_system(err, errno);
    else if (input.failed)
        status = anima_no_memory(err);
    else if (input.size > MAX_INPUT_BYTES)
        status = anima_fail(err, ANIMA_LIMIT, "more than %d MiB", MAX_INPUT_BYTES >> 20);
    else
        status = anima_json_parse(input.bytes ? input.bytes : "", input.size, document, err);
    anima_out_free(&input);
    if (!piped)
        fclose(file);
    return status;
}

void print_document(const cJSON *result)
{
    anima_out text = {0};
    anima_write_parsed(&text, NULL, cJSON_GetObjectItemCaseSensitive(result, "document"));
    text_print(stdout, text.failed ? "out of memory" : text.bytes);
    putchar('\n');
    anima_out_free(&text);
}

void print_imported(const cJSON *result)
{
    const cJSON *name;
    cJSON_ArrayForEach(name, cJSON_GetObjectItemCaseSensitive(result, "missing"))
    {
        fputs("the model lacks ", stdout);
        text_print(stdout, cJSON_IsString(name) ? name->valuestring : "?");
        putchar('\n');
    }
}

anima_status read_import_params(const cli_line *line, cJSON **params, anima_error *err)
{
    const char *path = anima_reply_text(line->params, "file", "-");
    const char *avatar = anima_reply_text(line->params, "avatar", NULL);
    cJSON *file = NULL;
    if (read_json_input(path, &file, err) != ANIMA_OK)
        return anima_error_within(err, "%s", path);
    /* `export --json` prints the whole result, with the document inside. */
    cJSON *document = cJSON_DetachItemFromObjectCaseSensitive(file, "document");
    if (document)
        cJSON_Delete(file);
    else
        document = file;
    *params = cJSON_CreateObject();
    if (!cJSON_AddItemToObjectCS(*params, "document", document))
        cJSON_Delete(document);
    else if (!avatar || cJSON_AddStringToObject(*params, "avatar", avatar))
        return ANIMA_OK;
    cJSON_Delete(*params);
    return anima_no_memory(err);
}

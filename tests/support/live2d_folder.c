#include "tests/support/live2d_folder.h"

#include "core/import/import.h"
#include "tests/support/live2d_promises.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

static anima_model *model;

void live2d_write(const char *references)
{
    char text[4096];
    snprintf(
        text, sizeof text,
        "{'FileReferences': {%s}, 'Parameters': ["
        "{'Id': 'A', 'Minimum': -10, 'Maximum': 10},"
        "{'Id': 'B', 'Minimum': -10, 'Maximum': 10},"
        "{'Id': 'Eye', 'Minimum': -10, 'Maximum': 10},"
        "{'Id': 'Lip', 'Minimum': -10, 'Maximum': 10}],"
        "'Parts': [{'Id': 'P'}, {'Id': 'Q'}, {'Id': 'R'}, {'Id': 'S'}],"
        "'Groups': [{'Name': 'EyeBlink', 'Ids': ['Eye']}, {'Name': 'LipSync', 'Ids': ['Lip']}]}",
        references);
    scratch_json(IN_MODEL("m.model3.json"), text);
}

static anima_status load(anima_error *err)
{
    anima_files files = {.roots = (const char *[]){"models"}, .root_count = 1};
    anima_model_release(model);
    return anima_import_model(&files, IN_MODEL("m.model3.json"), "m", &model, err);
}

const anima_model *live2d_load(void)
{
    anima_error err;
    if (load(&err) != ANIMA_OK)
        fail_msg("refused: %s", err.message);
    live2d_check_model(model);
    return model;
}

void assert_refused(const char *words)
{
    anima_error err;
    assert_int_not_equal(load(&err), ANIMA_OK);
    assert_null(model);
    assert_says(err.message, words);
    assert_null(strstr(err.message, IN_MODEL("")));
}

void live2d_expect_warnings(const char *const *parts)
{
    for (uint32_t i = 0; i < model->warnings.count; i++, parts++) {
        const char *text = model->warnings.items[i].text;
        assert_says(text, *parts ? *parts : "(no further warning)");
        assert_null(strstr(text, IN_MODEL("")));
    }
    if (*parts)
        fail_msg("no warning says \"%s\"", *parts);
}

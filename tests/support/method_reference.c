#include "tests/support/method_reference.h"

#include "daemon/service/feature_list.h"

#include <math.h>
#include <string.h>

static void write_type(anima_out *out, const anima_field *field)
{
    anima_out_format(out, "%s", field->type->label);
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        anima_out_format(out, "%s `%s`", choice == field->choices ? "" : ",", *choice);
    if (field->max > field->min && field->max < ANIMA_MAX_VALUE)
        anima_out_format(out, ", %g to %g", field->min, field->max);
    else if (field->max > field->min && fabs(field->min) < ANIMA_MAX_VALUE)
        anima_out_format(out, ", from %g", field->min);
    if (field->nullable)
        anima_out_format(out, ", or null");
}

/* `list` is the field that these are the members of, or NULL. */
static void write_fields(anima_out *out, const anima_field *fields, const anima_field *list)
{
    for (const anima_field *field = fields; field->name; field++) {
        anima_out_format(out, "| `%s%s%s` | ", list ? list->name : "", list ? "[]." : "",
                         field->name);
        write_type(out, field);
        if (field->fallback)
            anima_out_format(out, " | `%s`", field->fallback);
        else
            anima_out_format(out, " |%s", field->required ? " required" : "");
        anima_out_format(out, " | %s |\n", field->doc);
        if (field->members)
            write_fields(out, field->members, field);
    }
}

static void write_method(anima_out *out, const anima_method *method)
{
    anima_out_format(out, "\n## %s\n\n%s\n\nRole: %s.%s%s\n", method->name, method->doc,
                     anima_role_word(method->role), method->lasting ? " Lasting." : "",
                     method->immediate ? " Takes no `at`." : "");
    if (method->fields) {
        anima_out_format(out, "\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n");
        write_fields(out, method->fields, NULL);
    }
    if (method->result)
        anima_out_format(out, "\nResult: %s\n", method->result);
}

void write_method_reference(anima_out *out)
{
    anima_out_format(
        out,
        "# Methods\n\n"
        "<!-- Made from the rows in daemon/service/. Edit those, then run UPDATE_DOCS=1 make "
        "test. -->\n\n"
        "[The protocol](protocol.md) says how to call these. Times are seconds, and no number may\n"
        "pass 1e9, apart from seeds and ids. Every result holds `tick` and `epoch`. A setting "
        "with\n"
        "no default keeps its value when it is left out.\n\n");
    const char *topic = NULL;
    for (const anima_feature_entry *entry = anima_features; entry->feature; entry++) {
        for (const anima_method *method = entry->feature->methods; method && method->name;
             method++) {
            bool continues = topic && strcmp(topic, entry->topic) == 0;
            anima_out_format(out, "%s[%s](#%.*s%s)",
                             continues ? ", "
                             : topic   ? "\n- "
                                       : "- ",
                             method->name, (int)strcspn(method->name, "."), method->name,
                             strchr(method->name, '.') + 1);
            topic = entry->topic;
        }
    }
    anima_out_format(out, "\n");
    for (const anima_feature_entry *entry = anima_features; entry->feature; entry++)
        for (const anima_method *method = entry->feature->methods; method && method->name; method++)
            write_method(out, method);
}

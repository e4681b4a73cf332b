/* Writes the method table as an OpenRPC document, for `rpc.discover`. */
#include "daemon/service/table/table.h"

static void write_schema(anima_out *out, const char *key, const anima_field *field);

static void write_record_schema(anima_out *out, const anima_field *members)
{
    anima_out_object(out, "items");
    anima_out_text(out, "type", "object");
    anima_out_bool(out, "additionalProperties", false);
    anima_out_object(out, "properties");
    for (const anima_field *member = members; member->name; member++)
        write_schema(out, member->name, member);
    anima_out_end_object(out);
    anima_out_array(out, "required");
    for (const anima_field *member = members; member->name; member++)
        if (member->required)
            anima_out_text(out, NULL, member->name);
    anima_out_end_array(out);
    anima_out_end_object(out);
}

static void write_constraints(anima_out *out, const anima_field *field)
{
    anima_out_json(out, NULL, field->type->schema);
    if (field->min < field->max) {
        anima_out_double(out, field->members ? "minItems" : "minimum", field->min);
        anima_out_double(out, field->members ? "maxItems" : "maximum", field->max);
    }
    if (field->members)
        write_record_schema(out, field->members);
    if (field->choices) {
        anima_out_array(out, "enum");
        for (const char *const *choice = field->choices; *choice; choice++)
            anima_out_text(out, NULL, *choice);
        anima_out_end_array(out);
    }
}

static void write_schema(anima_out *out, const char *key, const anima_field *field)
{
    anima_out_object(out, key);
    anima_out_text(out, "title", field->type->label);
    if (field->fallback)
        anima_out_json(out, "default", field->fallback);
    if (field->nullable) {
        anima_out_array(out, "oneOf");
        anima_out_object(out, NULL);
        write_constraints(out, field);
        anima_out_end_object(out);
        anima_out_json(out, NULL, "{\"type\":\"null\"}");
        anima_out_end_array(out);
    } else {
        write_constraints(out, field);
    }
    anima_out_end_object(out);
}

static void write_params(anima_out *out, const anima_field *fields, bool required)
{
    for (const anima_field *field = fields; field && field->name; field++) {
        if (field->required != required)
            continue;
        anima_out_object(out, NULL);
        anima_out_text(out, "name", field->name);
        anima_out_text(out, "description", field->doc);
        anima_out_bool(out, "required", required);
        write_schema(out, "schema", field);
        anima_out_end_object(out);
    }
}

static void write_method(anima_out *out, const anima_method *method)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "name", method->name);
    anima_out_text(out, "description", method->doc);
    anima_out_text(out, "paramStructure", "by-name");
    anima_out_array(out, "params");
    write_params(out, method->fields, true); /* OpenRPC wants the required ones first */
    write_params(out, method->fields, false);
    anima_out_end_array(out);
    anima_out_object(out, "result");
    anima_out_text(out, "name", "result");
    if (method->result)
        anima_out_text(out, "description", method->result);
    anima_out_json(out, "schema",
                   "{\"type\":\"object\",\"properties\":{\"tick\":{\"type\":\"integer\"},"
                   "\"epoch\":{\"type\":\"integer\"}}}");
    anima_out_end_object(out);
    anima_out_text(out, "x-role", anima_role_word(method->role));
    anima_out_bool(out, "x-lasting", method->lasting);
    anima_out_end_object(out);
}

void anima_write_openrpc(const anima_table *table, anima_out *out)
{
    anima_out_text(out, "openrpc", "1.2.6");
    anima_out_json(out, "info", "{\"title\":\"Anima\",\"version\":\"" ANIMA_VERSION "\"}");
    anima_out_array(out, "methods");
    for (uint32_t i = 0; i < table->families.count; i++)
        for (const anima_method *method = table->families.items[i].methods; method->name; method++)
            write_method(out, method);
    anima_out_end_array(out);
}

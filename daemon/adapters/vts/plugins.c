/* Plugins' requests for tokens, and the `vts.*` methods by which the user answers them. */
#include "daemon/adapters/vts/plugins.h"
#include "daemon/adapters/vts/parameters.h"
#include "daemon/adapters/vts/records.h"
#include "daemon/platform/log.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define RECORD "vts.plugin"

enum { MIN_NAME = 3, MAX_PLUGINS = 1000, SECRET_BYTES = VTS_HASH_BYTES / 2 };

struct vts_plugins {
    ANIMA_LIST(vts_plugin) approved;
};

static bool is_name(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c == 0x7F)
            return false;
    return anima_vts_length(text) >= MIN_NAME && anima_vts_length(text) <= VTS_MAX_NAME;
}

static vts_plugin plugin_named(const char *name, const char *developer)
{
    vts_plugin plugin = {0};
    anima_vts_make_id(developer, name, plugin.id);
    snprintf(plugin.name, sizeof plugin.name, "%s", name);
    snprintf(plugin.developer, sizeof plugin.developer, "%s", developer);
    return plugin;
}

static void hash_token(const char *token, char hex[VTS_HASH_BYTES])
{
    unsigned char hash[SECRET_BYTES];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)token, strlen(token), NULL, 0);
    sodium_bin2hex(hex, VTS_HASH_BYTES, hash, sizeof hash);
}

static vts_plugin *approved(const anima_vts *vts, const char *id)
{
    for (uint32_t i = 0; i < vts->plugins->approved.count; i++)
        if (strcmp(vts->plugins->approved.items[i].id, id) == 0)
            return &vts->plugins->approved.items[i];
    return NULL;
}

static vts_session *asker(const anima_vts *vts, const char *id)
{
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        if (vts->sessions.items[i]->asking && strcmp(vts->sessions.items[i]->applicant.id, id) == 0)
            return vts->sessions.items[i];
    return NULL;
}

static bool speaks_for(const vts_session *session, const vts_plugin *plugin)
{
    return session->authenticated && strcmp(session->plugin.id, plugin->id) == 0;
}

/* The plugin's side ---------------------------------------------------------------------------- */

/* Checks only an icon's format. The icon is never shown, so its size does not matter. */
static bool is_icon(const char *base64)
{
    static const char png[] = "iVBORw0KGg", jpeg[] = "/9j/";
    return !*base64 || strncmp(base64, png, strlen(png)) == 0 ||
           strncmp(base64, jpeg, strlen(jpeg)) == 0;
}

vts_outcome anima_vts_ask_token(vts_request *request)
{
    const char *name = anima_vts_text(request->data, "pluginName");
    const char *developer = anima_vts_text(request->data, "pluginDeveloper");
    if (!is_name(name))
        return vts_refuse(request, VTS_BAD_PLUGIN_NAME, "pluginName must be 3 to 32 characters");
    if (!is_name(developer))
        return vts_refuse(request, VTS_BAD_DEVELOPER, "pluginDeveloper must be 3 to 32 characters");
    if (!is_icon(anima_vts_text(request->data, "pluginIcon")))
        return vts_refuse(request, VTS_BAD_ICON, "pluginIcon must be a PNG or JPEG in base64");
    vts_session *session = request->session;
    session->applicant = plugin_named(name, developer);
    if (asker(request->vts, session->applicant.id))
        return vts_refuse(request, VTS_ALREADY_ASKING, "this plugin awaits approval already");
    session->asking = true;
    session->waits++;
    anima_log(ANIMA_LOG_INFO,
              "the plugin \"%s\" by %s asks to connect; answer in the dashboard, or run: "
              "animactl plugins %s --approve",
              name, developer, session->applicant.id);
    return VTS_OK;
}

vts_outcome anima_vts_authenticate(vts_request *request)
{
    const char *token = anima_vts_text(request->data, "authenticationToken");
    const char *name = anima_vts_text(request->data, "pluginName");
    const char *developer = anima_vts_text(request->data, "pluginDeveloper");
    if (!*token)
        return vts_refuse(request, VTS_NO_TOKEN, "authenticationToken is missing");
    if (!*name)
        return vts_refuse(request, VTS_NO_PLUGIN_NAME, "pluginName is missing");
    if (!*developer)
        return vts_refuse(request, VTS_NO_DEVELOPER, "pluginDeveloper is missing");
    vts_plugin claimed = plugin_named(name, developer);
    hash_token(token, claimed.token_hash);
    const vts_plugin *known = approved(request->vts, claimed.id);
    bool valid = known && sodium_memcmp(known->token_hash, claimed.token_hash, VTS_HASH_BYTES) == 0;
    request->session->authenticated = valid;
    request->session->plugin = claimed;
    anima_out_bool(request->out, "authenticated", valid);
    anima_out_text(request->out, "reason",
                   valid ? "The token is valid." : "The token is wrong, or has been revoked.");
    return VTS_OK;
}

/* The user's side ------------------------------------------------------------------------------ */

static const anima_field list_fields[] = {
    {"plugin", &anima_name_type, "Only those with this id or name."}, {0}};
static const anima_field plugin_fields[] = {
    {"plugin", &anima_name_type, "Its id, or its name if no other has that.", .required = true},
    {0},
};

static bool is_meant(const anima_call *call, const vts_plugin *plugin)
{
    const char *wanted = anima_text(&call->args, "plugin");
    return !wanted || strcmp(wanted, plugin->id) == 0 || strcmp(wanted, plugin->name) == 0;
}

static void begin_plugin(const vts_plugin *plugin, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "plugin", plugin->id);
    anima_out_text(out, "name", plugin->name);
    anima_out_text(out, "developer", plugin->developer);
}

static anima_status on_list(anima_call *call)
{
    const anima_vts *vts = call->context;
    anima_out *out = call->out;
    anima_out_text(out, "url", anima_vts_url(vts));
    anima_out_array(out, "asking");
    for (uint32_t i = 0; i < vts->sessions.count; i++) {
        const vts_session *session = vts->sessions.items[i];
        if (!session->asking || !is_meant(call, &session->applicant))
            continue;
        begin_plugin(&session->applicant, out);
        anima_out_text(out, "origin", *session->origin ? session->origin : NULL);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    anima_out_array(out, "approved");
    for (uint32_t i = 0; i < vts->plugins->approved.count; i++) {
        const vts_plugin *plugin = &vts->plugins->approved.items[i];
        if (!is_meant(call, plugin))
            continue;
        bool connected = false;
        for (uint32_t k = 0; k < vts->sessions.count; k++)
            connected |= speaks_for(vts->sessions.items[k], plugin);
        begin_plugin(plugin, out);
        anima_out_bool(out, "connected", connected);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    return ANIMA_OK;
}

static anima_status demand_one(anima_call *call, unsigned count, const char *state)
{
    const char *wanted = anima_text(&call->args, "plugin");
    if (count == 0)
        return anima_fail(call->err, ANIMA_UNKNOWN_NAME, "no plugin \"%s\" is %s", wanted, state);
    if (count > 1)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "%u plugins are called \"%s\"; give its id",
                          count, wanted);
    return ANIMA_OK;
}

static anima_status find_asker(anima_call *call, vts_session **found)
{
    const anima_vts *vts = call->context;
    unsigned count = 0;
    for (uint32_t i = 0; i < vts->sessions.count; i++) {
        vts_session *session = vts->sessions.items[i];
        if (session->asking && is_meant(call, &session->applicant)) {
            *found = session;
            count++;
        }
    }
    return demand_one(call, count, "asking");
}

static anima_status on_approve(anima_call *call)
{
    anima_vts *vts = call->context;
    vts_session *session;
    ANIMA_TRY(find_asker(call, &session));
    vts_plugin plugin = session->applicant;
    if (!approved(vts, plugin.id) && vts->plugins->approved.count >= MAX_PLUGINS)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %d plugins is reached",
                          MAX_PLUGINS);
    if (sodium_init() < 0 || !ANIMA_RESERVE(&vts->plugins->approved, 1))
        return anima_no_memory(call->err);
    unsigned char secret[SECRET_BYTES];
    char token[VTS_HASH_BYTES];
    randombytes_buf(secret, sizeof secret);
    hash_token(sodium_bin2hex(token, sizeof token, secret, sizeof secret), plugin.token_hash);
    anima_out json = {0};
    begin_plugin(&plugin, &json);
    anima_out_text(&json, "hash", plugin.token_hash);
    ANIMA_TRY(anima_vts_store_record(vts->service, call, (anima_record){RECORD, plugin.id}, &json,
                                     call->err));

    vts_plugin *known = approved(vts, plugin.id);
    *(known ? known : &vts->plugins->approved.items[vts->plugins->approved.count++]) = plugin;
    anima_out_text(&session->reply, "authenticationToken", token);
    session->asking = false;
    session->outcome = anima_vts_await_commit(session);
    anima_vts_end_wait(session);
    return ANIMA_OK;
}

static anima_status on_deny(anima_call *call)
{
    vts_session *session;
    ANIMA_TRY(find_asker(call, &session));
    anima_error_set(&session->err, ANIMA_FORBIDDEN, "the user has denied this plugin");
    session->outcome = VTS_DENIED;
    session->asking = false;
    anima_vts_end_wait(session);
    return ANIMA_OK;
}

static anima_status on_revoke(anima_call *call)
{
    anima_vts *vts = call->context;
    unsigned count = 0;
    uint32_t index = 0;
    for (uint32_t i = 0; i < vts->plugins->approved.count; i++) {
        if (is_meant(call, &vts->plugins->approved.items[i])) {
            index = i;
            count++;
        }
    }
    ANIMA_TRY(demand_one(call, count, "approved"));
    const vts_plugin *plugin = &vts->plugins->approved.items[index];
    ANIMA_TRY(anima_record_delete(call, RECORD, plugin->id));
    ANIMA_TRY(anima_vts_delete_parameters_of(call, plugin->id));
    for (uint32_t i = 0; i < vts->sessions.count; i++) {
        vts_session *session = vts->sessions.items[i];
        if (speaks_for(session, plugin)) {
            session->authenticated = false;
            anima_vts_end_injections(vts, session);
        }
    }
    ANIMA_REMOVE(&vts->plugins->approved, index);
    return ANIMA_OK;
}

#define ADMIN_NOW .role = ANIMA_ROLE_ADMIN, .immediate = true

static const anima_method methods[] = {
    {"vts.list", "Lists the VTube Studio plugins.",
     "`url`, null while the API is off; and `asking` and `approved`, each item with `plugin` (its "
     "id), `name` and `developer`.",
     list_fields, ADMIN_NOW, .run = on_list},
    {"vts.approve", "Gives a token to a plugin that is asking, in place of any that it had.", NULL,
     plugin_fields, ADMIN_NOW, .run = on_approve},
    {"vts.deny", "Refuses a plugin that is asking.", NULL, plugin_fields, ADMIN_NOW,
     .run = on_deny},
    {"vts.revoke", "Takes a plugin's token back, and deletes its custom parameters.", NULL,
     plugin_fields, ADMIN_NOW, .run = on_revoke},
    {0},
};

static bool load_plugin(void *context, const char *id, const cJSON *json)
{
    (void)id; /* it follows from the two names */
    struct vts_plugins *plugins = context;
    vts_plugin plugin =
        plugin_named(anima_vts_text(json, "name"), anima_vts_text(json, "developer"));
    snprintf(plugin.token_hash, sizeof plugin.token_hash, "%s", anima_vts_text(json, "hash"));
    return ANIMA_APPEND(&plugins->approved, plugin);
}

anima_status anima_vts_open_plugins(anima_vts *vts, anima_error *err)
{
    vts->plugins = calloc(1, sizeof *vts->plugins);
    if (!vts->plugins)
        return anima_no_memory(err);
    ANIMA_TRY(anima_service_add_methods(vts->service, methods, vts, err));
    return anima_vts_load_records(vts->service, RECORD, load_plugin, vts->plugins, err);
}

void anima_vts_free_plugins(struct vts_plugins *plugins)
{
    free(plugins ? plugins->approved.items : NULL);
    free(plugins);
}

uint32_t anima_vts_approved_count(const anima_vts *vts)
{
    return vts->plugins->approved.count;
}

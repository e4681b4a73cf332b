/* The hotkeys of a .vtube.json. */
#include "core/import/live2d/vtube.h"

#include "core/import/path.h"

#include <string.h>

static anima_hotkey_kind kind_of(const char *action)
{
    static const char *const actions[] = {
        [ANIMA_HOTKEY_OTHER] = "",
        [ANIMA_HOTKEY_PLAY] = "TriggerAnimation",
        [ANIMA_HOTKEY_CHANGE_IDLE] = "ChangeIdleAnimation",
        [ANIMA_HOTKEY_TOGGLE_EXPRESSION] = "ToggleExpression",
        [ANIMA_HOTKEY_CLEAR_EXPRESSIONS] = "RemoveAllExpressions",
        [ANIMA_HOTKEY_CALIBRATE] = "CalibrateCam",
    };
    size_t kind = anima_text_index(actions, ANIMA_COUNT(actions), action);
    return kind < ANIMA_COUNT(actions) ? (anima_hotkey_kind)kind : ANIMA_HOTKEY_OTHER;
}

static anima_status read_behaviour(const anima_parser *in, const cJSON *item, anima_hotkey *hotkey)
{
    bool timed = false;
    double button = -1;
    ANIMA_TRY(anima_optional_number(in, item, "FadeSecondsAmount", -ANIMA_MAX_SECONDS,
                                    ANIMA_MAX_SECONDS, &hotkey->fade));
    ANIMA_TRY(anima_optional_flag(in, item, "DeactivateAfterSeconds", &timed));
    if (timed)
        ANIMA_TRY(anima_optional_number(in, item, "DeactivateAfterSecondsAmount", 0,
                                        ANIMA_MAX_SECONDS, &hotkey->duration));
    ANIMA_TRY(anima_optional_flag(in, item, "StopsOnLastFrame", &hotkey->holds));
    ANIMA_TRY(anima_optional_flag(in, item, "DeactivateAfterKeyUp", &hotkey->while_pressed));
    ANIMA_TRY(anima_optional_flag(in, item, "IsActive", &hotkey->active));
    ANIMA_TRY(anima_optional_number(in, anima_json_field(item, "Triggers"), "ScreenButton", -1,
                                    INT16_MAX, &button));
    hotkey->fade = hotkey->fade < 0 ? ANIMA_UNSET : hotkey->fade;
    hotkey->screen_button = button >= 1 ? (int)button : -1;
    return ANIMA_OK;
}

static anima_status read_keys(const anima_parser *in, const cJSON *triggers, anima_hotkey *hotkey)
{
    static const char *const fields[ANIMA_HOTKEY_KEYS] = {"Trigger1", "Trigger2", "Trigger3"};
    for (size_t i = 0; i < ANIMA_COUNT(fields); i++) {
        const char *key = NULL;
        ANIMA_TRY(anima_parser_recover(in, anima_vtube_copy_text(in, triggers, fields[i], &key),
                                       "skipped the field"));
        if (key)
            hotkey->keys[hotkey->key_count++] = key;
    }
    return ANIMA_OK;
}

static anima_status warn_of_hotkey(const anima_parser *in, const cJSON *item,
                                   const anima_hotkey *hotkey, uint32_t index)
{
    const cJSON *gesture = anima_json_field(item, "HandGestureSettings");
    bool acts = *hotkey->action && strcmp(hotkey->action, "Unset") != 0;
    const struct {
        bool applies;
        const char *setting, *effect;
    } gaps[] = {
        {hotkey->kind == ANIMA_HOTKEY_OTHER, hotkey->action,
         "is not carried out; the hotkey only sends hotkey.triggered"},
        {hotkey->kind == ANIMA_HOTKEY_CALIBRATE, hotkey->action,
         "works only from a phone's button; otherwise use input.calibrate"},
        {hotkey->while_pressed && hotkey->target, "DeactivateAfterKeyUp",
         "is ignored, since Anima reads no keyboard"},
        {hotkey->duration > 0 && hotkey->kind == ANIMA_HOTKEY_PLAY, "DeactivateAfterSeconds",
         "is ignored for a motion"},
        {anima_member_text(gesture, "GestureLeft") || anima_member_text(gesture, "GestureRight"),
         "HandGestureSettings", "is ignored, since Anima tracks no hands"},
        {cJSON_IsTrue(anima_json_field(anima_json_field(item, "TwitchTriggers"), "Active")),
         "TwitchTriggers", "is ignored; a bot can call hotkey.trigger"},
    };
    for (size_t i = 0; acts && i < ANIMA_COUNT(gaps); i++)
        if (gaps[i].applies)
            ANIMA_TRY(anima_parser_warn(in, "Hotkeys[%u] \"%s\": %s %s", index, hotkey->name,
                                        gaps[i].setting, gaps[i].effect));
    return ANIMA_OK;
}

static anima_status find_target(anima_animation_files *animations, anima_hotkey *hotkey)
{
    bool is_motion = anima_path_ends_with(hotkey->file, ANIMA_MOTION_ENDING);
    if (!is_motion && !anima_path_ends_with(hotkey->file, ANIMA_EXPRESSION_ENDING))
        return ANIMA_OK; /* other hotkeys name backgrounds, items and models */
    anima_file_index *index = is_motion ? &animations->motions : &animations->expressions;
    const anima_indexed_file *item;
    ANIMA_TRY(anima_vtube_need_file(index, hotkey->file, &item));
    hotkey->target = item->name;
    return *hotkey->name ? anima_file_index_alias(index, item, hotkey->name) : ANIMA_OK;
}

anima_status anima_vtube_read_hotkey(anima_animation_files *animations, const anima_parser *in,
                                     const cJSON *item, anima_vtube *vtube)
{
    anima_hotkey hotkey = {"", "", "", "", .fade = ANIMA_UNSET, .active = true};
    ANIMA_TRY(anima_vtube_copy_text(in, item, "HotkeyID", &hotkey.id));
    ANIMA_TRY(anima_vtube_copy_text(in, item, "Name", &hotkey.name));
    ANIMA_TRY(anima_vtube_copy_text(in, item, "Action", &hotkey.action));
    ANIMA_TRY(anima_vtube_copy_text(in, item, "File", &hotkey.file));
    ANIMA_TRY(read_behaviour(in, item, &hotkey));
    hotkey.kind = kind_of(hotkey.action);
    ANIMA_TRY(read_keys(in, anima_json_field(item, "Triggers"), &hotkey));
    uint32_t index = vtube->hotkey_count++;
    vtube->hotkeys[index] = hotkey;
    ANIMA_TRY(find_target(animations, &vtube->hotkeys[index]));
    return warn_of_hotkey(in, item, &vtube->hotkeys[index], index);
}

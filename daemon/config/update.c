/* Compares two configs setting by setting, and moves the live settings across. */
#include "daemon/config/update.h"

#include "daemon/config/settings.h"
#include "daemon/platform/log.h"

#include <string.h>

static size_t size_of(const anima_setting *setting)
{
    switch (setting->kind) {
    case ANIMA_SETTING_SWITCH:
        return sizeof(bool);
    case ANIMA_SETTING_NUMBER:
        return sizeof(double);
    case ANIMA_SETTING_INTEGER:
        return sizeof(int64_t);
    case ANIMA_SETTING_CHOICE:
        return sizeof(int);
    default:
        return anima_setting_is_list(setting) ? sizeof(anima_texts) : sizeof(const char *);
    }
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_texts(const anima_texts *a, const anima_texts *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = same_text(a->items[i], b->items[i]);
    return same;
}

static bool same_value(const anima_setting *setting, const void *one, const void *other)
{
    const void *a = (const char *)one + setting->offset, *b = (const char *)other + setting->offset;
    if (anima_setting_is_list(setting))
        return same_texts(a, b);
    if (setting->kind == ANIMA_SETTING_TEXT || setting->kind == ANIMA_SETTING_PATH)
        return same_text(*(const char *const *)a, *(const char *const *)b);
    return memcmp(a, b, size_of(setting)) == 0;
}

bool anima_declared_avatars_equal(const anima_declared_avatar *a, const anima_declared_avatar *b)
{
    for (const anima_setting *setting = anima_settings; setting->doc; setting++)
        if (anima_setting_is_in(setting, ANIMA_AVATAR_SECTION) && !same_value(setting, a, b))
            return false;
    return true;
}

static bool same_keys(const anima_device_key *a, const anima_device_key *b)
{
    while (a && b && same_text(a->key, b->key) && same_text(a->value, b->value))
        a = a->next, b = b->next;
    return !a && !b;
}

static bool same_devices(const anima_declared_device *a, const anima_declared_device *b)
{
    while (a && b && same_text(a->kind, b->kind) && same_text(a->name, b->name) &&
           same_keys(a->keys, b->keys))
        a = a->next, b = b->next;
    return !a && !b;
}

static void swap_member(anima_config *one, anima_config *other, size_t offset, size_t size)
{
    char *a = (char *)one + offset, *b = (char *)other + offset;
    for (size_t i = 0; i < size; i++) {
        char held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

void anima_config_update(anima_config *running, anima_config *fresh)
{
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!setting->key || anima_setting_is_in(setting, ANIMA_AVATAR_SECTION))
            continue;
        bool changed = !same_value(setting, running, fresh);
        if (changed && setting->live)
            anima_log(ANIMA_LOG_INFO, "%s.%s has changed", setting->section, setting->key);
        else if (changed)
            anima_log(ANIMA_LOG_WARNING, "%s.%s has changed, which needs a restart",
                      setting->section, setting->key);
        if (setting->live)
            swap_member(running, fresh, setting->offset, size_of(setting));
    }
    if (!same_devices(running->devices, fresh->devices))
        anima_log(ANIMA_LOG_WARNING, "an input or output has changed, which needs a restart");
    swap_member(running, fresh, offsetof(anima_config, avatars), sizeof running->avatars);
}

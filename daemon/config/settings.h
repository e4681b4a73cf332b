/* The one table of settings, which drives the config file, the flags, the help and the manual. */
#ifndef ANIMA_DAEMON_CONFIG_SETTINGS_H
#define ANIMA_DAEMON_CONFIG_SETTINGS_H

#include "daemon/config/config.h"

/* The section that comes once for each avatar, as [avatar NAME]. Its settings are stored in an
 * anima_declared_avatar, and all others in the anima_config. */
#define ANIMA_AVATAR_SECTION "avatar"

/* A path may start with this, which is ~/.local/state unless the environment says otherwise. */
#define ANIMA_STATE_HOME "$XDG_STATE_HOME"

enum { ANIMA_MAX_SETTINGS = 192 };

typedef enum {
    ANIMA_SETTING_SWITCH,  /* bool; its flag takes no value */
    ANIMA_SETTING_NUMBER,  /* double */
    ANIMA_SETTING_INTEGER, /* int64_t */
    ANIMA_SETTING_CHOICE,  /* int, an index in `choices` */
    ANIMA_SETTING_TEXT,    /* const char * */
    ANIMA_SETTING_PATH,    /* const char * */
    ANIMA_SETTING_WORDS,   /* anima_texts, parted by spaces; may be repeated */
    ANIMA_SETTING_PATHS,   /* anima_texts, one each time that it is given */
} anima_setting_kind;

typedef struct {
    const char *section, *key; /* NULL if it is only a flag */
    const char *flag;          /* without its dashes; NULL if it is only a key */
    const char *value_name;    /* what the help calls the flag's value */
    unsigned programs;         /* the anima_program bits of those that take the flag */
    anima_setting_kind kind;
    size_t offset;
    const char *fallback; /* the default, as a user would write it, or NULL */
    double min, max;
    const char *const *choices;
    bool may_be_off;
    bool live; /* SIGHUP changes the value, so read it only on the loop, and keep no copy */
    anima_status (*check)(const char *text, anima_error *err); /* a further test, or NULL */
    const char *doc;
} anima_setting;

/* The settings of one section stand together. The row that ends the table has no `doc`. */
extern const anima_setting anima_settings[];

bool anima_setting_is_in(const anima_setting *setting, const char *section);
bool anima_setting_is_list(const anima_setting *setting);

/* Prints `--flag VALUE`. */
void anima_setting_print_flag(const anima_setting *setting, FILE *file);

/* Prints the range or the choices, if the setting has any, as a sentence to follow its `doc`. */
void anima_setting_print_bounds(const anima_setting *setting, FILE *file);

/* Where a value comes from, and where it goes. */
typedef struct {
    anima_arena *arena;
    void *record;     /* the anima_config or anima_declared_avatar */
    const char *file; /* relative paths start from its folder; NULL for the working one */
    bool repeated; /* this source gave the setting before, so a list grows instead of restarting */
} anima_assignment;

/* Errors name the value, but not the setting. */
anima_status anima_setting_assign(const anima_setting *setting, const char *text,
                                  const anima_assignment *to, anima_error *err);

/* Gives the defaults to a new avatar or, with `of_avatar` false, to a new config. */
anima_status anima_settings_assign_defaults(const anima_assignment *to, bool of_avatar,
                                            anima_error *err);

#endif

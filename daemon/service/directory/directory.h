/* The directory says which avatars and models exist, and which of them a token may see. A lone
 * daemon's directory is its world (local.c). A cluster supplies another implementation, which also
 * covers the other nodes, so the code that asks need not know which it has. */
#ifndef ANIMA_DAEMON_SERVICE_DIRECTORY_DIRECTORY_H
#define ANIMA_DAEMON_SERVICE_DIRECTORY_DIRECTORY_H

#include "core/anima.h"
#include "daemon/service/auth/grant.h"
#include "daemon/service/directory/dormant.h"
#include "protocol/json_out.h"

typedef struct anima_directory anima_directory;

/* How far a page has got. It holds no pointer, since avatars may come and go between its parts. */
typedef struct {
    uint64_t passed;        /* the id of the last avatar that it has dealt with */
    uint64_t last;          /* and of the last that it has listed */
    uint32_t listed, seen;  /* how many it has listed, and how many its grant has seen */
    bool begun, overflowed; /* it has met one more avatar than fits */
    uint64_t next_id;       /* the avatar to go on from, if it is still there */
    char next_name[4096 + 1];
} anima_avatar_walk;

/* One page of `avatar.list`. */
typedef struct {
    const anima_grant *grant;
    const char *pattern;
    unsigned limit;
    bool is_first;
    uint64_t after; /* the `next` of the previous page; 0 on the first */
    anima_out *out;
    double next; /* set by the directory: where the next page starts, or NAN after the last */
    /* A directory may stop once it has matched about this many names against patterns. It then sets
     * `unfinished`, and is called again with the same `walk`, which starts zeroed. */
    size_t most_matches, matches;
    bool unfinished;
    anima_avatar_walk *walk;
    bool has_total; /* set by a directory that has counted `walk->seen` on its way */
} anima_avatar_page;

typedef ANIMA_LIST(const char *) anima_model_names;

/* What an implementation provides. Strings that it returns are valid until the loop next runs. */
typedef struct {
    /* How many avatars the grant sees. */
    uint32_t (*count_avatars)(const anima_directory *directory, const anima_grant *grant);
    /* Whether the grant sees some avatar that is made of this model. */
    bool (*sees_avatar_of)(const anima_directory *directory, const anima_grant *grant,
                           const char *model);
    /* The name of an avatar's model, or NULL if there is no such avatar. */
    const char *(*model_of)(const anima_directory *directory, const char *avatar);
    /* The `revision` for an avatar's frames and events, or 0 to leave that member out. */
    uint64_t (*revision_of)(const anima_directory *directory, const char *avatar);
    /* Fails with the reason why an avatar is not in this world. It suggests only names that the
     * grant sees. */
    anima_status (*refuse_avatar)(const anima_directory *directory, const anima_grant *grant,
                                  const char *name, anima_error *err);
    /* Writes a page's `avatars` and `dormant`. Returns false when memory runs out. */
    bool (*list_avatars)(const anima_directory *directory, anima_avatar_page *page);
    /* Fills an empty list with the models that exist only outside this world, in order of name.
     * Returns false when memory runs out. The caller frees the list's `items`. */
    bool (*list_remote_models)(const anima_directory *directory, anima_model_names *names);
    /* Adds members to a model's entry in `model.list`, to say where its copies are. */
    void (*write_model_copies)(const anima_directory *directory, const char *model, anima_out *out);
} anima_directory_ops;

struct anima_directory {
    const anima_directory_ops *ops;
    const void *context; /* belongs to the implementation */
    const anima_world *world;
    const anima_dormant_set *dormant;
};

extern const anima_directory_ops anima_local_directory;

/* A token sees a model if it sees an avatar that is made of it. Admins see every model, because
 * they spawn avatars. Controllers also see files of clips, which never have avatars. */
bool anima_sees_model(const anima_directory *directory, const anima_grant *grant,
                      const char *model);

/* As anima_world_avatar and anima_world_model, but these find and suggest only what the grant
 * sees. An avatar that lives on another node is ANIMA_UNAVAILABLE. */
anima_status anima_find_avatar(const anima_directory *directory, const anima_grant *grant,
                               const char *name, anima_avatar **avatar, anima_error *err);
anima_status anima_find_model(const anima_directory *directory, const anima_grant *grant,
                              const char *name, anima_model **model, anima_error *err);

/* What a suggestion's search is charged for matching one name against one pattern. */
enum { ANIMA_WORK_PER_MATCH = 32 };

/* For implementations of `list_avatars`: whether a name belongs on the page, and how to open its
 * entry. The caller adds any further members and closes the object. */
bool anima_page_wants(const anima_avatar_page *page, const char *name);
void anima_page_open_entry(anima_out *out, const char *name, const char *model);

#endif

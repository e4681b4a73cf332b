/* A feature is one thing that avatars can do, such as blinking. Its descriptor, anima_feature,
 * holds all that the service knows of it. docs/adding-a-feature.md walks through a small one.
 *
 * An avatar's lasting state is a JSON document (docs/state.md), which uses names and never slots.
 * Exports, the store and model reloads all use that document. Each feature writes some members of
 * it, called sections. A section holds one item or a list of items, and an item is the params of
 * the method that sets it. So an import replays commands, and the method table checks them.
 *
 * An item that names something the model lacks is held as unresolved (state/unresolved.h). Most of
 * the optional members below serve such items, and a feature that names nothing needs none. */
#ifndef ANIMA_DAEMON_SERVICE_DOCUMENT_FEATURE_H
#define ANIMA_DAEMON_SERVICE_DOCUMENT_FEATURE_H

#include "core/base/json_fields.h"
#include "core/runtime/stage_order.h"
#include "daemon/service/document/writers.h"
#include "daemon/service/state/unresolved.h"
#include "daemon/service/table/method.h"

/* Writing a section --------------------------------------------------------------------------- */

typedef struct {
    /* True in `avatar.get`, which also shows live values and those that only follow the model. */
    bool live;
    /* The other members belong to export.c. */
    bool is_list, in_item;
    anima_lazy_array items;
    struct anima_document_form *form;
    size_t section_start, item_start; /* offsets in the output */
    uint64_t stamp;                   /* of the open item, or 0 */
} anima_section_writer;

/* Begins the section's next item, and returns where to write its members. The item ends by itself.
 * A section with no items is left out of a document. */
anima_out *anima_begin_item(anima_section_writer *writer);

/* The same, for a list whose items can be large. `stamp` is any number that changes whenever the
 * item's JSON would, and that is cheap to get. The store then keeps the item by itself, and has it
 * written only after a change. Returns NULL if the item is to be skipped. */
anima_out *anima_begin_stamped_item(anima_section_writer *writer, uint64_t stamp);

/* The stamp that the part of such an item has, in the section with this name. */
uint64_t anima_part_stamp(const char *section, uint64_t stamp);

/* Mixes a text, which may be NULL, into a stamp. */
uint64_t anima_stamp_text(uint64_t stamp, const char *text);

/* Reading a section --------------------------------------------------------------------------- */

typedef enum {
    ANIMA_APPLY_ITEM,  /* the item is given to a new avatar */
    ANIMA_PROBE_ITEM,  /* the model was reloaded; only find what the avatar has lost of the item */
    ANIMA_RESUME_ITEM, /* the item was unresolved, and outranks whatever has stood in for it */
} anima_item_use;

/* The state of reading a document into the call's avatar. Release with anima_importer_free. */
typedef struct {
    anima_call *call;
    double elapsed; /* seconds since the document was written */
    /* The stored id of the document's next play, with the later ids as its siblings; or NULL. */
    const cJSON *play_id;
    anima_unresolved unresolved;
    anima_names missing;     /* the names that the model lacks; they live in the call's arena */
    bool notes_missing;      /* set in the last pass, since a name may be defined by a later item */
    anima_arena *part_arena; /* while a stored part is read: holds it, and its call's arguments */
} anima_importer;

/* An item, divided. Each half is NULL if it is empty. Both may live in the call's arena. */
typedef struct {
    const cJSON *known; /* what the model has */
    const cJSON *rest;  /* an item that would restore the remainder */
} anima_item_halves;

/* A member of an item that is a list or a map of names, of which the model may lack just some. */
typedef struct {
    const char *member;
    const char *field; /* if the elements are objects: the field that holds the name */
    bool params;       /* the name of one of the model's parameters is known */
    /* Two optional ways for another name to be known: `find` does not return ANIMA_NO_SLOT for it,
     * or `knows` returns true. */
    uint32_t (*find)(const anima_model *model, const char *name);
    bool (*knows)(const anima_importer *importer, const char *name, const cJSON *element);
    bool needs_one; /* with no known name, none of the item applies */
} anima_name_list;

/* What passing time does to the items of a section. */
typedef enum {
    ANIMA_TIMELESS,
    ANIMA_CLIP_TIME, /* `time` grows by `speed` each second */
    ANIMA_COUNTDOWN, /* `duration`, unless it is 0, runs down, and the item then ends */
} anima_item_clock;

/* Only `name`, `write`, and either `method` or `own_method` are required. */
struct anima_document_section {
    const char *name;
    const char *method; /* the method whose params its items are */
    void (*write)(const anima_avatar *avatar, anima_section_writer *writer);
    bool is_list;
    bool shown;      /* `avatar.get` has it too, from the same `write` */
    bool early;      /* it defines names that other sections use, so it is read before those */
    bool model_free; /* no reload can take any of it away, so none need look at it */
    /* In place of `method`: the `fields` and `run` for items that are not the params of any public
     * method. */
    const anima_method *own_method;
    const char *key; /* the field that tells its items apart */
    anima_item_clock clock;
    bool stacked; /* its items form a stack, so an unresolved one lists those beneath it */
    /* Only for the section of plays: writes the id of each item, for a stored record. */
    void (*write_ids)(const anima_avatar *avatar, anima_out *out);

    /* The members of an item that hold names. If a later command can set such a member again, the
     * feature also needs an anima_supersede_rule for that command. */
    anima_name_list lists[2];
    /* Divides an item, in place of `lists`. The halves start as the whole item and NULL. */
    anima_status (*split)(anima_importer *importer, const anima_item *item, anima_item_use use,
                          anima_item_halves *halves);
    /* For an item whose fields all resolve: returns a name that still cannot be used, or NULL. */
    const char *(*unusable_name)(const anima_importer *importer, const cJSON *params);

    /* Called when the item has been appended to the importer's unresolved items. Returns false when
     * memory runs out. */
    bool (*on_unresolved)(anima_importer *importer, anima_item *item);
    /* Called once the unresolved item at `index` has been applied. The hook may drop other items,
     * and returns the applied item's index afterwards. */
    uint32_t (*on_resolved)(anima_importer *importer, uint32_t index);
    /* Brings the section's unresolved items up to date before each lasting command. Returns
     * the work (rpc/work.h). */
    size_t (*refresh)(const anima_avatar *avatar, const anima_unresolved *list);
    /* For a stacked section: writes the member `above` beside an unresolved item. */
    void (*write_above)(const anima_avatar *avatar, const anima_unresolved *list, uint32_t index,
                        anima_out *out);
};

/* Superseding unresolved items ---------------------------------------------------------------- */

/* A command to an avatar that has unresolved items. */
typedef struct {
    anima_call *call;
    anima_unresolved *unresolved;
    bool out_of_memory; /* some items could not be brought up to date */
} anima_supersession;

/* What a command does to unresolved items. It ends each item that passes all of the rule's tests,
 * unless `apply` says otherwise. All but `method` are optional. */
typedef struct {
    const char *method;
    const anima_document_section *section; /* the item is of this section */
    const char *same;                      /* it has the command's value in this field, if any */
    const char *with, *unless;             /* the command has the first field and not the second */
    /* A further test. If the method has `is_live`, this is also asked before the command runs. */
    bool (*reaches)(const anima_call *call, const anima_item *item);
    /* May change the item, and returns whether the item ends. */
    bool (*apply)(anima_supersession *command, anima_item *item);
} anima_supersede_rule;

/* For a command that needs more than rules. Either function may be NULL. */
typedef struct {
    const char *method;
    /* Runs in place of anima_run_and_supersede. */
    anima_status (*run)(anima_supersession *command);
    /* The arguments failed to resolve with `status`. Returns ANIMA_OK if they only named something
     * unresolved, as a command that takes things away may. */
    anima_status (*recover)(anima_supersession *command, anima_status status);
} anima_supersede_hook;

/* The descriptor ------------------------------------------------------------------------------ */

/* Every member is optional. Each array ends with a zeroed element. */
typedef struct {
    const anima_method *methods;
    /* Runs the feature in each tick, and takes its state through a reload and to another node. */
    const anima_stage *stage;
    const anima_document_section *const *sections;
    const anima_supersede_rule *rules;
    const anima_supersede_hook *hooks;
    /* Writes the feature's members of `avatar.get`, after its sections that are `shown`. */
    void (*inspect)(anima_call *call);

    /* Resumes unresolved items that depend on each other, before the pass over all sections. */
    anima_status (*resume_first)(anima_importer *importer);
    /* Whether the avatar may use clips of another model, so that its reload concerns the avatar. */
    bool (*may_borrow)(const anima_avatar *avatar);
    /* If a reload changes this number, the avatar's stored record is out of date. */
    double (*fingerprint)(const anima_avatar *avatar);
} anima_feature;

#define ANIMA_SECTIONS(...) ((const anima_document_section *const[]){__VA_ARGS__, NULL})
#define ANIMA_RULES(...) ((const anima_supersede_rule[]){__VA_ARGS__, {0}})

/* What the hooks may call --------------------------------------------------------------------- */

/* Runs the command's handler, and then applies every feature's rules. */
anima_status anima_run_and_supersede(anima_supersession *command);
void anima_apply_rules(anima_supersession *command);

/* Sets a member of `object`, which is in the item's JSON, and takes over `value`. NULL means that
 * memory ran out. */
void anima_replace_member(anima_supersession *command, anima_item *item, cJSON *object,
                          const char *field, cJSON *value);

/* Gives the avatar those unresolved items that it can have now: of one section, or of all. They
 * fail only when memory runs out, and have then lost nothing. */
anima_status anima_resume_section(anima_importer *importer, const anima_document_section *section);
anima_status anima_resume_unresolved(anima_importer *importer);

/* Adds a name to the importer's `missing`, in the last pass. */
anima_status anima_note_missing(anima_importer *importer, const char *name);

/* Appends a copy of one node, which shares its children. Returns NULL when memory runs out. */
cJSON *anima_append_json(anima_arena *arena, cJSON *parent, const cJSON *node);

/* An item's `time` at the world time `now`. It counts across loops, since the clip is not known. */
double anima_item_clip_time(const anima_item *item, double now);

/* The seconds until an item ends by itself, or infinity. */
double anima_item_time_left(const anima_item *item, double now);

#endif

/* Splits a joint's name into words, and looks them up. No rig's names are listed whole. */
#include "core/import/humanoid/labels.h"

#include "core/base/ascii.h"
#include "core/base/list.h"

#include <stdlib.h>
#include <string.h>

/* Of a longer name only the end is read, since tools add their own words in front. */
enum { MAX_NAME_BYTES = 96 };

/* How many words are looked for in one run of letters, as in "leftupperarm", and the length of
 * the longest. */
enum { MAX_JOINED_WORDS = 5, MAX_WORD_BYTES = 12 };

enum {
    LEFT = 1 << 0,
    RIGHT = 1 << 1,
    LETTER_L = 1 << 2,
    LETTER_R = 1 << 3,
    UPPER = 1 << 4,
    LOWER = 1 << 5,
    FORE = 1 << 6,
    HELPER = 1 << 7,
    TWIST = 1 << 8,
    PALM = 1 << 9, /* a finger's joint that lies inside the hand */
    DEFORM = 1 << 10,
    ORIGINAL = 1 << 11,
};

typedef struct {
    const char *text;
    anima_body_part part;
    unsigned marks;
} known_word;

/* clang-format off */
#define PART(text, name) {text, ANIMA_BODY_##name, 0}
#define MARK(text, marks) {text, ANIMA_BODY_NONE, marks}

/* In alphabetical order. A word with no marks only lets the word that it is joined to be found. */
static const known_word words[] = {
    PART("abdomen", SPINE), PART("ankle", ANKLE), PART("arm", ARM), PART("ball", TOES),
    MARK("base", 0), PART("belly", SPINE), MARK("bend", 0), PART("bicep", UPPER_ARM),
    MARK("bone", 0), MARK("bottom", LOWER), MARK("brow", HELPER), PART("calf", LOWER_LEG),
    MARK("carpal", PALM), PART("chest", CHEST), PART("clav", SHOULDER), PART("clavicle", SHOULDER),
    PART("collar", SHOULDER), MARK("control", HELPER), MARK("ctrl", HELPER), MARK("def", DEFORM),
    MARK("distal", 0), PART("elbow", LOWER_ARM), MARK("end", HELPER), PART("eye", EYE),
    MARK("face", 0), PART("femur", UPPER_LEG), PART("finger", FINGER), PART("fingers", FINGER),
    PART("fist", HAND), MARK("fk", HELPER), PART("foot", FOOT), MARK("fore", FORE),
    MARK("hair", HELPER), PART("hand", HAND), PART("head", HEAD), MARK("helper", HELPER),
    MARK("hind", HELPER), PART("hip", HIPS), PART("hips", HIPS), PART("humerus", UPPER_ARM),
    MARK("ik", HELPER), PART("index", INDEX), MARK("intermediate", 0), PART("jaw", JAW),
    MARK("jnt", 0), MARK("joint", 0), PART("knee", LOWER_LEG), MARK("l", LETTER_L),
    MARK("lash", HELPER), MARK("left", LEFT), PART("leg", LEG), MARK("lf", LETTER_L),
    MARK("lid", HELPER), PART("little", LITTLE), MARK("low", LOWER), MARK("lower", LOWER),
    MARK("lt", LETTER_L), MARK("lwr", LOWER), MARK("mch", HELPER), MARK("meta", PALM),
    MARK("metacarpal", PALM), PART("mid", MIDDLE), PART("middle", MIDDLE), MARK("mixamorig", 0),
    PART("neck", NECK), MARK("nub", HELPER), MARK("org", ORIGINAL), MARK("palm", PALM),
    MARK("part", HELPER), PART("pelvis", HIPS), PART("pinkie", LITTLE), PART("pinky", LITTLE),
    PART("pointer", INDEX), MARK("pole", HELPER), MARK("proximal", 0), MARK("r", LETTER_R),
    PART("radius", LOWER_ARM), PART("ribcage", CHEST), PART("ribs", CHEST), MARK("right", RIGHT),
    PART("ring", RING), MARK("roll", HELPER), MARK("root", 0), MARK("rt", LETTER_R),
    PART("scapula", SHOULDER), MARK("sec", HELPER), MARK("share", HELPER), PART("shin", LOWER_LEG),
    PART("shldr", SHOULDER), PART("shoulder", SHOULDER), MARK("skirt", HELPER), PART("skull", HEAD),
    MARK("slot", HELPER), MARK("socket", HELPER), PART("spine", SPINE), PART("stomach", SPINE),
    MARK("stretch", 0), MARK("target", HELPER), PART("thigh", UPPER_LEG), PART("thorax", CHEST),
    PART("thumb", THUMB), PART("tibia", LOWER_LEG), MARK("tip", HELPER), PART("toe", TOES),
    PART("toes", TOES), MARK("top", UPPER), PART("torso", SPINE), PART("tummy", SPINE),
    MARK("tweak", HELPER), MARK("twist", TWIST), MARK("up", UPPER), MARK("upper", UPPER),
    MARK("upr", UPPER), PART("waist", SPINE), PART("wrist", HAND),
};
/* clang-format on */

/* A name as far as it has been read. */
typedef struct {
    anima_bone_label label;
    unsigned marks;
} name_reading;

static int compare_word(const void *text, const void *word)
{
    return strcmp(text, ((const known_word *)word)->text);
}

static const known_word *find_word(const char *letters, size_t length)
{
    char text[MAX_WORD_BYTES + 1];
    memcpy(text, letters, length);
    text[length] = '\0';
    return bsearch(text, words, ANIMA_COUNT(words), sizeof *words, compare_word);
}

/* Splits letters into at most `room` known words, trying the longest first. Gives their number, or
 * 0 if that cannot be done. */
static size_t split_letters(const char *letters, size_t length, size_t room,
                            const known_word **found)
{
    for (size_t taken = length < MAX_WORD_BYTES ? length : MAX_WORD_BYTES; room && taken; taken--) {
        if (!(*found = find_word(letters, taken)))
            continue;
        if (taken == length)
            return 1;
        size_t more = split_letters(letters + taken, length - taken, room - 1, found + 1);
        if (more > 0)
            return 1 + more;
    }
    return 0;
}

static bool is_finger(anima_body_part part)
{
    return part >= ANIMA_BODY_THUMB;
}

/* The last part named counts, as in LeftHandThumb, unless it says less than the one before. */
static bool replaces(const known_word *word, anima_body_part earlier)
{
    if (word->part == ANIMA_BODY_FINGER)
        return !is_finger(earlier);
    if (word->part == ANIMA_BODY_MIDDLE)
        return earlier == ANIMA_BODY_NONE || earlier == ANIMA_BODY_HAND ||
               earlier == ANIMA_BODY_FINGER;
    if (strcmp(word->text, "ball") == 0)
        return earlier != ANIMA_BODY_EYE;
    return word->part != ANIMA_BODY_NONE;
}

static void read_letters(name_reading *reading, const char *letters, size_t length)
{
    const known_word *found[MAX_JOINED_WORDS];
    size_t count = split_letters(letters, length, MAX_JOINED_WORDS, found);
    reading->label.other_words += count == 0;
    for (size_t i = 0; i < count; i++) {
        if (found[i]->marks & (LETTER_L | LETTER_R))
            reading->marks &= ~(unsigned)(LETTER_L | LETTER_R);
        reading->marks |= found[i]->marks;
        reading->label.other_words += !found[i]->part && !found[i]->marks;
        if (replaces(found[i], reading->label.part)) {
            reading->label.part = found[i]->part;
            reading->label.number = -1;
        }
    }
}

/* These read one word or number, and return what follows it. */

/* A capital starts a word after a small letter or before one: "leftIKHand" has three. */
static const char *read_word(name_reading *reading, const char *at)
{
    char letters[MAX_NAME_BYTES];
    size_t length = 0;
    do {
        letters[length++] = (char)(*at++ | ('a' - 'A'));
    } while (anima_is_lower(*at) ||
             (anima_is_upper(*at) && anima_is_upper(at[-1]) && !anima_is_lower(at[1])));
    read_letters(reading, letters, length);
    return at;
}

static const char *read_number(anima_bone_label *label, const char *at, bool follows_dot)
{
    int number = 0;
    for (; anima_is_digit(*at); at++)
        number = number < 100000 ? 10 * number + (*at - '0') : number;
    if (label->part == ANIMA_BODY_NONE)
        return at;
    if (label->number < 0)
        label->number = number;
    if (follows_dot && label->copy == 0)
        label->copy = number;
    return at;
}

static anima_body_part qualified_part(anima_body_part part, unsigned marks)
{
    if (part == ANIMA_BODY_ARM && marks & (UPPER | LOWER | FORE))
        return marks & UPPER ? ANIMA_BODY_UPPER_ARM : ANIMA_BODY_LOWER_ARM;
    if (part == ANIMA_BODY_LEG && marks & (UPPER | LOWER))
        return marks & UPPER ? ANIMA_BODY_UPPER_LEG : ANIMA_BODY_LOWER_LEG;
    if ((part == ANIMA_BODY_HEAD || part == ANIMA_BODY_JAW) && marks & UPPER)
        return ANIMA_BODY_NONE;
    if (part == ANIMA_BODY_EYE && marks & (UPPER | LOWER))
        return ANIMA_BODY_NONE;
    if (marks & FORE)
        return is_finger(part) ? ANIMA_BODY_INDEX : ANIMA_BODY_NONE;
    return part;
}

static anima_body_side side_of(unsigned marks)
{
    unsigned sides = marks & (marks & (LEFT | RIGHT) ? LEFT | RIGHT : LETTER_L | LETTER_R);
    if (sides == 0)
        return ANIMA_NO_SIDE;
    return sides & (LEFT | LETTER_L) ? ANIMA_LEFT_SIDE : ANIMA_RIGHT_SIDE;
}

static anima_bone_label finish(const name_reading *reading)
{
    anima_bone_label label = reading->label;
    unsigned marks = reading->marks;
    label.part = qualified_part(label.part, marks);
    label.side = side_of(marks);
    if (marks & (DEFORM | ORIGINAL))
        label.layer = marks & ORIGINAL ? ANIMA_ORG_LAYER : ANIMA_DEF_LAYER;
    /* Character Creator's only neck is NeckTwist01, and VRM counts the thumb's metacarpal. */
    label.is_helper = marks & HELPER || (marks & TWIST && label.part != ANIMA_BODY_NECK) ||
                      (marks & PALM && label.part > ANIMA_BODY_THUMB);
    return label;
}

/* Skips a namespace or a path, as in "mixamorig:Hips" and "Armature|Hips". */
static const char *own_part_of(const char *name)
{
    const char *end = name + strlen(name), *start = end;
    while (start > name && end - start < MAX_NAME_BYTES && start[-1] != ':' && start[-1] != '|')
        start--;
    return start;
}

anima_bone_label anima_bone_label_of(const char *name)
{
    name_reading reading = {.label.number = -1};
    for (const char *at = own_part_of(name); *at;) {
        if (anima_is_upper(*at) || anima_is_lower(*at))
            at = read_word(&reading, at);
        else if (anima_is_digit(*at))
            at = read_number(&reading.label, at, at > name && at[-1] == '.');
        else
            at++;
    }
    return finish(&reading);
}

#include "tests/support/fixtures.h"

#include "tests/support/quotes.h"

#include <stdio.h>
#include <string.h>

const char *const fixture_names[FIXTURE_KINDS] = {"flat", "solid"};

/* JSON is written with ' in place of ". */
#define PARAM(id) "{'Id':'" id "','Minimum':-10,'Maximum':10,'Default':1}"
#define STANDARD "{'Id':'ParamAngleX'},{'Id':'ParamEyeLOpen'},{'Id':'ParamMouthOpenY'}"
#define DIAL "{'Id':'Dial','Minimum':0,'Maximum':3,'Repeat':true}"
#define MOTION(name) "'" name "':[{'File':'" name ".motion3.json'}]"
#define MOOD(name) "{'Name':'" name "','File':'" name ".exp3.json'}"
#define MODEL3(params, parts, motions, moods)                                                      \
    "{'Parameters':[" params "],'Parts':[" parts "],'Groups':[{'Name':'EyeBlink','Ids':"           \
    "['ParamEyeLOpen']},{'Name':'LipSync','Ids':['ParamMouthOpenY']}],'FileReferences':{"          \
    "'Physics':'m.physics3.json','Pose':'m.pose3.json','Expressions':[" moods "],'Motions':{"      \
    "'Idle':[{'File':'One.motion3.json'},{'File':'Two.motion3.json'}]," motions "}}}"

/* clang-format off */
static const char *const model3[FIXTURE_VERSIONS] = {
    MODEL3(PARAM("A") "," PARAM("B") "," PARAM("C") "," PARAM("Hair") "," DIAL "," STANDARD,
           "{'Id':'P'},{'Id':'Q'}",
           MOTION("One") "," MOTION("Two") "," MOTION("Three"), MOOD("glad") "," MOOD("grim")),
    MODEL3(STANDARD "," PARAM("Hair") "," DIAL "," PARAM("C") "," PARAM("B") "," PARAM("A"),
           "{'Id':'Q'},{'Id':'P'}",
           MOTION("Three") "," MOTION("Two") "," MOTION("One"), MOOD("grim") "," MOOD("glad")),
    MODEL3(PARAM("B") "," STANDARD "," PARAM("A") "," PARAM("Hair") "," DIAL,
           "{'Id':'P'},{'Id':'Q'}", MOTION("Two") "," MOTION("One"), MOOD("glad")),
};

#define CURVE(target, id, segments) "{'Target':'" target "','Id':'" id "','Segments':[" segments "]}"
#define LINK "{'Mobility':0.4,'Delay':0.9,'Acceleration':3,'Radius':5}"
#define RANGE "{'Minimum':-10,'Default':0,'Maximum':10}"

/* The last two are not in the reduced version. */
static const char *const live2d_files[][2] = {
    {"One.motion3.json",
     "{'Meta':{'Duration':0.7,'Fps':30,'FadeInTime':0.2,'FadeOutTime':0.3},'Curves':["
     CURVE("Parameter", "A", "0,0,1,0.1,14,0.5,-14,0.7,3") ","
     CURVE("Parameter", "Dial", "0,0,0,0.7,8") ","
     CURVE("Model", "grip", "0,0,0,0.31,1,0,0.7,0") "],'UserData':[{'Time':0.25,'Value':'hi'}]}"},
    {"Two.motion3.json",
     "{'Meta':{'Duration':1.1,'FadeInTime':0,'FadeOutTime':0.1},'Curves':["
     "{'Target':'Parameter','Id':'B','FadeInTime':0.4,'Segments':[0,2,2,0.5,-3,3,1.1,4]},"
     CURVE("Parameter", "C", "0,-5,0,1.1,5") ","
     CURVE("Model", "EyeBlink", "0,1,0,0.5,0,0,1.1,1") ","
     CURVE("PartOpacity", "P", "0,0") "," CURVE("PartOpacity", "Q", "0,1") "]}"},
    {"glad.exp3.json",
     "{'FadeInTime':0.3,'Parameters':[{'Id':'A','Value':2},{'Id':'C','Value':3,'Blend':'Multiply'}]}"},
    {"m.pose3.json", "{'Groups':[[{'Id':'P'},{'Id':'Q'}]]}"},
    {"m.physics3.json",
     "{'Meta':{'Fps':25},'PhysicsSettings':[{'Id':'hair','Input':["
     "{'Source':{'Id':'A'},'Type':'X','Weight':70},{'Source':{'Id':'B'},'Type':'X','Weight':30}],"
     "'Output':[{'Destination':{'Id':'Hair'},'Type':'Angle','VertexIndex':1,'Scale':8,"
     "'Weight':100}],'Vertices':[" LINK "," LINK "],"
     "'Normalization':{'Position':" RANGE ",'Angle':" RANGE "}}]}"},
    {"Three.motion3.json",
     "{'Meta':{'Duration':0.3},'Curves':[" CURVE("Parameter", "A", "0,-8,0,0.3,8") ","
     CURVE("Model", "grip", "0,1") "," CURVE("Model", "Opacity", "0,1,0,0.3,0.5") "]}"},
    {"grim.exp3.json", "{'FadeOutTime':0.2,'Parameters':[{'Id':'B','Value':-4,'Blend':'Overwrite'}]}"},
};

/* Two times, two rotations, two translations, then A, B and C twice, and C, B and A twice. */
static const float key_data[] = {
    0, 0.83F,  0, 0, 0, 1, 0, 0.6F, 0, 0.8F,  1, 0, 0, 0, 2, 1,
    0, 1, 0.5F, 1, 0, 0.25F,  0.5F, 1, 0, 0.25F, 0, 1,
};

#define ACCESSOR(offset, count, type) \
    "{'bufferView':0,'componentType':5126,'byteOffset':" #offset ",'count':" #count ",'type':'" type "'}"
#define CHANNEL(sampler, node, path) "{'sampler':" #sampler ",'target':{'node':" #node ",'path':'" path "'}}"
#define CLIP(name, channels) "{'name':'" name "','channels':[" channels "],'samplers':[" \
    "{'input':0,'output':1},{'input':0,'output':2},{'input':0,'output':3},{'input':0,'output':0}]}"
#define ONE(root, hand) CLIP("One", CHANNEL(0, root, "rotation") ",{'sampler':3,'target':{'path':" \
    "'pointer','extensions':{'KHR_animation_pointer':{'pointer':'/nodes/" #hand "/extras/grip'}}}}")
#define TWO(root, hand) CLIP("Two", CHANNEL(1, hand, "translation") "," CHANNEL(2, root, "weights"))
#define THREE(root, foot) CLIP("Three", CHANNEL(0, foot, "rotation") "," CHANNEL(1, root, "translation"))
#define ROOT(children) "{'name':'root','mesh':0,'children':[" children "]}"
#define HAND "{'name':'hand','translation':[1,0,0],'extras':{'grip':0}}"
#define FOOT "{'name':'foot','translation':[0,-1,0]}"
#define GLTF(nodes, shapes, targets, weights, clips) \
    "{'asset':{'version':'2.0'},'buffers':[{'uri':'m.bin','byteLength':112}]," \
    "'bufferViews':[{'buffer':0,'byteLength':112}],'accessors':[" ACCESSOR(0, 2, "SCALAR") "," \
    ACCESSOR(8, 2, "VEC4") "," ACCESSOR(40, 2, "VEC3") "," weights "],'nodes':[" nodes "]," \
    "'meshes':[{'extras':{'targetNames':[" shapes "]},'primitives':[{'attributes':{},'targets':[" \
    targets "]}]}],'animations':[" clips "]}"

static const char *const gltf[FIXTURE_VERSIONS] = {
    GLTF(ROOT("1,2") "," HAND "," FOOT, "'A','B','C'", "{},{},{}", ACCESSOR(64, 6, "SCALAR"),
         ONE(0, 1) "," TWO(0, 1) "," THREE(0, 2)),
    GLTF(FOOT "," HAND "," ROOT("0,1"), "'C','B','A'", "{},{},{}", ACCESSOR(88, 6, "SCALAR"),
         THREE(2, 0) "," ONE(2, 1) "," TWO(2, 1)),
    GLTF(HAND "," ROOT("0"), "'B','A'", "{},{}", ACCESSOR(64, 4, "SCALAR"), TWO(1, 0) "," ONE(1, 0)),
};
/* clang-format on */

enum { MOST_FILES = 8, FILE_BYTES = 4096 };

typedef struct {
    anima_memory_file files[MOST_FILES];
    char texts[MOST_FILES][FILE_BYTES];
    size_t count;
} folder;

static void add_json(folder *f, const char *path, const char *json)
{
    char *text = f->texts[f->count];
    (void)snprintf(text, FILE_BYTES, "%s", json);
    double_the_quotes(text);
    f->files[f->count++] = (anima_memory_file){path, (const unsigned char *)text, strlen(text)};
}

anima_status fixture_load(fixture_kind kind, fixture_version version, anima_model **model,
                          anima_error *err)
{
    folder f = {0};
    if (kind == FIXTURE_FLAT) {
        add_json(&f, "m.model3.json", model3[version]);
        size_t count = ANIMA_COUNT(live2d_files) - (version == FIXTURE_REDUCED ? 2 : 0);
        for (size_t i = 0; i < count; i++)
            add_json(&f, live2d_files[i][0], live2d_files[i][1]);
    } else {
        add_json(&f, "m.gltf", gltf[version]);
        f.files[f.count++] =
            (anima_memory_file){"m.bin", (const unsigned char *)key_data, sizeof key_data};
    }
    anima_files files = {.memory = f.files, .memory_count = f.count};
    return anima_import_model(&files, f.files[0].path, fixture_names[kind], model, err);
}

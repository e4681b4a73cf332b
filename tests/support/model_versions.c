#include "tests/support/model_versions.h"

#include "protocol/json_out.h"

/* JSON is written with ' in place of ". Text after <12 and before > is left out of versions 1 and
 * 2, for instance. */
/* clang-format off */
#define PARAM(id) "{'Id':'" id "','Minimum':-10,'Maximum':10,'Default':1}"
#define NARROWED(id) "{'Id':'" id "','Minimum':-1<123e1>,'Maximum':1<123e1>,'Default':1}"
#define MOTION(name) "{'File':'" name ".motion3.json'}"
#define MOOD(name) "{'Name':'" name "','File':'" name ".exp3.json'}"
#define CURVE(target, id, segments) "{'Target':'" target "','Id':'" id "','Segments':[" segments "]}"
#define LINK "{'Mobility':0.4,'Delay':0.9,'Acceleration':3,'Radius':5}"
#define RANGE "{'Minimum':-10,'Default':0,'Maximum':10}"
#define PENDULUM(id)                                                                               \
    "{'Id':'" id "','Input':[{'Source':{'Id':'A'},'Type':'X','Weight':70}],'Output':[{"            \
    "'Destination':{'Id':'Hair'},'Type':'Angle','VertexIndex':1,'Scale':8,'Weight':100}],"         \
    "'Vertices':[" LINK "," LINK "],'Normalization':{'Position':" RANGE ",'Angle':" RANGE "}}"
#define HOTKEY(id, action, file, rest)                                                             \
    "{'HotkeyID':'" id "','Name':'" id "','Action':'" action "','File':'" file "'" rest "}"

static const char *const flat[][2] = {
    {"m.model3.json",
     "{'Parameters':[<13" PARAM("C") ",><12" PARAM("D") ",>" PARAM("A") "," PARAM("B") ","
     PARAM("E") "," NARROWED("F") "," PARAM("Hair") "],'Parts':[<23{'Id':'Q'},>{'Id':'P'}],'FileReferences':{"
     "'Physics':'m.physics3.json','Expressions':[<12" MOOD("grim") ",><23" MOOD("shy") ",>"
     MOOD("glad") "],'Motions':{<2'Idle':[" MOTION("One") "],><23'Two':[" MOTION("Two") "],>"
     "<12'Three':[" MOTION("Three") "],>'One':[" MOTION("One") "],"
     "'Any':[" MOTION("One") "<12," MOTION("Three") ">]}}}"},
    {"m.vtube.json",
     "{'Version':1,'FileReferences':{'Model':'m.model3.json'},'PhysicsSettings':{<1'Use':false>},"
     "'SavedActiveExpressions':['grim.exp3.json'],<2'SavedModelPosition':{'Position':{'x':9,'y':4},"
     "'Rotation':{'z':0,'w':1},'Scale':{'x':2}},>'Hotkeys':["
     HOTKEY("hold", "TriggerAnimation", "Two.motion3.json", ",'StopsOnLastFrame':true") ","
     HOTKEY("once", "TriggerAnimation", "One.motion3.json", "") ","
     HOTKEY("idle", "ChangeIdleAnimation", "One.motion3.json", "") ","
     HOTKEY("glad", "ToggleExpression", "glad.exp3.json", "") ","
     HOTKEY("clear", "RemoveAllExpressions", "", "") "]}"},
    {"m.physics3.json", "{'PhysicsSettings':[<13" PENDULUM("tail") ",>" PENDULUM("hair") "]}"},
    {"One.motion3.json",
     "{'Meta':{'Duration':0.7071,'FadeInTime':0.2,'FadeOutTime':0.3},'Curves':["
     CURVE("Parameter", "A", "0,0,0,0.3,9,0,0.7071,0") "]}"},
    {"Two.motion3.json",
     "<23{'Meta':{'Duration':1.0986,'FadeInTime':0,'FadeOutTime':0.1},'Curves':["
     CURVE("Parameter", "B", "0,2,0,0.5,-3,0,1.0986,2") ","
     CURVE("Parameter", "C", "0,-5,0,0.8,5,0,1.0986,-5") "]}>"},
    {"Three.motion3.json",
     "<12{'Meta':{'Duration':0.4343},'Curves':[" CURVE("Parameter", "A", "0,-8,0,0.2,8,0,0.4343,-8") ","
     CURVE("Model", "grip", "0,0,0,0.3,1,0,0.4343,0") "]}>"},
    {"glad.exp3.json", "{'FadeInTime':0.3,'Parameters':[{'Id':'E','Value':2}]}"},
    {"grim.exp3.json", "<12{'Parameters':[{'Id':'E','Value':-4,'Blend':'Overwrite'}]}>"},
    {"shy.exp3.json", "<23{'FadeOutTime':0.2,'Parameters':[{'Id':'E','Value':0.5,'Blend':'Multiply'}]}>"},
};

#define FACE(name, weights) "{'name':'" name "','mesh':0,'weights':[" weights "]}"

static const char *const shapes[][2] = {
    {"m.gltf",
     "{'asset':{'version':'2.0'},'nodes':[" FACE("hand", "0,0") "," FACE("foot", "0<1.5>,0")
     "<12," FACE("tail", "0.25,0.5") ">],'meshes':[{'extras':{'targetNames':['D','E']},"
     "'primitives':[{'attributes':{},'targets':[{},{}]}]}]}"},
};

#define BONE(name, node) "'" name "':{'node':" #node "}"

static const char *const limbs[][2] = {
    {"m.gltf",
     "{'asset':{'version':'2.0'},'nodes':[{'name':'hips','children':[1,4]},"
     "{'translation':[0.2,0.5,0],'children':[2]},{'translation':[0.3,0,0],'children':[3]},"
     "{'name':'hand','translation':[0.2,0,0]},{'children':[5]},"
     "{'translation':[0,-0.4,0],'children':[6]},{'name':'foot','translation':[0,-0.4,0]}],"
     "'extensions':{'VRMC_vrm':{'specVersion':'1.0','humanoid':{'humanBones':{"
     BONE("leftUpperArm", 1) ",<13" BONE("leftLowerArm", 2) ",>" BONE("leftHand", 3) ","
     BONE("rightUpperLeg", 4) "," BONE("rightLowerLeg", 5) ",<23" BONE("rightFoot", 6) ",>"
     BONE("hips", 0) "}}}}}"},
};
/* clang-format on */

static void write_version(const char *source, unsigned version, anima_out *out)
{
    bool left_out = false;
    for (; *source; source++) {
        if (*source == '<') {
            while (source[1] >= '0' && source[1] <= '9')
                left_out |= (unsigned)(*++source - '0') == version;
        } else if (*source == '>') {
            left_out = false;
        } else if (!left_out) {
            anima_out_raw(out, *source == '\'' ? "\"" : source, 1);
        }
    }
}

static anima_status load(const char *name, const char *const (*sources)[2], size_t count,
                         unsigned version, anima_model **model, anima_error *err)
{
    anima_out texts[ANIMA_COUNT(flat)] = {0};
    anima_memory_file present[ANIMA_COUNT(flat)];
    anima_files files = {.memory = present};
    for (size_t i = 0; i < count; i++) {
        write_version(sources[i][1], version, &texts[i]);
        if (texts[i].size > 0)
            present[files.memory_count++] = (anima_memory_file){
                sources[i][0], (const unsigned char *)texts[i].bytes, texts[i].size};
    }
    anima_status status = anima_import_model(&files, sources[0][0], name, model, err);
    for (size_t i = 0; i < count; i++)
        anima_out_free(&texts[i]);
    return status;
}

anima_status model_version_load_flat(unsigned version, anima_model **model, anima_error *err)
{
    return load("flat", flat, ANIMA_COUNT(flat), version, model, err);
}

anima_status model_version_load_shapes(unsigned version, anima_model **model, anima_error *err)
{
    return load("shapes", shapes, ANIMA_COUNT(shapes), version, model, err);
}

anima_status model_version_load_limbs(unsigned version, anima_model **model, anima_error *err)
{
    return load("limbs", limbs, ANIMA_COUNT(limbs), version, model, err);
}

// Skeletons as each family of tools names and arranges them.
//
// A skeleton is text: `a>b` makes b a child of a, `a(b,c)` gives a two children, and `name=bone`
// says which bone a joint is. In a limb, `=Hand` means the hand of that limb's side.
import { Gltf } from './gltf.mjs';

// Where the bones of the middle and the left side stand, in metres.
export const STANDING = {
  hips: [0, 1, 0], spine: [0, 1.1, 0], chest: [0, 1.2, 0], upperChest: [0, 1.3, 0],
  neck: [0, 1.5, 0], head: [0, 1.6, 0], Shoulder: [0.05, 1.4, 0], UpperArm: [0.2, 1.4, 0],
  LowerArm: [0.45, 1.4, 0], Hand: [0.7, 1.4, 0], UpperLeg: [0.1, 0.95, 0], LowerLeg: [0.1, 0.5, 0],
  Foot: [0.1, 0.1, 0], Toes: [0.1, 0, 0.15],
};

function placeOf(bone, places) {
  const place = places[bone?.replace(/^(left|right)/, '')];
  return place && bone.startsWith('right') ? [-place[0], place[1], place[2]] : place;
}

/** Gives the `file`, and `bones` from each bone to its node. `rename` also gets the node's index. */
export function skeleton(text, { rename = (name) => name, places = STANDING, file = new Gltf() } = {}) {
  const bones = {};
  const parents = [{ children: file.json.scenes[0].nodes, place: [0, 0, 0] }];
  let parent = parents[0];
  let last;
  for (const token of text.split(/([>(),])/).map((part) => part.trim()).filter(Boolean)) {
    if (token === '(') parents.push(last);
    if (token === ')') parents.pop();
    if ('>(),'.includes(token)) {
      parent = token === '>' ? last : parents.at(-1);
      continue;
    }
    const [name, bone] = token.split('=');
    const place = placeOf(bone, places) ?? parent.place;
    const translation = place.map((n, axis) => n - parent.place[axis]);
    last = { children: [], place };
    const node = file.add('nodes', { name: rename(name, file.json.nodes.length), translation, children: last.children });
    parent.children.push(node);
    if (bone) bones[bone] = node;
  }
  return { file, bones };
}

/** Both sides of a limb, in which `$` stands for one of the two words. */
function both([left, right], text) {
  const side = (word, bone) => text.replaceAll('$', word).replace(/=(?=[A-Z])/g, `=${bone}`);
  return `${side(left, 'left')},${side(right, 'right')}`;
}

/** A hand's fingers. `chain` gives the names of one finger's three joints, with any others as text. */
function fingers(words, chain) {
  return words.map((word, f) => {
    const finger = ['Thumb', 'Index', 'Middle', 'Ring', 'Little'][f];
    const joints = f ? ['Proximal', 'Intermediate', 'Distal'] : ['Metacarpal', 'Proximal', 'Distal'];
    return chain(word, f, joints).replace(/=(\d)/g, (_, n) => `=${finger}${joints[n - 1]}`);
  }).join(',');
}

const WORD = ['Left', 'Right'];
const CAPITAL = ['L', 'R'];
const SMALL = ['l', 'r'];
const FINGERS = ['Thumb', 'Index', 'Middle', 'Ring', 'Pinky'];
const SMALL_FINGERS = FINGERS.map((word) => word.toLowerCase());
const MID_FINGERS = FINGERS.map((word) => word.replace('Middle', 'Mid'));

export const MIXAMO = `Hips=hips(
  Spine=spine>Spine1=chest>Spine2=upperChest(
    Neck=neck>Head=head(HeadTop_End,${both(WORD, '$Eye=Eye')}),
    ${both(WORD, `$Shoulder=Shoulder>$Arm=UpperArm>$ForeArm=LowerArm>$Hand=Hand(
      ${fingers(FINGERS, (f) => `$Hand${f}1=1>$Hand${f}2=2>$Hand${f}3=3>$Hand${f}4`)})`)}),
  ${both(WORD, '$UpLeg=UpperLeg>$Leg=LowerLeg>$Foot=Foot>$ToeBase=Toes>$Toe_End')})`;

function unreal(spine, neck, palm) {
  const finger = (f, i) => `${i ? palm(f) : ''}${f}_01_$=1(${f}_01_half_$,${f}_02_$=2>${f}_03_$=3)`;
  return `root(
    ik_foot_root(ik_foot_l,ik_foot_r),ik_hand_root>ik_hand_gun(ik_hand_l,ik_hand_r),
    pelvis=hips(
      ${spine}(
        ${both(SMALL, `clavicle_$=Shoulder(clavicle_out_$,upperarm_$=UpperArm(
          upperarm_twist_01_$>upperarm_bicep_$,
          lowerarm_$=LowerArm(lowerarm_twist_01_$,hand_$=Hand(wrist_inner_$,${fingers(SMALL_FINGERS, finger)}))))`)},
        ${neck}>head=head),
      ${both(SMALL, `thigh_$=UpperLeg(thigh_twist_01_$,calf_$=LowerLeg(
        calf_twist_01_$,calf_knee_$,foot_$=Foot(ankle_fwd_$,ball_$=Toes)))`)}))`;
}

const RIGIFY_FINGERS = ['thumb', 'f_index', 'f_middle', 'f_ring', 'f_pinky'];
const rigifyFingers = (p, palm) =>
  fingers(RIGIFY_FINGERS, (f, i) => `${palm(i)}${p}${f}.01.$=1>${p}${f}.02.$=2>${p}${f}.03.$=3`);
const DEF_SPINE = 'DEF-spine.001=spine>DEF-spine.002=chest>DEF-spine.003=upperChest';
const DEF_NECK = 'DEF-spine.004=neck>DEF-spine.005>DEF-spine.006=head';
const DEF_ARM = 'DEF-upper_arm.$=UpperArm>DEF-upper_arm.$.001>DEF-forearm.$=LowerArm>DEF-forearm.$.001>DEF-hand.$=Hand';
const DEF_LEG = 'DEF-thigh.$=UpperLeg>DEF-thigh.$.001>DEF-shin.$=LowerLeg>DEF-shin.$.001>DEF-foot.$=Foot>DEF-toe.$=Toes';

export const FAMILIES = {
  Mixamo: MIXAMO,
  'Unreal 4': unreal('spine_01=spine>spine_02=chest>spine_03=upperChest', 'neck_01=neck', () => ''),
  'Unreal 5': unreal('spine_01=spine>spine_02>spine_03=chest>spine_04>spine_05=upperChest',
    'neck_01=neck>neck_02', (f) => `${f}_metacarpal_$>`),
  "Rigify's metarig": `metarig>spine=hips(
    spine.001=spine>spine.002=chest>spine.003=upperChest(
      spine.004=neck>spine.005>spine.006=head>face(nose,${both(CAPITAL, 'lid.T.$,eye.$=Eye')}),
      ${both(CAPITAL, `breast.$,shoulder.$=Shoulder>upper_arm.$=UpperArm>forearm.$=LowerArm>hand.$=Hand(
        ${rigifyFingers('', (i) => `palm.0${i}.$>`)})`)}),
    ${both(CAPITAL, 'pelvis.$,thigh.$=UpperLeg>shin.$=LowerLeg>foot.$=Foot(heel.02.$,toe.$=Toes)')})`,
  'Rigify in one hierarchy': `rig>DEF-spine=hips(
    ${DEF_SPINE}(${DEF_NECK},${both(CAPITAL, `DEF-shoulder.$=Shoulder>${DEF_ARM}(${rigifyFingers('DEF-', (i) => `DEF-palm.0${i}.$>`)})`)}),
    ${both(CAPITAL, `DEF-pelvis.$,${DEF_LEG}`)})`,
  "Rigify's deform bones alone": `rig(
    ${both(CAPITAL, `DEF-pelvis.$,${DEF_LEG},DEF-shoulder.$=Shoulder,${DEF_ARM},${rigifyFingers('DEF-', () => '')}`)},
    DEF-spine=hips>${DEF_SPINE}>${DEF_NECK})`,
  'Rigify with its controls': `rig>root(
    DEF-spine=hips>${DEF_SPINE}>${DEF_NECK},
    ${both(CAPITAL, 'MCH-hand_ik.parent.$>hand_ik.$,MCH-foot_ik.parent.$>foot_ik.$>toe.$')},
    MCH-torso.parent>torso(
      hips,chest,
      MCH-spine.001>spine_fk.001>tweak_spine>ORG-spine(${both(CAPITAL, `DEF-pelvis.$,${DEF_LEG},
        ORG-thigh.$>ORG-shin.$>ORG-foot.$,thigh_parent.$,thigh_fk.$>shin_fk.$>foot_fk.$`)}),
      MCH-spine.002>spine_fk.002>spine_fk.003(
        MCH-ROT-neck>neck>MCH-ROT-head>head>ORG-spine.006,
        tweak_spine.003>ORG-spine.003(${both(CAPITAL, `shoulder.$>ORG-shoulder.$(
          DEF-shoulder.$=Shoulder,${DEF_ARM},
          ORG-upper_arm.$>ORG-forearm.$>ORG-hand.$(${rigifyFingers('DEF-', (i) => `ORG-palm.0${i}.$>`)}))`)}))))`,
  VRoid: `Root>J_Bip_C_Hips=hips(
    J_Bip_C_Spine=spine>J_Bip_C_Chest=chest>J_Bip_C_UpperChest=upperChest(
      J_Sec_L_Bust1,
      J_Bip_C_Neck=neck>J_Bip_C_Head=head(J_Sec_Hair1_01,${both(CAPITAL, 'J_Adj_$_FaceEyeSet,J_Adj_$_FaceEye=Eye')}),
      ${both(CAPITAL, `J_Bip_$_Shoulder=Shoulder>J_Bip_$_UpperArm=UpperArm(J_Sec_$_TopsUpperArmInside,
        J_Bip_$_LowerArm=LowerArm>J_Bip_$_Hand=Hand(${fingers([...FINGERS.slice(0, 4), 'Little'],
          (f) => `J_Bip_$_${f}1=1>J_Bip_$_${f}2=2>J_Bip_$_${f}3=3>J_Bip_$_${f}3_end`)}))`)}),
    ${both(CAPITAL, 'J_Bip_$_UpperLeg=UpperLeg(J_Sec_$_SkirtBack0,J_Bip_$_LowerLeg=LowerLeg>J_Bip_$_Foot=Foot>J_Bip_$_ToeBase=Toes)')})`,
  'Character Creator': `BoneRoot>Hip=hips(
    Pelvis(${both(CAPITAL, `$_Thigh=UpperLeg($_ThighTwist01>$_ThighTwist02,$_Calf=LowerLeg(
      $_KneeShareBone,$_Foot=Foot($_ToeBaseShareBone,$_ToeBase=Toes($_PinkyToe1,$_BigToe1))))`)}),
    Waist=spine>Spine01=chest>Spine02=upperChest(
      NeckTwist01=neck>NeckTwist02>Head=head>FacialBone(UpperJaw,JawRoot=jaw>Tongue01,${both(CAPITAL, '$_Eye=Eye')}),
      ${both(CAPITAL, `$_RibsTwist>$_Breast,$_Clavicle=Shoulder>$_Upperarm=UpperArm($_UpperarmTwist01,
        $_Forearm=LowerArm($_ElbowShareBone,$_Hand=Hand(${fingers(MID_FINGERS, (f) => `$_${f}1=1>$_${f}2=2>$_${f}3=3`)})))`)}))`
    .replace(/(?<=^|[>(,]\s*)(?=\w)/g, 'CC_Base_'),
  Godot: `Root>Hips=hips(
    Spine=spine>Chest=chest>UpperChest=upperChest(
      Neck=neck>Head=head(Jaw=jaw,${both(WORD, '$Eye=Eye')}),
      ${both(WORD, `$Shoulder=Shoulder>$UpperArm=UpperArm>$LowerArm=LowerArm>$Hand=Hand(
        ${fingers([...FINGERS.slice(0, 4), 'Little'], (f, i, joints) => joints.map((joint, n) => `$${f}${joint}=${n + 1}`).join('>'))})`)}),
    ${both(WORD, '$UpperLeg=UpperLeg>$LowerLeg=LowerLeg>$Foot=Foot>$Toes=Toes')})`,
  KayKit: `Rig(Knight_ArmLeft,Knight_Head,Knight_LegLeft,root(
    ${both(SMALL, 'kneeIK.$,control-toe-roll.$>control-foot-roll.$>IK-foot.$,elbowIK.$,handIK.$')},
    hips=hips(
      spine=spine>chest=chest(${both(SMALL, 'upperarm.$=UpperArm>lowerarm.$=LowerArm>wrist.$=Hand>hand.$>handslot.$')},head=head),
      ${both(SMALL, 'upperleg.$=UpperLeg>lowerleg.$=LowerLeg>foot.$=Foot>toes.$=Toes')})))`,
  // The thighs hang from the first spine joint, so turning that one would move the feet.
  Biped: `Bip01(Bip01 Footsteps,Bip01 Pelvis=hips>Bip01 Spine(
    ${both(CAPITAL, 'Bip01 $ Thigh=UpperLeg>Bip01 $ Calf=LowerLeg>Bip01 $ Foot=Foot>Bip01 $ Toe0=Toes>Bip01 $ Toe0Nub')},
    Bip01 Spine1=spine>Bip01 Spine2=chest>Bip01 Neck=neck(
      Bip01 Head=head>Bip01 HeadNub,
      ${both(CAPITAL, `Bip01 $ Clavicle=Shoulder>Bip01 $ UpperArm=UpperArm>Bip01 $ Forearm=LowerArm>Bip01 $ Hand=Hand(
        ${fingers([0, 1, 2, 3, 4], (f) => `Bip01 $ Finger${f}=1>Bip01 $ Finger${f}1=2>Bip01 $ Finger${f}2=3`)})`)})))`,
  Daz: `Genesis8Female>hip=hips(
    pelvis(${both(SMALL, '$ThighBend=UpperLeg>$ThighTwist>$Shin=LowerLeg>$Foot=Foot($Metatarsals,$Toe=Toes>$BigToe)')}),
    abdomenLower=spine>abdomenUpper>chestLower=chest>chestUpper=upperChest(
      ${both(SMALL, `$Collar=Shoulder>$ShldrBend=UpperArm>$ShldrTwist>$ForearmBend=LowerArm>$ForearmTwist>$Hand=Hand(
        ${fingers(MID_FINGERS, (f, i) => `${i ? `$Carpal${i}>` : ''}$${f}1=1>$${f}2=2>$${f}3=3`)})`)},
      neckLower=neck>neckUpper>head=head(lowerJaw=jaw,${both(SMALL, '$EyelidUpper,$Eye=Eye')})))`,
  'Auto-Rig Pro': `root>root.x=hips(
    ${both(SMALL, 'thigh_stretch.$=UpperLeg(thigh_twist.$,leg_stretch.$=LowerLeg(leg_twist.$,foot.$=Foot>toes_01.$=Toes))')},
    spine_01.x=spine>spine_02.x=chest(
      neck.x=neck>head.x=head,
      ${both(SMALL, `shoulder.$=Shoulder>arm_stretch.$=UpperArm(arm_twist.$,forearm_stretch.$=LowerArm>hand.$=Hand(
        ${fingers(SMALL_FINGERS, (f, i) => `${i ? `c_${f}1_base.$>` : ''}c_${f}1.$=1>c_${f}2.$=2>c_${f}3.$=3`)}))`)}))`,
  Synty: `Root>Hips=hips(
    Spine_01=spine>Spine_02=chest>Spine_03=upperChest(
      Neck=neck>Head=head(Eyes,Eyebrows),
      ${both(CAPITAL, `Clavicle_$=Shoulder>Shoulder_$=UpperArm>Elbow_$=LowerArm>Hand_$=Hand(
        ${fingers(['Thumb', 'IndexFinger', 'Finger'], (f, i) => `${f}_01=1>${f}_02=2>${f}_03=3${i ? `>${f}_04` : ''}`)})`)}),
    ${both(CAPITAL, 'UpperLeg_$=UpperLeg>LowerLeg_$=LowerLeg>Ankle_$=Foot>Ball_$=Toes>Toes_$')})`,
  SMPL: `pelvis=hips(
    ${both(['left', 'right'], '$_hip=UpperLeg>$_knee=LowerLeg>$_ankle=Foot>$_foot=Toes')},
    spine1=spine>spine2=chest>spine3=upperChest(neck=neck>head=head,
      ${both(['left', 'right'], '$_collar=Shoulder>$_shoulder=UpperArm>$_elbow=LowerArm>$_wrist=Hand>$_hand')}))`,
  'motion capture in small letters': `root=hips(
    ${both(SMALL, '$hipjoint>$femur=UpperLeg>$tibia=LowerLeg>$foot=Foot>$toes=Toes')},
    lowerback=spine>upperback=chest>thorax=upperChest(lowerneck=neck>upperneck>head=head,
      ${both(SMALL, '$clavicle=Shoulder>$humerus=UpperArm>$radius=LowerArm>$wrist=Hand>$hand')}))`,
  'numbered joints': `torso_joint_1=hips(
    torso_joint_2=spine>torso_joint_3=chest(neck_joint_1=neck>neck_joint_2=head,
      ${both(CAPITAL, 'arm_joint_$__4_=UpperArm>arm_joint_$__3_=LowerArm>arm_joint_$__2_=Hand')}),
    ${both(CAPITAL, 'leg_joint_$_1=UpperLeg>leg_joint_$_2=LowerLeg>leg_joint_$_3=Foot>leg_joint_$_5=Toes')})`,
};

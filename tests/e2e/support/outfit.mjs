// Commands that leave something in every section of an avatar's document.
import { STILL } from './animation.mjs';
import { linearMotion } from './files.mjs';

const point = (motion, position) => ({ motion, position });

export function outfit(avatar) {
  const keys = [
    { time: 0, value: 0, interpolation: 'step' },
    { time: 0.5, value: 1 },
  ];
  return [
    ['avatar.spawn', { model: 'demo', seed: -5, ...STILL }],
    ['param.set', { values: { ParamAngleZ: 12.5 } }],
    ['store.save', { name: 'tilted', ids: ['ParamAngleZ'] }],
    ['param.set', { values: { ParamAngleZ: -7 }, duration: 0.1 }],
    ['motion.define', { name: 'turn', motion: linearMotion({ ParamAngleX: [[0, 0], [2, 20]] }) }],
    ['blend.define', { name: 'outer', points: [point('turn', 0)] }],
    ['blend.define', { name: 'inner', points: [point('turn', 0), point('Nod', 1)] }],
    ['blend.define', { name: 'outer', points: [point('inner', 0), point('Wave', 1)] }],
    ['blend.set', { name: 'inner', position: 0.25 }],
    ['channel.define', { channel: 'grip', motion: 'turn', keys, threshold: 0.25 }],
    ['layer.set', { layer: 1, weight: 0.5, mask: ['ParamAngleX'] }],
    ['layer.set', { layer: 2, weight: 0, idle: 'Nod' }],
    ['motion.play', { motion: 'turn', layer: 1, loop: true, speed: 0, time: 1, fade_in: 0.1 }],
    ['prop.add', { prop: 'cup', t: [1, 2, 3] }],
    ['expression.set', { expression: 'smile', weight: 0.5, fade: 0.1 }],
    ['expression.add', { expression: 'blush', group: 'cheeks', fade: 0.1 }],
    ['avatar.move', { x: 3, scale: 2, duration: 0.1 }],
    ['blink.set', { ids: ['ParamEyeLOpen'], value: 0.5 }],
    ['look.set', { terms: [{ id: 'ParamAngleY', x: 4 }] }],
    ['breath.set', { waves: [{ id: 'ParamBreath', amplitude: 1, period: 2 }] }],
    ['lipsync.set', { gain: 0.5, ids: ['ParamMouthOpenY'] }],
    ['physics.set', { wind: [1, 0] }],
    ['pose.set', { fade_in: 2 }],
  ].map(([method, params]) => ({ method, params: { avatar, ...params } }));
}

/** What a frame shows, without whose it is and when. */
export function poseOf({ params, parts, opacity, channels, props, place }) {
  return { params, parts, opacity, channels, props, place };
}

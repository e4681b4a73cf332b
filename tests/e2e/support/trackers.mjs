// Packets as each tracker sends them, and sockets on loopback to send and receive with.
import dgram from 'node:dgram';
import { once } from 'node:events';

/** A socket that keeps what it gets in `packets`, and closes when the test `t` ends. */
export async function udpSocket(t, port = 0) {
  const socket = dgram.createSocket('udp4');
  socket.bind(port, '127.0.0.1');
  await once(socket, 'listening');
  t?.after(() => socket.close());
  const packets = [];
  socket.on('message', (packet) => packets.push(packet));
  const send = (port, packet) => socket.send(packet, port, '127.0.0.1');
  return { port: socket.address().port, packets, send, socket };
}

function bytes(size, write) {
  const buffer = Buffer.alloc(size);
  write(buffer);
  return buffer;
}

const int32 = (value) => bytes(4, (b) => b.writeInt32BE(value));
const float32 = (value) => bytes(4, (b) => b.writeFloatBE(value));
const oscText = (text) => bytes((Buffer.byteLength(text) + 4) & ~3, (b) => b.write(text));

export function osc(address, types = '', ...values) {
  const write = { s: oscText, f: float32, i: int32 };
  const written = values.map((value, i) => write[types[i]](value));
  return Buffer.concat([oscText(address), oscText(`,${types}`), ...written]);
}

export function bundle(...elements) {
  const sized = elements.flatMap((element) => [int32(element.length), element]);
  return Buffer.concat([oscText('#bundle'), int32(0), int32(1), ...sized]);
}

/** A bundle whose time tag is `seconds` after a day in 2026. */
export function stampedBundle(seconds, ...elements) {
  const packet = bundle(...elements);
  packet.writeBigUInt64BE((4_000_000_000n << 32n) + BigInt(Math.round(seconds * 2 ** 32)), 8);
  return packet;
}

/** The messages of a packet, each as [address, ...values]. */
export function readOsc(packet) {
  let at = 0;
  const next = (size) => (at += size) - size;
  function text() {
    const read = packet.toString('utf8', at, packet.indexOf(0, at));
    next((Buffer.byteLength(read) + 4) & ~3);
    return read;
  }
  const address = text();
  const read = {
    s: text,
    f: () => packet.readFloatBE(next(4)),
    i: () => packet.readInt32BE(next(4)),
  };
  if (address !== '#bundle') return [[address, ...[...text().slice(1)].map((type) => read[type]())]];
  const messages = [];
  for (next(8); at < packet.length; ) {
    const size = read.i();
    messages.push(...readOsc(packet.subarray(next(size), at)));
  }
  return messages;
}

export const vmcWeight = (name, value) => osc('/VMC/Ext/Blend/Val', 'sf', name, value);
export const VMC_APPLY = osc('/VMC/Ext/Blend/Apply');
export const vmcBone = (name, turn, place = [0, 0, 0]) =>
  osc('/VMC/Ext/Bone/Pos', 'sfffffff', name, ...place, ...turn);

const eye = (side) =>
  ['Blink', 'LookDown', 'LookIn', 'LookOut', 'LookUp', 'Squint', 'Wide'].map((n) => `eye${n}${side}`);
const pairs = (names) => names.split(' ').flatMap((name) => [`${name}Left`, `${name}Right`]);

/** ARKit's 52, in Live Link's order. */
export const SHAPES = [
  ...eye('Left'),
  ...eye('Right'),
  'jawForward',
  ...pairs('jaw'),
  ...['jawOpen', 'mouthClose', 'mouthFunnel', 'mouthPucker'],
  ...pairs('mouth mouthSmile mouthFrown mouthDimple mouthStretch'),
  ...['mouthRollLower', 'mouthRollUpper', 'mouthShrugLower', 'mouthShrugUpper'],
  ...pairs('mouthPress mouthLowerDown mouthUpperUp browDown'),
  'browInnerUp',
  ...pairs('browOuterUp'),
  'cheekPuff',
  ...pairs('cheekSquint noseSneer'),
  'tongueOut',
];

/**
 * One frame of each protocol. `face` has ARKit's weights, `yaw` in degrees to the performer's left,
 * and `frame`, a count at 60 Hz.
 */
export const PACKETS = {
  vmc({ yaw = 0, frame = 0, ...face }) {
    const half = (yaw * Math.PI) / 360;
    return bundle(
      osc('/VMC/Ext/T', 'f', frame / 60),
      vmcBone('Head', [0, -Math.sin(half), 0, Math.cos(half)]),
      ...SHAPES.map((name) => vmcWeight(name, face[name] ?? 0)),
      VMC_APPLY,
    );
  },

  openseeface({ yaw = 0, frame = 0, jawOpen = 0, eyeBlinkLeft = 0, eyeBlinkRight = 0 }) {
    return bytes(1785, (record) => {
      record.writeDoubleLE(1.7e9 + frame / 60, 0);
      record[28] = 1;
      const floats = { 20: 1 - eyeBlinkRight, 24: 1 - eyeBlinkLeft, 1777: jawOpen };
      for (const [at, value] of Object.entries({ ...floats, 49: -180, 53: yaw, 57: 90 }))
        record.writeFloatLE(value, Number(at));
    });
  },

  ifacialmocap({ yaw = 0, frame = 0, ...face }) {
    const sided = (name) =>
      /^(jaw|mouth)(Left|Right)$/.test(name) ? name : name.replace(/(L)eft$|(R)ight$/, '_$1$2');
    const weights = SHAPES.map((name) => `${sided(name)}-${Math.round((face[name] ?? 0) * 100)}|`);
    const head = `=head#0,${yaw},0,0,0,${(frame % 1000) / 1e6}|`;
    return Buffer.from(`${weights.join('')}${head}rightEye#0,0,0|leftEye#0,0,0|`);
  },

  livelink({ yaw = 0, frame = 0, found = true, ...face }) {
    const sized = (text) => [int32(text.length), Buffer.from(text)];
    const angles = [(yaw * Math.PI) / 180, ...Array(8).fill(0)];
    const values = [...SHAPES.map((name) => face[name] ?? 0), ...angles].map(float32);
    return Buffer.concat([
      Buffer.of(6),
      ...sized('a-short-device-id'),
      ...sized('iPhone'),
      ...[int32(frame), float32(0), int32(60), int32(1)],
      ...(found ? [Buffer.of(61), ...values] : []),
    ]);
  },

  'vts-phone'({ yaw = 0, frame = 0, found = true, button = -1, ...face }) {
    const still = { x: 0, y: 0, z: 0 };
    const capital = (name) => name[0].toUpperCase() + name.slice(1);
    return Buffer.from(
      JSON.stringify({
        Timestamp: 1.7e12 + Math.round((frame * 1000) / 60),
        Hotkey: button,
        FaceFound: found,
        Rotation: { ...still, x: yaw },
        Position: still,
        EyeLeft: still,
        EyeRight: still,
        BlendShapes: SHAPES.map((name) => ({ k: capital(name), v: face[name] ?? 0 })),
      }),
    );
  },
};

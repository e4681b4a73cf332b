// Inputs: each tracker's packets, loss, bad packets, and the methods and config that add them.
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { animad, jsonLines, run } from './support/programs.mjs';
import { ANY_UDP_PORT, isNear, startTracked } from './support/tracked.mjs';
import { bundle, osc, PACKETS, stampedBundle, udpSocket, VMC_APPLY, vmcWeight } from './support/trackers.mjs';

const FACE = { yaw: 20, jawOpen: 0.6, eyeBlinkLeft: 1 };
const SHOWN = { ParamAngleX: 20, ParamMouthOpenY: 0.6, ParamEyeLOpen: 0, ParamEyeROpen: 1 };
const AT_REST = { ParamAngleX: 0, ParamMouthOpenY: 0, ParamEyeLOpen: 1 };

function largestStep(frames, id) {
  return Math.max(
    ...frames.slice(1).map(({ tick, params }, i) => {
      return Math.abs(params[id] - frames[i].params[id]) / (tick - frames[i].tick);
    }),
  );
}

describe('inputs', { concurrency: 4 }, () => {
  for (const [protocol, packet] of Object.entries(PACKETS)) {
    test(`${protocol} moves the avatar, and bad packets are only counted`, async (t) => {
      const { send, stream, shows, status } = await startTracked(t, protocol);
      const good = packet(FACE);
      const bad = [
        Buffer.alloc(0),
        good.subarray(0, 9),
        Buffer.concat([good, Buffer.alloc(20001, 'x')]),
        Buffer.from('{"FaceFound":"yes"}'),
        protocol === 'vmc' ? vmcWeight('A', NaN) : packet({ ...FACE, jawOpen: NaN }),
      ];
      bad.forEach(send);
      await until(async () => (await status()).packets === bad.length);
      const { dropped, face } = await status();
      assert.deepEqual({ dropped, face }, { dropped: bad.length, face: false });

      stream(FACE);
      await shows(SHOWN);
      assert.equal((await status()).dropped, bad.length);
    });

    if (protocol === 'ifacialmocap') continue; // its packets carry no time
    test(`${protocol} ignores late packets, but follows a sender that restarts`, async (t) => {
      const { send, shows, status, state } = await startTracked(t, protocol);
      send(packet({ yaw: 10, frame: 5000 }));
      for (const frame of [4998, 4999]) send(packet({ yaw: -25, frame }));
      await until(async () => (await status()).packets === 3);
      assert.equal((await status()).late, 2);
      assert.ok((await state()).params.ParamAngleX >= 0);

      let frame = 0;
      await until(async () => {
        send(packet({ yaw: -5, frame: frame++ }));
        return (await state()).params.ParamAngleX < -4.999;
      });
      await shows({ ParamAngleX: -5 });
    });
  }

  const stamped = (seconds, open) => stampedBundle(seconds, vmcWeight('A', open), VMC_APPLY);
  const phoneFrames = [0.9, 0.2].map((jawOpen) => PACKETS.ifacialmocap({ jawOpen }));
  const stragglers = {
    'a VMC bundle with an older time tag': ['vmc', stamped(5.02, 0.2), stamped(5.01, 0.9)],
    'a copy of an older iFacialMocap frame': ['ifacialmocap', ...phoneFrames, phoneFrames[0]],
  };
  for (const [name, [protocol, ...packets]] of Object.entries(stragglers))
    test(`${name} is ignored`, async (t) => {
      const { send, status, subscriber } = await startTracked(t, protocol);
      packets.forEach(send);
      const { tick } = await subscriber.event('input.lost');
      assert.equal((await status()).late, 1);
      const held = subscriber.frames.findLast((frame) => frame.tick < tick);
      assert.equal(held.params.ParamMouthOpenY, 0.2);
    });

  test('a VMC sender that goes on with no face or bones loses the face', async (t) => {
    const { stream, shows, subscriber } = await startTracked(t, 'vmc');
    stream(FACE);
    await shows(SHOWN);
    stream(bundle(osc('/VMC/Ext/OK', 'i', 1), osc('/VMC/Ext/T', 'f', 9000), VMC_APPLY));
    await subscriber.event('input.lost');
    await shows(AT_REST);
  });

  test('a repeated iFacialMocap frame is a lost face: the avatar eases out and back', async (t) => {
    const { stream, shows, subscriber, status } = await startTracked(t, 'ifacialmocap');
    stream(FACE);
    await shows(SHOWN);
    stream(PACKETS.ifacialmocap(FACE));
    const lost = await subscriber.event('input.lost', { avatar: 'a', input: 'face' });
    await shows(AT_REST);
    assert.equal((await status()).face, false);
    stream(FACE);
    await subscriber.until(({ event, tick }) => event === 'input.found' && tick > lost.tick);
    await shows(SHOWN);
    assert.ok(largestStep(subscriber.frames, 'ParamAngleX') < 2.5);
  });

  test('a face that is back elsewhere before the fade is over does not jump', async (t) => {
    const { stream, shows, subscriber } = await startTracked(t, 'livelink');
    stream({ yaw: 25 });
    await shows({ ParamAngleX: 25 });
    stream({ found: false });
    await subscriber.event('input.lost');
    stream({ yaw: -25 });
    await subscriber.until(({ params }) => params?.ParamAngleX === -25);
    assert.ok(largestStep(subscriber.frames, 'ParamAngleX') < 8);
  });

  test('bad and foreign VMC messages keep no face, and a new sender starts afresh', async (t) => {
    const { send, stream, shows, status, subscriber } = await startTracked(t, 'vmc');
    send(osc('/VMC/Ext/Root/Pos', 'sff', 'root', 0, 0));
    stream(FACE);
    await shows(SHOWN);
    assert.equal((await status()).dropped, 1);
    stream(bundle(vmcWeight('A', NaN), osc('/other')));
    await subscriber.event('input.lost');
    await shows(AT_REST);
    stream(bundle(vmcWeight('Joy', 1), VMC_APPLY));
    await shows({ ...AT_REST, ParamMouthForm: 1 });
  });

  const denials = {
    livelink: { found: false },
    'vts-phone': { ...FACE, found: false },
    vmc: bundle(osc('/VMC/Ext/OK', 'iiii', 1, 3, 0, 0), vmcWeight('A', 1), VMC_APPLY),
    openseeface: null,
  };
  for (const [protocol, denial] of Object.entries(denials))
    test(`${protocol} with no face gives the eyes back to automatic blinks`, async (t) => {
      const { daemon, stream, shows, subscriber } = await startTracked(t, protocol);
      stream(FACE);
      await shows(SHOWN);
      await daemon.call('blink.set', { avatar: 'a', auto: true, mean: 0.1, max_deviation: 0 });
      stream(denial);
      const { tick } = await subscriber.event('input.lost');
      await subscriber.until((frame) => frame.tick > tick && frame.params?.ParamEyeROpen === 0);
      await shows({ ParamAngleX: 0, ParamMouthOpenY: 0 });
    });

  test("liblo's oscsend: a message that lacks an argument is dropped, the next applies", async (t) => {
    const { port, status, subscriber } = await startTracked(t, 'vmc');
    const oscsend = (...args) =>
      assert.equal(run('oscsend', ['127.0.0.1', String(port), ...args]).status, 0);
    oscsend('/VMC/Ext/Blend/Val', 's', 'A');
    oscsend('/VMC/Ext/Blend/Val', 'si', 'A', '1');
    oscsend('/VMC/Ext/VRM', 'ss', 'absent.vrm', 'title');
    oscsend('/VMC/Ext/Blend/Val', 'sfs', 'a', '0.5', 'surplus');
    oscsend('/VMC/Ext/Blend/Apply');
    await subscriber.until(({ params }) => params?.ParamMouthOpenY === 0.5);
    await until(async () => (await status()).packets === 5);
    assert.equal((await status()).dropped, 2);
  });

  test('VMC weights wait for Apply', async (t) => {
    const { send, stream, shows, state, status } = await startTracked(t, 'vmc');
    send(bundle(vmcWeight('A', 0.2), VMC_APPLY));
    stream(vmcWeight('A', 0.9));
    await until(async () => (await status()).packets > 30);
    assert.ok((await state()).params.ParamMouthOpenY < 0.201);
    send(VMC_APPLY);
    await shows({ ParamMouthOpenY: 0.9 });
  });

  test('calibration, mirroring and mappings apply to a live input', async (t) => {
    const { daemon, stream, shows } = await startTracked(t, 'livelink');
    const name = 'face';
    await assert.rejects(daemon.call('input.calibrate', { name }), /sees no face/);
    stream({ yaw: 10, jawOpen: 0.2 });
    await shows({ ParamAngleX: 10 });
    await daemon.call('input.calibrate', { name });
    await shows(AT_REST);
    stream({ ...FACE, yaw: 25 });
    await shows({ ParamAngleX: 15, ParamMouthOpenY: 0.5 });
    await daemon.call('input.set', { name, mirror: true });
    await shows({ ParamAngleX: -15, ParamEyeLOpen: 1, ParamEyeROpen: 0 });

    const mappings = [
      { param: 'ParamAngleX', curve: 2 },
      { param: 'ParamMouthOpenY', from: [0, 0.25], to: [0, 0.8], clamp: true },
      { param: 'ParamCheek', input: 'jawOpen' },
      { param: 'ParamEyeROpen', enabled: false },
    ];
    await daemon.call('input.set', { name, mappings });
    await shows({ ParamAngleX: -7.5, ParamMouthOpenY: 0.8, ParamCheek: 0.5, ParamEyeROpen: 1 });
    const set = (mapping) => daemon.call('input.set', { name, mappings: [mapping] });
    await assert.rejects(set({ param: 'ParamChek' }), /did you mean "ParamCheek"/);
    await assert.rejects(set({ param: 'ParamCheek', input: 'jawOpn' }), /did you mean "jawOpen"/);
    await daemon.call('input.remove', { name });
    await shows({ ...AT_REST, ParamCheek: 0 });
  });

  test('an input outlives its avatar and a reload', async (t) => {
    const { daemon, stream, shows } = await startTracked(t, 'openseeface');
    stream(FACE);
    await shows(SHOWN);
    await daemon.call('avatar.remove', { avatar: 'a' });
    await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL });
    await shows(SHOWN);
    await daemon.call('model.reload');
    stream({ yaw: -8 });
    await shows({ ...AT_REST, ParamAngleX: -8 });
  });

  test('phones are greeted at `to`, and `from` shuts out other hosts', async (t) => {
    const phone = await udpSocket(t);
    const to = `127.0.0.1:${phone.port}`;
    const { daemon, port, send, status } = await startTracked(t, 'vts-phone', { to });
    await until(() => phone.packets.length >= 2, 'a renewed request');
    const { messageType, ports } = JSON.parse(phone.packets[1]);
    assert.deepEqual([messageType, ports], ['iOSTrackingDataRequest', [port]]);
    const other = { avatar: 'a', name: 'other', protocol: 'ifacialmocap', listen: ANY_UDP_PORT };
    await daemon.call('input.add', { ...other, to });
    await until(() => phone.packets.some((packet) => `${packet}`.startsWith('iFacialMocap_sahua')));

    await daemon.call('input.set', { name: 'face', from: '127.0.0.2' });
    send(PACKETS['vts-phone'](FACE));
    await until(async () => (await status()).dropped === 1);
    assert.equal((await status()).face, false);
  });

  test('a refused input says why, and adds nothing', async (t) => {
    const { daemon, port } = await startTracked(t, 'vmc');
    const base = { avatar: 'a', name: 'b', protocol: 'vmc', listen: ANY_UDP_PORT };
    const refusals = [
      [{ listen: `127.0.0.1:${port}` }, new RegExp(`127.0.0.1:${port}: address already in use`)],
      [{ name: 'face' }, /already an input "face"/],
      [{ avatar: 'nobody' }, /unknown avatar/],
      [{ listen: 'my-computer:1' }, /must start with an IP address/],
      [{ from: '192.0.2.1' }, /cannot reach an input on loopback/],
    ];
    for (const [params, message] of refusals)
      await assert.rejects(daemon.call('input.add', { ...base, ...params }), message);
    await assert.rejects(daemon.call('input.remove', { name: 'fase' }), /did you mean "face"/);
    assert.equal((await daemon.call('input.list')).inputs.length, 1);
    await daemon.call('input.remove', { name: 'face' });
    await daemon.call('input.add', { ...base, listen: `127.0.0.1:${port}` });
  });

  test('inputs, their calibration and outputs outlive a restart, and wait for a port', async (t) => {
    const flags = { state: tempFolder() };
    const { daemon, port, stream, shows } = await startTracked(t, 'livelink', { flags });
    const receiver = await udpSocket(t);
    await daemon.call('output.add', { avatar: 'a', name: 'o', to: `127.0.0.1:${receiver.port}` });
    stream({ yaw: 10 });
    await shows({ ParamAngleX: 10 });
    await daemon.call('input.calibrate', { name: 'face' });
    await daemon.call('input.set', { name: 'face', mirror: true });
    stream(null);
    await daemon.stop();

    const squatter = await udpSocket(null, port);
    const again = await startDaemon(t, flags);
    const { inputs } = await again.call('input.list').finally(() => squatter.socket.close());
    assert.match(inputs[0].error, /already in use/);
    await until(async () => !(await again.call('input.list')).inputs[0].error);
    await until(async () => {
      receiver.send(port, PACKETS.livelink({ yaw: 14 }));
      return isNear((await again.call('avatar.get', { avatar: 'a' })).params, { ParamAngleX: -4 });
    });
    assert.ok((await again.call('output.list')).outputs[0].frames > 0);
  });

  test('a recording replays what a tracker did', async (t) => {
    const record = path.join(tempFolder(), 'show.jsonl');
    const { daemon, stream, shows, state } = await startTracked(t, 'vmc', { flags: { record } });
    stream(FACE);
    await shows(SHOWN);
    const { tick, params } = await state();
    await daemon.stop();
    const replay = jsonLines(animad(['simulate', '--ticks', String(tick + 1), record]).stdout);
    assert.deepEqual(replay.find((line) => line.params && line.tick === tick).params, params);
  });

  test('the config file declares inputs and outputs', async (t) => {
    const receiver = await udpSocket(t);
    const text =
      '[avatar demo]\n[input face]\navatar = demo\nprotocol = vmc\nlisten = 127.0.0.1:0\n' +
      'mirror = on\nsmoothing = 0.1\nmappings = [{"param": "ParamCheek", "input": "Joy"}]\n' +
      `[output studio]\navatar = demo\nto = 127.0.0.1:${receiver.port}\n`;
    const folder = tempFolder({ 'good.conf': text, 'bad.conf': text.replace('mirror', 'miror') });
    const daemon = await startDaemon(t, { config: path.join(folder, 'good.conf') });
    const [{ mirror, smoothing, mappings, declared }] = (await daemon.call('input.list')).inputs;
    assert.deepEqual([mirror, smoothing, mappings.length, declared], [true, 0.1, 1, true]);
    await until(() => receiver.packets.length > 0);
    const { stderr } = animad(['--check-config', '--config', path.join(folder, 'bad.conf')]);
    assert.match(stderr, /bad.conf:2: \[input face\].*did you mean "mirror"/);
  });
});
